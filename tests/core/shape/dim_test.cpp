#include "reaxis/dim.h"

#include <gtest/gtest.h>

#include <random>

#include "reaxis/error.h"

namespace reaxis {
namespace {

const Dim kH = Dim::symbol("h");
const Dim kW = Dim::symbol("w");

TEST(Dim, HasOneNormalForm) {
  EXPECT_EQ((kH + 1) * (kW - 2), kW * kH + kW - 2 * kH - 2);
  EXPECT_EQ(toString((kH + 1) * (kW - 2)), "h*w - 2*h + w - 2");
  EXPECT_EQ(kH - kH, 0);
}

TEST(Dim, StridedExtentsMerge) {
  const Dim once = floorDiv(kH - 1, 2) + 1;
  EXPECT_EQ(toString(once), "floordiv(h + 1, 2)");
  EXPECT_EQ(floorDiv(once - 1, 2) + 1, ceilDiv(kH, 4));
}

TEST(Dim, DividesOnlyWhereExact) {
  EXPECT_EQ(exactDiv((kH - 2) * (kW + 1) * 6, (kW + 1) * 3), 2 * kH - 4);
  EXPECT_EQ(exactDiv(kH * kW + 1, kH), std::nullopt);
  EXPECT_EQ(exactDiv(kH, 2), std::nullopt);
}

TEST(Dim, UsesBounds) {
  const Dim n = Dim::symbol("n", 16);
  EXPECT_EQ(n + (16 - n), 16);
  EXPECT_EQ(min(n, 20), n);
  EXPECT_EQ(floorDiv(n, 17), 0);
  EXPECT_TRUE(provedDifferent(n, 17));
  EXPECT_FALSE(provedDifferent(n, 16));
}

TEST(Dim, OverflowIsAnError) { EXPECT_THROW(Dim(INT64_MAX) * 2, Error); }

TEST(Dim, SymbolicArithmeticAgreesWithIntegers) {
  std::mt19937 random(1);
  const auto below = [&](int limit) { return static_cast<int64_t>(random() % limit); };
  for (int trial = 0; trial < 2000; ++trial) {
    const int64_t h = below(9);
    const int64_t w = below(9);
    std::vector<std::pair<Dim, int64_t>> pool = {{kH, h}, {kW, w}, {3, 3}, {-2, -2}};
    for (int step = 0; step < 5; ++step) {
      const auto [a, x] = pool[random() % pool.size()];
      const auto [b, y] = pool[random() % pool.size()];
      const int64_t divisor = 1 + below(6);
      const int64_t remainder = (x % divisor + divisor) % divisor;
      const std::vector<std::pair<Dim, int64_t>> options = {
          {a + b, x + y},
          {a - b, x - y},
          {a * b, x * y},
          {min(a, b), std::min(x, y)},
          {max(a, b), std::max(x, y)},
          {floorDiv(a, divisor), (x - remainder) / divisor}};
      pool.push_back(options[random() % options.size()]);
    }
    const auto [dim, expected] = pool.back();
    if (dim.isUnknown()) continue;
    ASSERT_EQ(dim.substitute([&](const std::string& name) { return Dim(name == "h" ? h : w); }),
              expected)
        << toString(dim);
    ASSERT_LE(dim.lowerBound().value_or(expected), expected) << toString(dim);
    ASSERT_GE(dim.upperBound().value_or(expected), expected) << toString(dim);
  }
}

}  // namespace
}  // namespace reaxis
