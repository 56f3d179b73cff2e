#include "frontends/tflite/import/operator_import.h"

#include <cctype>

#include "core/eval/fold.h"
#include "core/ir/op_hooks.h"
#include "core/shape/bounds.h"
#include "core/tensor/minifloat.h"
#include "frontends/tflite/operator_table.h"

namespace reaxis::tflite {

int checkedAxis(int64_t axis, int64_t rank) {
  check(axis >= -rank && axis < rank, "expected one of {} axes, found {}", rank, axis);
  return static_cast<int>(axis < 0 ? axis + rank : axis);
}

bool allKnown(const Dims& dims) { return std::ranges::none_of(dims, &Dim::isUnknown); }

OperatorImport::OperatorImport(ImportState& state, TensorValues& values, const Operator& op,
                               bool onCodes)
    : state_(state),
      values_(values),
      op_(op),
      onCodes_(onCodes),
      hasOptions_(isOptionsTableOf(op.code, op.options.table)) {}

const TensorInfo& OperatorImport::info(int input) const {
  check(has(input), "missing input {}", input);
  return values_.subgraph().tensors[op_.inputs[input]];
}

const TensorInfo& OperatorImport::outputInfo(int output) const {
  return values_.subgraph().tensors[op_.outputs.at(output)];
}

ValueId OperatorImport::input(int input) {
  check(has(input), "missing input {}", input);
  return onCodes_ ? values_.stored(op_.inputs[input]) : values_.real(op_.inputs[input]);
}

ValueId OperatorImport::stored(int input) {
  check(has(input), "missing input {}", input);
  return values_.stored(op_.inputs[input]);
}

ValueIds OperatorImport::inputs(int first) {
  ValueIds values;
  for (int i = first; i < inputCount(); ++i) values.push_back(input(i));
  return values;
}

ValueId OperatorImport::rounded(ValueId x, int input) {
  const TensorInfo& like = info(input);
  if (!isQuantized(like)) return x;
  const ValueId codes = values_.convert("quantize", x, like.dtype, *like.quantization);
  return values_.convert("dequantize", codes, like.dtype, *like.quantization);
}

// Kernels add an integer bias to their sums as it is, whatever its own parameters say.
ValueId OperatorImport::bias(int input, int data, int weights) {
  // Old models mark unsigned what the kernels for float data read as signed.
  declineUnless(isQuantized(info(data)) || info(weights).dtype != DType::U8);
  if (!has(input)) return ValueId::None;
  const ValueId stored = reshape(this->input(input), {product(shape(this->input(input)))});
  if (isFloat(dtype(stored))) return stored;
  declineUnless(isQuantized(info(data)) && isQuantized(info(weights)));
  Quantization sums = {info(weights).quantization->scales};
  for (float& scale : sums.scales) scale *= info(data).quantization->scales[0];
  sums.zeroPoints.resize(sums.scales.size());
  if (dtype(stored) == DType::I32) return values_.convert("dequantize", stored, DType::I32, sums);
  const Tensor scales = Tensor::of(DType::F32, {std::ssize(sums.scales)}, sums.scales);
  return add("mul", {cast(stored, DType::F32), builder().constant(scales)});
}

Dims OperatorImport::elements(int input) {
  const ValueId value = this->input(input);
  check(isInteger(dtype(value)), "expected integers as input {}, found {}", input, dtype(value));
  if (const Tensor* data = graph().constant(value)) return toDims(data->values<int64_t>());
  const Dim count = product(shape(value));
  declineUnless(count.isStatic() && count.value() <= kMaxTrackedElements);
  return graph()[value].contents.value_or(Dims(count.value(), Dim::unknown()));
}

Dims OperatorImport::known(int input) {
  Dims values = elements(input);
  declineUnless(allKnown(values));
  return values;
}

Ints OperatorImport::ints(int input) {
  const Dims values = elements(input);
  declineUnless(allStatic(values));
  return toInts(values);
}

int64_t OperatorImport::number(int input) {
  const Ints values = ints(input);
  check(values.size() == 1, "expected one number as input {}, found {}", input, values.size());
  return values[0];
}

Widths OperatorImport::widths(int input) {
  const Dims values = known(input);
  check(values.size() % 2 == 0, "expected pairs of widths, found {}", values);
  Widths result;
  for (size_t i = 0; i < values.size(); ++i)
    (i % 2 == 0 ? result.low : result.high).push_back(values[i]);
  return result;
}

ValueIds OperatorImport::addAll(std::string_view op, ValueIds operands, Attributes attributes,
                                const std::vector<Type>& declared) {
  constexpr int64_t kGrowthLimit = 1024;
  const ValueIds results =
      builder().insert({&builtInOp(op), std::move(operands), std::move(attributes)}, declared);
  check(!results.empty(), "expected a result of {}, found none", op);
  // Nothing is released while a file is read, so past this, large results wait for fold-constants.
  constexpr int64_t kMaxFoldedBytes = 32 << 20;
  const Type& type = builder().type(results[0]);
  const int64_t count = type.isStatic() ? product(type.shape).value() : 0;
  if (count > kGrowthLimit && state_.foldedBytes > kMaxFoldedBytes) return results;
  const auto folded = foldNode(builder(), graph()[graph()[results[0]].producer], kGrowthLimit);
  if (folded) state_.foldedBytes += count * byteWidth(type.dtype);
  return folded.value_or(results);
}

ValueId OperatorImport::cast(ValueId x, DType to) {
  if (dtype(x) == to) return x;
  const Tensor* data = graph().constant(x);
  // Folding would not let float16 weights grow, and layouts are free only for constants.
  if (data != nullptr && data->dtype() == DType::F16 && to == DType::F32)
    return builder().constant(asFloat32(*data));
  return add("cast", {x}, {{"to", to}});
}

ValueId OperatorImport::withUnitAxis(ValueId x, int64_t axis) {
  Dims wider = shape(x);
  wider.insert(wider.begin() + checkedAxis(axis, rank(x) + 1), 1);
  return reshape(x, wider);
}

ValueId OperatorImport::padSpatially(ValueId x, Widths widths) {
  for (Dims* side : {&widths.low, &widths.high}) {
    side->insert(side->begin(), 0);
    side->emplace_back(0);
  }
  return add("pad", {x}, {{"low", widths.low}, {"high", widths.high}});
}

ValueId OperatorImport::iota(const Dim& count, DType dtype) {
  const ValueId limit = reshape(builder().list({count}), {});
  return cast(add("range", {scalar(DType::I64, 0), limit, scalar(DType::I64, 1)}), dtype);
}

ValueId OperatorImport::activate(ValueId x, const std::string& code) {
  static const std::map<std::string, std::pair<double, double>> kLimits = {
      {"RELU6", {0, 6}}, {"RELU_N1_TO_1", {-1, 1}}, {"RELU_0_TO_1", {0, 1}}};
  if (code == "RELU")
    return isFloat(dtype(x)) ? add("relu", {x}) : add("max", {x, scalarLike(x, 0)});
  declineUnless(kLimits.contains(code));
  const auto [low, high] = kLimits.at(code);
  return add("clip", {x, scalarLike(x, low), scalarLike(x, high)});
}

ValueIds OperatorImport::withFusedActivation(ValueId x) {
  const std::string code = text("fused_activation_function", "NONE");
  return {code == "NONE" ? x : activate(x, code)};
}

}  // namespace reaxis::tflite
