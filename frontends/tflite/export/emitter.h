// Appends tensors and operators to one subgraph, and keeps the symbolic type of each tensor.
#pragma once

#include <deque>
#include <functional>
#include <map>
#include <set>
#include <string>
#include <utility>

#include "frontends/tflite/model.h"
#include "passes/layout/movement.h"

namespace reaxis::tflite {

class Emitter;

/// The tensors that the subgraphs of one IF or WHILE read from the subgraph around it.
struct Captures {
  Emitter& outer;
  TensorIds tensors;
  /// The same, for looking up.
  std::set<TensorId> known;
};

class Emitter {
 public:
  explicit Emitter(const NominalSizes& sizes, Captures* captures = nullptr)
      : sizes_(sizes), captures_(captures) {}

  Subgraph& subgraph() { return subgraph_; }
  TensorInfo& info(TensorId tensor) { return subgraph_.tensors[tensor]; }
  const Type& type(TensorId tensor) const { return types_[tensor]; }
  const Dims& shape(TensorId tensor) const { return type(tensor).shape; }
  Captures* captures() const { return captures_; }

  /// A tensor that nothing writes yet.
  TensorId declare(const Type& type);
  TensorId input(const Type& type);
  TensorId constant(const Tensor& data);
  TensorId scalar(DType dtype, double value) { return constant(Tensor::scalar(dtype, value)); }
  /// The stand-in for a tensor of the subgraph around this one.
  TensorId capture(TensorId outer);
  /// Gives `tensor` the type that the IR knows, and lets later operators read its extents.
  void describe(TensorId tensor, const Type& type);

  TensorIds emitMany(std::string code, TensorIds inputs, const std::vector<Type>& results,
                     Options options = {});
  TensorId emit(std::string code, TensorIds inputs, const Type& result, Options options = {});
  /// The result has the type of `x`.
  TensorId unary(std::string code, TensorId x, Options options = {});
  /// The result has the element type and the quantization parameters of the first input.
  TensorId view(std::string code, const TensorIds& inputs, const Dims& shape, Options options = {});
  /// For operands within the rank at which the operator broadcasts.
  TensorId broadcasting(const std::string& code, TensorIds inputs, DType result);
  TensorId binary(const std::string& code, TensorId a, TensorId b) {
    return broadcasting(code, {a, b}, type(a).dtype);
  }

  /// These three add nothing where nothing would change, and turn a constant into a constant.
  /// Quantized weights stay quantized.
  TensorId reshape(TensorId x, const Dims& to);
  TensorId transpose(TensorId x, const Ints& perm);
  TensorId cast(TensorId x, DType dtype);
  /// `x`, with all but its last axis merged if its rank is too high for the operator.
  TensorId withinRankOf(const std::string& code, TensorId x);
  TensorId concat(const TensorIds& parts, int axis);
  /// A tensor of its own with the elements of `x`.
  TensorId copy(TensorId x);
  /// The same, but written in every run even if `x` is foreknown.
  TensorId copyInEachRun(TensorId x);

  /// The real numbers that a tensor with quantization parameters stands for.
  TensorId dequantize(TensorId codes);
  /// The same integers with other quantization parameters, or with none.
  TensorId relabel(TensorId codes, const std::optional<Quantization>& quantization);
  /// Turns the operators from position `first` on into their twins on i8 codes. They read the codes
  /// of dequantized weights, and what they compute has the parameters `result`.
  void runOnCodes(size_t first, const Quantization& result);
  /// Whether it is a constant, or a dequantized one.
  bool isWeight(TensorId tensor) const;

  /// Whether an operator writes it.
  bool isComputed(TensorId tensor) const { return computed_.contains(tensor); }

  /// Whether it follows from constants and shapes alone. LiteRT computes many such tensors once,
  /// while it plans its memory.
  bool isForeknown(TensorId tensor) const;

  /// A list of i32 values, which are computed at run time if they are symbolic.
  TensorId ints(const Dims& values);
  TensorId ints(const Ints& values) { return ints(toDims(values)); }

 private:
  struct Axis {
    TensorId tensor;
    int axis;
  };

  void setType(TensorId tensor, const Type& type);
  /// `codes` in the place of those of a dequantized constant, whose scales now run along `axis`.
  TensorId withCodes(TensorId weight, const Tensor& codes, int64_t axis);
  /// Makes the form of a weight that `how` names only once, so that its readers still share it.
  TensorId once(TensorId weight, std::string how, const std::function<TensorId()>& make);
  /// These give lists of one element.
  TensorId number(const Dim& dim);
  TensorId computeNumber(const Dim& dim);
  TensorId readExtent(Axis source);
  TensorId shapeOf(TensorId tensor);

  const NominalSizes& sizes_;
  Captures* captures_;
  Subgraph subgraph_;
  std::deque<Type> types_;
  std::set<TensorId> computed_, foreknown_;
  /// From each dequantized constant to that constant.
  std::map<TensorId, TensorId> weightCodes_;
  std::map<std::pair<TensorId, std::string>, TensorId> weightForms_;
  std::map<TensorId, TensorId> captured_, shapes_;
  /// By the printed form of a Dim.
  std::map<std::string, Axis> extents_;
  std::map<std::string, TensorId> numbers_;
};

}  // namespace reaxis::tflite
