// What the reader of one operator works with, and the table of those readers.
#pragma once

#include <functional>

#include "core/support/check.h"
#include "core/support/permutation.h"
#include "frontends/tflite/import/importer.h"

namespace reaxis::tflite {

/// Thrown for a valid operator that the IR cannot express. It then stays opaque. An Error, in
/// contrast, refuses the file.
struct Declined : std::exception {};

inline void declineUnless(bool holds) {
  if (!holds) throw Declined();
}

/// The two columns of a [rank, 2] matrix of widths.
struct Widths {
  Dims low, high;
};

class OperatorImport {
 public:
  /// With `onCodes`, quantized inputs are not dequantized.
  OperatorImport(ImportState& state, TensorValues& values, const Operator& op, bool onCodes);

  ImportState& state() { return state_; }
  Graph& graph() { return state_.graph; }
  Builder& builder() { return values_.builder(); }
  const Operator& op() const { return op_; }

  int inputCount() const { return static_cast<int>(op_.inputs.size()); }
  int outputCount() const { return static_cast<int>(op_.outputs.size()); }
  bool has(int input) const { return input < inputCount() && op_.inputs[input] != kNoTensor; }
  /// Throws Error if the input is absent.
  const TensorInfo& info(int input) const;
  const TensorInfo& outputInfo(int output = 0) const;

  ValueId input(int input);
  /// The codes, if it is quantized.
  ValueId stored(int input);
  ValueIds inputs(int first = 0);
  /// An integer input as i64.
  ValueId indices(int i) { return cast(input(i), DType::I64); }
  /// Real numbers as they would be after they were stored in the tensor of an input.
  ValueId rounded(ValueId x, int input);
  /// The real bias of a product of `data` and `weights`, or None.
  ValueId bias(int input, int data, int weights);

  const Dims& shape(ValueId value) { return graph()[value].type.shape; }
  int rank(ValueId value) { return graph()[value].type.rank(); }
  DType dtype(ValueId value) { return graph()[value].type.dtype; }

  /// The elements of a short integer input, with Dim::unknown() where only run time knows.
  Dims elements(int input);
  /// These decline unless the elements are known well enough.
  Dims known(int input);
  Ints ints(int input);
  int64_t number(int input);
  Widths widths(int input);

  /// Options, which are zero where the operator has no table of its own kind.
  int64_t integer(std::string_view name) const { return option<int64_t>(name, 0); }
  bool flag(std::string_view name) const { return option(name, false); }
  double real(std::string_view name) const { return option(name, 0.0); }
  Ints list(std::string_view name) const { return toInts(option(name, Dims())); }
  std::string text(std::string_view name, std::string zero) const {
    return option(name, std::move(zero));
  }

  /// These fold what can be known now. `declared` types supply extents that inference cannot find.
  ValueIds addAll(std::string_view op, ValueIds operands, Attributes attributes = {},
                  const std::vector<Type>& declared = {});
  ValueId add(std::string_view op, ValueIds operands, Attributes attributes = {}) {
    return addAll(op, std::move(operands), std::move(attributes))[0];
  }
  ValueId scalar(DType dtype, double value) {
    return builder().constant(Tensor::scalar(dtype, value));
  }
  ValueId scalarLike(ValueId x, double value) { return scalar(dtype(x), value); }
  ValueId cast(ValueId x, DType to);
  ValueId reshape(ValueId x, const Dims& to) { return builder().reshape(x, to); }
  ValueId withUnitAxis(ValueId x, int64_t axis);
  /// Pads the axes between the first and the last with zeros.
  ValueId padSpatially(ValueId x, Widths widths);
  /// Entry `index` of a list, as a scalar.
  ValueId entry(ValueId list, int64_t index) {
    return add("gather", {list, scalar(DType::I64, static_cast<double>(index))});
  }
  /// 0, 1, ..., count - 1.
  ValueId iota(const Dim& count, DType dtype);

  /// Applies RELU or one of its relatives.
  ValueId activate(ValueId x, const std::string& code);
  ValueIds withFusedActivation(ValueId x);

 private:
  template <class T>
  T option(std::string_view name, T zero) const {
    const Attribute* value = hasOptions_ ? op_.options.fields.find(name) : nullptr;
    return value == nullptr ? std::move(zero) : value->get<T>();
  }

  ImportState& state_;
  TensorValues& values_;
  const Operator& op_;
  bool onCodes_, hasOptions_;
};

/// Counts a negative axis from the end; throws Error if there is no such axis.
int checkedAxis(int64_t axis, int64_t rank);
bool allKnown(const Dims& dims);

/// How a kernel treats the codes of quantized tensors.
enum class Codes : uint8_t {
  Rescaled,  ///< As the real numbers that they stand for.
  Copied,    ///< It moves them, whatever their parameters.
  Blended,   ///< It takes the parameters of its input and its output to be the same.
  Raw,       ///< As plain integers.
};

struct Reader {
  std::function<ValueIds(OperatorImport&)> read;
  Codes codes = Codes::Rescaled;
  /// Whether the exporter would not get back to this operator, which then stays as it is on the
  /// way from TFLite to TFLite.
  bool isOneWay = false;
};

/// By built-in code, or by "CUSTOM " and the name of a custom operator.
using Readers = std::map<std::string, Reader, std::less<>>;

inline Reader oneWay(std::function<ValueIds(OperatorImport&)> read, Codes codes = Codes::Rescaled) {
  return {std::move(read), codes, true};
}

void addBlockReaders(Readers& readers);
void addControlFlowReaders(Readers& readers);
void addDetectionReaders(Readers& readers);
void addElementwiseReaders(Readers& readers);
void addIndexingReaders(Readers& readers);
void addMovementReaders(Readers& readers);
void addProductReaders(Readers& readers);
void addRecurrentReaders(Readers& readers);
void addReductionReaders(Readers& readers);
void addSignalReaders(Readers& readers);
void addSliceReaders(Readers& readers);
void addSpatialReaders(Readers& readers);

}  // namespace reaxis::tflite
