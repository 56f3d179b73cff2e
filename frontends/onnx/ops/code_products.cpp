// What ONNX Runtime's fused products of codes compute: a matmul_integer whose sums are scaled.
#include "frontends/onnx/mapping.h"
#include "passes/legalize/expression.h"

namespace reaxis::onnx {
namespace {

/// A scale or a zero point: a scalar, or a list with an entry for each column. None stays None.
ValueId columnParameter(NodeImport& in, int input) {
  if (!in.has(input)) return ValueId::None;
  if (product(in.shape(input)) == 1) return in.reshape(in.input(input), {});
  declineUnless(in.rank(input) == 1);
  return in.input(input);
}

ValueId singleParameter(NodeImport& in, int input) {
  declineUnless(!in.has(input) || product(in.shape(input)) == 1);
  return columnParameter(in, input);
}

/// They are cast at once, which is the form that `recognise` takes for a float product.
Expression sumsOfCodes(NodeImport& in, const ValueIds& operands) {
  return Expression(in.builder(), in.add("matmul_integer", operands)).cast(DType::F32);
}

/// `scales` are those of the two factors.
Expression scaledSums(NodeImport& in, Expression sums, const ValueIds& scales) {
  for (ValueId scale : scales)
    declineUnless(scale != ValueId::None && in.builder().type(scale).dtype == DType::F32);
  return sums * sums.with(in.add("mul", scales));
}

ValueIds withFloatBias(NodeImport& in, Expression product, int bias) {
  return {in.has(bias) ? product + product.with(columnParameter(in, bias)) : product};
}

ValueIds defineDynamicProduct(NodeImport& in) {
  enum : uint8_t { kFloats, kCodes, kCodesScale, kCodesZero, kAddend };
  declineUnless(in.rank(kFloats) >= 2 && in.rank(kCodes) >= 2);
  const ValueIds rounded = in.addAll("dynamic_quantize", {in.input(kFloats)});
  const Expression sums =
      sumsOfCodes(in, {rounded[0], in.input(kCodes), rounded[2], columnParameter(in, kCodesZero)});
  return withFloatBias(in, scaledSums(in, sums, {rounded[1], columnParameter(in, kCodesScale)}),
                       kAddend);
}

ValueIds defineProductToFloat(NodeImport& in) {
  enum : uint8_t { kLeft, kRight, kLeftScale, kRightScale, kLeftZero, kRightZero, kAddend };
  declineUnless(in.rank(kLeft) >= 2 && in.rank(kRight) >= 2);
  const Expression sums =
      sumsOfCodes(in, {in.input(kLeft), in.input(kRight), singleParameter(in, kLeftZero),
                       columnParameter(in, kRightZero)});
  // The fusion may have swapped the scales, so either can be the list for the columns.
  const ValueIds scales = {columnParameter(in, kLeftScale), columnParameter(in, kRightScale)};
  return withFloatBias(in, scaledSums(in, sums, scales), kAddend);
}

/// The forms that are no qlinear_matmul: those with a factor, or with floats as their result.
ValueIds defineQGemm(NodeImport& in) {
  enum : uint8_t {
    kLeft,
    kLeftScale,
    kLeftZero,
    kRight,
    kRightScale,
    kRightZero,
    kAddend,
    kResultScale,
    kResultZero
  };
  declineUnless(in.has(kResultScale) == in.has(kResultZero));
  const auto matrix = [&](int input, const char* flag) {
    declineUnless(in.rank(input) == 2);
    return in.flag(flag, false) ? in.builder().transpose(in.input(input), {1, 0}) : in.input(input);
  };
  Expression sums =
      sumsOfCodes(in, {matrix(kLeft, "transA"), matrix(kRight, "transB"),
                       singleParameter(in, kLeftZero), columnParameter(in, kRightZero)});
  if (in.has(kAddend))
    sums = sums + sums.with(in.add("cast", {in.input(kAddend)}, {{"to", DType::F32}}));
  const Expression y =
      scaledSums(in, sums, {singleParameter(in, kLeftScale), columnParameter(in, kRightScale)}) *
      in.real("alpha", 1);
  if (!in.has(kResultScale)) return {y};
  return in.addAll("quantize",
                   {y, singleParameter(in, kResultScale), singleParameter(in, kResultZero)});
}

}  // namespace

void addCodeProductDefinitions(Mappings& table) {
  table.definitions.insert({
      {"com.microsoft:DynamicQuantizeMatMul", defineDynamicProduct},
      {"com.microsoft:MatMulIntegerToFloat", defineProductToFloat},
      {"com.microsoft:QGemm", defineQGemm},
  });
}

}  // namespace reaxis::onnx
