// A TFLite file as plain data, which the importer reads and the exporter fills. Operators, option
// tables, their fields and their enum values go by their names in schema.fbs.
#pragma once

#include <cstdint>
#include <optional>
#include <string>
#include <utility>
#include <vector>

#include "core/ops/quantization.h"
#include "reaxis/attribute.h"

namespace reaxis::tflite {

/// A position among the tensors of a subgraph.
using TensorId = int32_t;
using TensorIds = std::vector<TensorId>;
/// Stands for an omitted optional input.
constexpr TensorId kNoTensor = -1;
/// In a shape: an extent that is known only at run time.
constexpr int64_t kDynamic = -1;

struct TensorInfo {
  std::string name;
  /// Unknown for resources and variants.
  DType dtype = DType::Unknown;
  Ints shape;
  /// The elements of a constant.
  std::optional<Tensor> data;
  std::optional<Quantization> quantization;
  /// The state of a recurrent operator.
  bool isVariable = false;
  /// The shape that an interpreter starts with. If empty, each dynamic extent starts as 1.
  Ints initialShape;
  /// The type's name in the file if a Tensor cannot hold it, such as "INT4", "STRING" or
  /// "RESOURCE". `data` is then a list of the bytes in the file.
  std::string rawType;
  /// Without it, an empty shape may also stand for one that is not known.
  bool hasRank = true;
  /// Working memory of a custom operator, which is an input that nothing writes.
  bool isScratch = false;
  /// Its place in the runtime's arena, if a memory plan fixes it.
  std::optional<int32_t> address;
};

/// Such as {"SoftmaxOptions", {{"beta", 1.0}}}. Enum values are strings. A field that is left out
/// has its default; decoding fills in all but absent lists and strings.
struct Options {
  std::string table;
  Attributes fields;
};

struct Operator {
  /// Such as "CONV_2D" or "CUSTOM", or "BUILTIN_250" for one that is newer than the schema.
  std::string code;
  TensorIds inputs, outputs;
  Options options;
  int version = 1;
  /// The name and the option bytes of a custom operator.
  std::string customCode, customOptions;
  TensorIds intermediates;
  /// The reader has given it other tensors than the file does, so it cannot be kept as it is.
  bool isRespelled = false;
};

struct Subgraph {
  std::string name;
  std::vector<TensorInfo> tensors;
  TensorIds inputs, outputs;
  /// In the order in which they run.
  std::vector<Operator> operators;
};

inline TensorId addTensor(Subgraph& subgraph, TensorInfo info) {
  subgraph.tensors.push_back(std::move(info));
  return static_cast<TensorId>(subgraph.tensors.size() - 1);
}

struct Signature {
  struct Port {
    std::string name;
    TensorId tensor;
  };

  std::string key;
  int subgraph = 0;
  std::vector<Port> inputs, outputs;
};

struct Metadata {
  std::string name;
  /// A list of bytes.
  Tensor data;
};

struct Model {
  std::string description;
  /// The first is the main one.
  std::vector<Subgraph> subgraphs;
  std::vector<Signature> signatures;
  std::vector<Metadata> metadata;
  /// The bytes of the zip archive at the end of the file, as a file of its own.
  std::optional<Tensor> archive;
};

}  // namespace reaxis::tflite
