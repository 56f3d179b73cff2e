// An ONNX file as plain data, so that only decode.cpp and encode.cpp see Protobuf. In each struct,
// `rest` holds the fields that have no member here, still encoded, to be written back.
#pragma once

#include <map>
#include <optional>
#include <string>
#include <vector>

#include "reaxis/attribute.h"

namespace reaxis::onnx {

struct ValueInfo {
  std::string name;
  /// As written: a dim_param is a symbol, an empty dim is unknown, and a dim_value may be negative.
  /// What is no tensor has neither an element type nor a rank.
  Type type = Type::unranked();
  std::string rest;
  /// Whether `rest` says just that, and so can be written as it is.
  bool isTypeInRest = false;
};

struct Initializer {
  std::string name;
  Type type;
  /// Absent for strings, sparse tensors and unknown element types, whose data is in `rest`.
  std::optional<Tensor> data;
  bool sparse = false;
  std::string rest;
};

/// In a function's body, an attribute that takes its value from the call.
struct Reference {
  std::string name, target;
  /// An AttributeProto.AttributeType.
  int type = 0;

  friend bool operator==(const Reference&, const Reference&) = default;
};

struct Subgraph;

struct NodeForm {
  std::string name, domain, kind;
  /// An omitted one is "".
  Strings inputs, outputs;
  Attributes attributes;
  std::vector<Reference> references;
  std::vector<Subgraph> subgraphs;
  std::string rest;
  /// These two only describe `rest`. The second tells of attributes or fields there that may change
  /// what the node does.
  std::string overload;
  bool hasUnknownParts = false;
};

struct GraphForm {
  std::string name;
  std::vector<ValueInfo> inputs, outputs, valueInfos;
  std::vector<Initializer> initializers;
  std::vector<NodeForm> nodes;
  std::string rest;
};

struct Subgraph {
  std::string attribute;
  GraphForm graph;
};

struct OpsetImport {
  std::string domain;
  int64_t version = 0;
};
using OpsetImports = std::vector<OpsetImport>;

struct Function {
  std::string name, domain;
  Strings inputs, outputs, attributeNames;
  OpsetImports opsets;
  std::vector<NodeForm> nodes;
  /// The attributes that have a default, and their values.
  Attributes defaults;
  std::string rest;
  /// As in NodeForm.
  std::string overload;
  bool hasUnknownParts = false;
};

struct Model {
  int64_t irVersion = 0;
  OpsetImports opsets;
  GraphForm graph;
  std::vector<Function> functions;
  std::string rest;
};

/// From this IR version on, an initializer need not be an input, and one that is can be overridden.
constexpr int64_t kIrVersionWithConstants = 4;

inline bool isDefaultDomain(std::string_view domain) {
  return domain.empty() || domain == "ai.onnx";
}
/// The op type, with "domain:" in front outside the default domain.
inline std::string qualifiedKind(const NodeForm& node) {
  return isDefaultDomain(node.domain) ? node.kind : node.domain + ":" + node.kind;
}
std::optional<int64_t> versionOf(const OpsetImports& opsets, std::string_view domain);

/// Between DType and TensorProto.DataType. What the other side lacks is Unknown, or 0.
DType dtypeOfCode(int64_t code);
int codeOf(DType dtype);
/// The first opset in which Transpose takes this type.
int opsetForTransposing(DType dtype);

/// The AttributeProto.AttributeType that a value is written as.
int attributeTypeOf(const Attribute& value);

/// The bytes of a tensor in a file, where elements narrower than a byte are packed.
int64_t packedSize(DType dtype, int64_t elements);
/// Borrows `bytes`, or unpacks them when they are needed. Throws Error if their size is wrong.
Tensor unpackTensor(DType dtype, Ints shape, std::span<const std::byte> bytes,
                    std::shared_ptr<const void> owner);
void readPacked(const Tensor& tensor, const std::function<void(std::string_view)>& read);

/// Calls `visit` for each node, those of subgraphs too.
void forEachNode(const std::vector<NodeForm>& nodes,
                 const std::function<void(const NodeForm&)>& visit);

}  // namespace reaxis::onnx
