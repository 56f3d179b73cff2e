// The NPU has a kernel that adds up the squares along one axis.
#include <numeric>
#include <utility>

#include "npu.h"
#include "reaxis/error.h"
#include "reaxis/form.h"
#include "reaxis/onnx_spelling.h"

using namespace reaxis;

namespace npu {
namespace {

std::vector<Type> infer(const Op& op) {
  if (op.type(0).dtype != DType::F32) throw Error("expected f32, found " + toString(op.type(0)));
  Dims shape = op.shape(0);
  shape[op.axis()] = 1;
  return {{DType::F32, shape}};
}

/// The kernel takes its axis anywhere, but in one piece.
AxisRule axes(const Op& op) {
  AxisRule rule = AxisRule::carried(op.rank(0));
  rule.labels[op.axis()].role = Role::Touched;
  return rule;
}

std::vector<Tensor> evaluate(const Op& op) {
  Ints shape = op.data(0).shape();
  const int64_t extent = std::exchange(shape[op.axis()], 1);
  const int64_t inner =
      std::accumulate(shape.begin() + op.axis(), shape.end(), int64_t{1}, std::multiplies());
  const Floats x = op.data(0).values<double>();
  Floats sums(product(toDims(shape)).value());
  for (int64_t i = 0; i < std::ssize(x); ++i)
    sums[i / (extent * inner) * inner + i % inner] += x[i] * x[i];
  return {Tensor::of(DType::F32, shape, sums)};
}

/// Two kernels in place of one, but they take the operand in any order, blocks included.
std::optional<ValueIds> asProductAndSum(const FormRequest& request) {
  if (request.port != 0) return std::nullopt;
  Dims shape;
  Ints summed;
  AxisParts kept;
  for (const AxisPart& part : request.order) {
    if (part.axis == request.op.axis()) {
      summed.push_back(std::ssize(shape));
    } else {
      kept.push_back(part);
    }
    shape.push_back(part.extent);
  }
  Builder& builder = request.builder;
  const ValueId x = inOrder(builder, request.operands[0], request.order, shape);
  const ValueId sums =
      builder.add("reduce", {builder.add("mul", {x, x})}, {{"kind", "sum"}, {"axes", summed}});
  return ValueIds{fromOrder(builder, sums, kept, request.op.results[0].shape)};
}

}  // namespace

void registerSumSquares() {
  registerOp({.name = "npu.sum_squares",
              .summary = "The sum of the squares along an axis, which stays with extent 1.",
              .operands = {{"x"}},
              .attributes = {{"axis", AttributeKind::Axis}},
              .infer = infer,
              .axes = axes,
              .evaluate = evaluate,
              .forms = {{"product-and-sum", "For an axis in blocks.", asProductAndSum}}});
  registerOnnxSpelling(
      {.op = "npu.sum_squares", .domain = "com.example.npu", .type = "SumSquares"});
}

}  // namespace npu
