#include "core/tensor/minifloat.h"

#include <gmock/gmock.h>

#include <cmath>

namespace reaxis {
namespace {

Tensor floatList(const std::vector<float>& values) {
  return Tensor::of(DType::F32, {std::ssize(values)}, values);
}

TEST(Minifloat, EveryCodeComesBackAndTiesGoToTheEvenOne) {
  for (DType dtype : {DType::F16, DType::BF16, DType::F8E4M3FN, DType::F8E4M3FNUZ, DType::F8E5M2,
                      DType::F8E5M2FNUZ, DType::F4E2M1}) {
    for (uint16_t code = 0; decodeMinifloat(dtype, code) < largestFinite(dtype); ++code) {
      const double value = decodeMinifloat(dtype, code);
      const double tie = (value + decodeMinifloat(dtype, code + 1)) / 2;
      ASSERT_EQ(encodeMinifloat(dtype, value, false), code);
      ASSERT_EQ(encodeMinifloat(dtype, std::nextafter(tie, 0.0), false), code);
      ASSERT_EQ(encodeMinifloat(dtype, tie, false), code + code % 2);
      ASSERT_EQ(encodeMinifloat(dtype, std::nextafter(tie, HUGE_VAL), false), code + 1);
    }
  }
}

TEST(Minifloat, WeightsGoToFloat16AndBack) {
  const Tensor halves = asFloat16(floatList({-1.5F, 2051, -0x1.8p-24F, 65519, -65520}));
  EXPECT_THAT(asFloat32(halves).values<float>(),
              testing::ElementsAre(-1.5F, 2052, -0x1p-23F, 65504, -INFINITY));
  EXPECT_TRUE(fitsFloat16(floatList({65504, -INFINITY, 2051})));
  EXPECT_FALSE(fitsFloat16(floatList({1, -65505})));
  EXPECT_TRUE(isExactInFloat16(floatList({-1.5F, 0x1p-24F})));
  EXPECT_FALSE(isExactInFloat16(floatList({1, 2051})));
}

}  // namespace
}  // namespace reaxis
