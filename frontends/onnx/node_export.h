// One IR node on its way out to ONNX.
#pragma once

#include <map>
#include <string>
#include <string_view>

#include "reaxis/builder.h"

namespace reaxis::onnx {

class Lowering;

/// The layouts of an ONNX op's operands and results by position, such as "NHWC" or "OHWI". Those
/// that are not listed are as the standard has them.
struct PortLayouts {
  std::map<int, std::string> operands, results;

  /// The first operand and the first result are channels last at this rank.
  static PortLayouts channelsLast(int rank);

  friend bool operator==(const PortLayouts&, const PortLayouts&) = default;
};

/// Attributes of emitted nodes are ONNX's: bool, int64_t and DType become an int, double a float,
/// and Dims a list of ints, which must be static.
///
/// builder() may add reshapes, transposes, constants and lists of Dims, which need no mapping.
/// Importing a spelling and exporting it again must give the same spelling.
class NodeExport {
 public:
  NodeExport(Lowering& lowering, Builder& builder, const Node& node);

  const Op& op() const { return op_; }
  Builder& builder() { return builder_; }
  /// The op type that the node had in an ONNX file, as a hint for choosing among spellings.
  const std::string& sourceKind() const { return node_.origin.kind; }

  int opset() const;
  /// A model keeps its opset, so this throws Error if that is too old. A graph from another format
  /// is written again with the newer one.
  void requireOpset(int version) const;

  /// Whether an earlier op was written as a call of a layout function.
  bool callsLayoutFunctions() const;

  const ValueIds& operands() const { return node_.operands; }
  /// ValueId::None if it is omitted.
  ValueId operand(int i) const { return op_.has(i) ? node_.operands[i] : ValueId::None; }
  /// An i64 list; symbolic entries are computed at run time.
  ValueId list(const Dims& elements) { return builder_.list(elements); }
  ValueId scalar(DType dtype, double value) {
    return builder_.constant(Tensor::scalar(dtype, value));
  }

  /// Adds the ONNX node that takes this node's name. Its results have this node's types, unless
  /// `results` are given. `kind` is "domain:Type" outside the default domain.
  ValueIds emit(std::string_view kind, ValueIds operands, Attributes attributes = {},
                const std::vector<Type>& results = {});
  /// The same for an op with regions, which become the graph attributes of these names.
  ValueIds emitWithRegions(std::string_view kind, ValueIds operands, Attributes attributes,
                           const Strings& regionNames);
  /// Adds a further ONNX node, which has no name.
  ValueId emitHelper(std::string_view kind, ValueIds operands, Attributes attributes, Type result);
  /// Adds a cast, or an op on a list or a parameter, which its own mapping spells.
  ValueId add(std::string_view op, ValueIds operands, Attributes attributes = {});

  /// Like emit, for an op with Layout attributes whose operands have the same positions in ONNX.
  /// Unless all is channels first, it becomes a call of a function that wraps the standard op.
  ValueIds emitSpatial(std::string_view kind, ValueIds operands, Attributes attributes = {});
  /// The same for any op. `attributes` and the unlisted operands are those of the standard op.
  ValueIds emitSpatial(std::string_view kind, ValueIds operands, Attributes attributes,
                       const PortLayouts& layouts, const std::vector<Type>& results = {});
  /// Normalises channels-last `x`, of rank 3 to 5, over its spatial axes and each group of
  /// channels; `scale` and `bias` have one entry per group. It is read back as a "GroupNorm" with
  /// the inputs x, scale, bias and the constant [0, groups, -1], and the attribute `epsilon`.
  ValueId emitGroupNorm(ValueId x, ValueId scale, ValueId bias, int64_t groups, double epsilon);

 private:
  ValueIds emitBetweenTransposes(std::string_view kind, ValueIds operands, Attributes attributes,
                                 const PortLayouts& layouts, std::vector<Type> results);

  Lowering& lowering_;
  Builder& builder_;
  const Node& node_;
  Op op_;
};

}  // namespace reaxis::onnx
