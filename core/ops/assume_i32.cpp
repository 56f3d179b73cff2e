// The one cast that a conversion makes without knowing that it is exact. It is an op of its own, so
// that the summary can tell where a model depends on it.
#include <utility>

#include "core/ops/support.h"

namespace reaxis {
namespace {

Tensors evaluateAssumeI32(const Op& op) {
  for (int64_t value : op.data(0).values<int64_t>())
    check(std::in_range<int32_t>(value), "expected integers that fit in 32 bits, found {}", value);
  return {op.data(0).cast(DType::I32)};
}

}  // namespace

void addAssumeI32Ops(OpDefs& ops) {
  ops.push_back({
      .name = "assume_i32",
      .summary = "Integers as i32, which is assumed to hold them.",
      .operands = {{"x"}},
      .infer =
          [](const Op& op) {
            return Types{{DType::I32, op.shape(0)}};
          },
      .axes = elementwiseRule,
      .evaluate = evaluateAssumeI32,
      .traits = withTraits({.example = "(i64[2, 3, 4])"}),
  });
}

}  // namespace reaxis
