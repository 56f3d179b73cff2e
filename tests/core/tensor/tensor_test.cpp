#include "reaxis/tensor.h"

#include <gtest/gtest.h>

#include <cmath>

#include "core/support/permutation.h"
#include "core/tensor/strided.h"

namespace reaxis {
namespace {

// Extents on both sides of the sizes of squares, tiles and bands.
TEST(Tensor, TransposesLikeAPlainLoop) {
  const std::vector<Ints> shapes = {{3, 17, 9},    {2, 16, 3},    {2, 67, 130},
                                    {1, 19, 2100}, {1, 300, 270}, {4, 5, 1}};
  for (const DType dtype : {DType::U8, DType::U16, DType::U32, DType::I64}) {
    for (const Ints& shape : shapes) {
      Ints values = countUp(0, elementCount(shape));
      for (int64_t& value : values) value %= 251;
      const Tensor tensor = Tensor::of(dtype, shape, values);
      for (const Ints& perm : {Ints{0, 2, 1}, Ints{2, 1, 0}, Ints{1, 0, 2}}) {
        const Ints strides = permuted(rowMajorStrides(shape), perm);
        const Ints newShape = permuted(shape, perm);
        Ints expected;
        Ints index(3);
        do {
          expected.push_back(
              values[std::inner_product(index.begin(), index.end(), strides.begin(), int64_t{0})]);
        } while (nextIndex(index, newShape));
        EXPECT_TRUE(tensor.transposed(perm).values<int64_t>() == expected)
            << toString(tensor.type()) << toString(perm);
      }
    }
  }
}

TEST(Tensor, ReshapesShareTheirStorage) {
  const Tensor tensor = Tensor::zeros(DType::F32, {2, 1, 3});
  EXPECT_EQ(tensor.reshaped({6}).bytes().data(), tensor.bytes().data());
  EXPECT_EQ(tensor.transposed({1, 0, 2}).bytes().data(), tensor.bytes().data());
}

TEST(Tensor, NarrowFloatsRoundToEven) {
  const auto through = [](DType dtype, double value) {
    return Tensor::scalar(dtype, value).values<double>()[0];
  };
  EXPECT_EQ(through(DType::F16, 2049), 2048);
  EXPECT_EQ(through(DType::F16, 2051), 2052);
  EXPECT_EQ(through(DType::F16, 0x1.8p-24), 0x1p-23);
  EXPECT_EQ(through(DType::F16, 65520), INFINITY);
  EXPECT_EQ(through(DType::BF16, 257), 256);
  EXPECT_EQ(through(DType::F8E4M3FN, 1000), 448);
  EXPECT_EQ(through(DType::F4E2M1, 2.5), 2);
  EXPECT_EQ(through(DType::I4, 9), -7);
}

}  // namespace
}  // namespace reaxis
