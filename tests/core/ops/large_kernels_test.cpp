// Kernels cut large tensors into tiles and chunks; these sizes leave a ragged last one.
#include <gtest/gtest.h>

#include "core/support/check.h"
#include "reaxis/evaluate.h"
#include "reaxis/text.h"

namespace reaxis {
namespace {

/// Small integers, so that sums of floats are exact in any order.
std::vector<Floats> valuesOf(const std::string& a, const std::string& b, const std::string& node) {
  const Graph graph = parseText(fmt::format(
      "graph() {{ %a = constant {} seeded(1) %b = constant {} seeded(2) "
      "%a#2 = cast(%a) {{to = f32}} %b#2 = cast(%b) {{to = f32}} %y = {} return %a, %b, %y }}",
      a, b, node));
  std::vector<Floats> values;
  for (const Tensor& result : evaluate(graph, {})) values.push_back(result.values<double>());
  return values;
}

TEST(LargeKernels, GroupedConvolutionEqualsItsDefinition) {
  const auto v = valuesOf("i8[2, 4, 140]", "i8[260, 2, 3]", "conv(%a#2, %b#2) {groups = 2}");
  Floats expected;
  for (int image = 0; image < 2; ++image) {
    for (int out = 0; out < 260; ++out) {
      for (int at = 0; at < 138; ++at) {
        double& sum = expected.emplace_back();
        for (int k = 0; k < 6; ++k) {
          sum += v[0][(image * 4 + out / 130 * 2 + k / 3) * 140 + at + k % 3] * v[1][out * 6 + k];
        }
      }
    }
  }
  EXPECT_TRUE(v[2] == expected);
}

TEST(LargeKernels, PointwiseConvolutionEqualsItsDefinition) {
  const auto v = valuesOf("i8[1, 2, 140]", "i8[1, 2, 1]", "conv(%a#2, %b#2)");
  Floats expected(140);
  for (int at = 0; at < 140; ++at) expected[at] = v[0][at] * v[1][0] + v[0][140 + at] * v[1][1];
  EXPECT_TRUE(v[2] == expected);
}

TEST(LargeKernels, BatchedProductEqualsItsDefinition) {
  const auto v = valuesOf("i8[2, 300, 9]", "i8[2, 9, 20]", "matmul(%a#2, %b#2)");
  Floats expected(size_t{600} * 20);
  for (size_t i = 0; i < expected.size(); ++i) {
    for (size_t k = 0; k < 9; ++k) {
      expected[i] += v[0][i / 20 * 9 + k] * v[1][(i / 6000 * 9 + k) * 20 + i % 20];
    }
  }
  EXPECT_TRUE(v[2] == expected);
}

TEST(LargeKernels, BroadcastComparisonEqualsItsDefinition) {
  const auto v = valuesOf("i8[301, 1]", "i8[299]", "less(%a#2, %b#2)");
  Floats expected;
  for (const double a : v[0]) {
    for (const double b : v[1]) expected.push_back(a < b ? 1 : 0);
  }
  EXPECT_TRUE(v[2] == expected);
}

TEST(LargeKernels, AnErrorInAThreadReachesTheCaller) {
  EXPECT_THROW(valuesOf("i8[301, 1]", "i8[299]", "div(%a, %b)"), Error);
}

}  // namespace
}  // namespace reaxis
