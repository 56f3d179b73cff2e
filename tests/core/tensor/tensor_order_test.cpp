// A weight is permuted once, and can be written without being held whole.
#include <gtest/gtest.h>

#include "core/support/permutation.h"
#include "core/tensor/strided.h"
#include "reaxis/tensor.h"

namespace reaxis {
namespace {

Tensor counting(const Ints& shape) {
  return Tensor::of(DType::I32, shape, countUp(0, elementCount(shape)));
}

TEST(TensorOrder, PiecesMakeUpTheTransposedTensor) {
  for (const Ints& shape : {Ints{1, 700, 1100}, Ints{1100, 70, 9}}) {
    std::vector<std::byte> bytes;
    int pieces = 0;
    counting(shape).transposed({0, 2, 1}).readInPieces([&](std::span<const std::byte> piece) {
      bytes.insert(bytes.end(), piece.begin(), piece.end());
      ++pieces;
    });
    Ints expected;
    for (int64_t plane = 0; plane < shape[0]; ++plane) {
      for (int64_t column = 0; column < shape[2]; ++column) {
        for (int64_t row = 0; row < shape[1]; ++row)
          expected.push_back((plane * shape[1] + row) * shape[2] + column);
      }
    }
    EXPECT_GT(pieces, 2);
    EXPECT_TRUE(Tensor::borrow(DType::I32, shape, bytes, nullptr).values<int64_t>() == expected);
  }
}

TEST(TensorOrder, TransposesThatCancelCopyNothing) {
  const Tensor tensor = counting({2, 3, 4});
  const Tensor back = tensor.transposed({1, 2, 0}).reshaped({12, 2}).transposed({1, 0});
  EXPECT_EQ(back.bytes().data(), tensor.bytes().data());
}

TEST(TensorOrder, TransposesInARowAddUp) {
  EXPECT_EQ(counting({2, 2, 2}).transposed({1, 0, 2}).transposed({0, 2, 1}).values<int64_t>(),
            (Ints{0, 4, 1, 5, 2, 6, 3, 7}));
}

// Two such steps are no list of factors, and four of them restore the order.
TEST(TensorOrder, ALongChainOfUnevenTransposesNeedsNoStack) {
  Tensor tensor = counting({2, 3});
  for (int i = 0; i < 20002; ++i) tensor = tensor.transposed({1, 0}).reshaped({2, 3});
  EXPECT_EQ(tensor.values<int64_t>(), (Ints{0, 4, 3, 2, 1, 5}));
}

}  // namespace
}  // namespace reaxis
