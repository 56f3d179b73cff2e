#include "core/layout/layout.h"

#include <gtest/gtest.h>

#include "core/layout/named_layout.h"
#include "core/support/permutation.h"
#include "reaxis/error.h"

namespace reaxis {
namespace {

TEST(Layout, ChannelsLastIsOneLayoutAtEveryRank) {
  const Layout nhwc = Layout::transposed({2, 8, 5, 7}, {0, 2, 3, 1});
  EXPECT_EQ(toString(nhwc), "(2,280) (35,1) (8,35)");
  EXPECT_EQ(nhwc, Layout::transposed({2, 8, 35}, {0, 2, 1}));
  EXPECT_TRUE(Layout::transposed({1, 8, 1, 1}, {0, 2, 3, 1}).isRowMajor());
}

TEST(Layout, BlocksAreFactors) {
  EXPECT_EQ(toString(NamedLayout("nchw4c", "NC").layout({2, 8, 5, 7})), "(4,140) (35,1) (4,35)");
  EXPECT_EQ(NamedLayout("OIHW4i4o", "OI").withSpatialRank(1).name(), "OIW4i4o");
  EXPECT_THROW(NamedLayout("NCHH", "NC"), Error);
}

TEST(Layout, InverseUndoes) {
  const Layout layout =
      Layout::transposed({Dim::symbol("n"), 3, Dim::symbol("h") - 2, 5}, {2, 0, 3, 1});
  EXPECT_TRUE(layout.then(layout.inverse()).value().isRowMajor());
  EXPECT_TRUE(layout.inverse().then(layout).value().isRowMajor());
}

TEST(Layout, UnevenCutsHaveNoFactors) {
  const Layout once = Layout::transposed({2, 3}, {1, 0});
  EXPECT_EQ(once.then(once), std::nullopt);
}

TEST(Layout, ReorderingHasTheLowestRank) {
  const Reordering steps = Layout::transposed({2, 8, 5, 7}, {0, 2, 3, 1}).reordering();
  EXPECT_EQ(steps.shape, (Dims{2, 8, 35}));
  EXPECT_EQ(steps.perm, (Ints{0, 2, 1}));
}

TEST(Layout, BlockedDataHoldsRunsOfChannels) {
  const Tensor data = Tensor::of(DType::I32, {1, 4, 2}, countUp(0, 8));
  const NamedLayout blocked("NCW2c", "NC");
  EXPECT_EQ(blocked.apply(data).values<int64_t>(), (Ints{0, 2, 1, 3, 4, 6, 5, 7}));
  EXPECT_EQ(blocked.undo(blocked.apply(data)), data);
}

}  // namespace
}  // namespace reaxis
