// narrow on seeded chains along a symbolic axis, at sizes below and above every bound in them.
#include <gtest/gtest.h>

#include <array>
#include <random>

#include "core/ops/slice.h"
#include "reaxis/builder.h"
#include "reaxis/pass.h"
#include "reaxis/text.h"
#include "tests/support/same_values.h"

namespace reaxis {
namespace {

/// Its values have the shape [1, 2, frames].
class StreamMaker {
 public:
  explicit StreamMaker(uint64_t seed) : random_(seed) {}

  Graph make() {
    ValueIds values = {builder_.input("x", {DType::F32, {1, 2, Dim::symbol("t")}})};
    builder_.input("cache", {DType::F32, {Dim::symbol("past")}});
    for (int64_t steps = 2 + below(3); steps > 0; --steps) values.push_back(next(values.back()));
    builder_.output("y", slice(values.back()));
    for (int64_t i = below(3); i > 0; --i)
      builder_.output("z" + std::to_string(i), slice(values[1 + below(std::ssize(values) - 1)]));
    return graph_;
  }

 private:
  int64_t below(int64_t end) { return static_cast<int64_t>(random_() % end); }

  ValueId next(ValueId x) {
    switch (below(6)) {
      case 0:
        return builder_.add("pad", {x},
                            {{"low", Ints{0, 0, below(3)}}, {"high", Ints{0, 0, below(3)}}});
      case 1:
        return sliceBy(x, below(3), below(2) == 0 ? kSliceToEnd : -1);
      case 2:
        return convolve(x);
      default:
        return builder_.add("mul", {x, builder_.add("cos", {x})});
    }
  }

  // The pads leave room for the kernel even without a frame.
  ValueId convolve(ValueId x) {
    const int64_t dilation = 1 + below(2);
    const int64_t low = below(dilation + 2);
    const Tensor kernel = Tensor::of(DType::F32, {2, 2, 2}, Floats{1, 2, -1, 3, 2, -2, 1, 1});
    return builder_.add("conv", {x, builder_.constant(kernel)},
                        {{"dilations", Ints{dilation}},
                         {"pads", Ints{low, std::max<int64_t>(dilation - low, 0) + below(2)}}});
  }

  ValueId slice(ValueId x) {
    const Dim past = Dim::symbol("past");
    const std::array<Dim, 8> starts = {0, 0, 2, -1, -1, -4, past, past + 1};
    const std::array<Dim, 8> stops = {kSliceToEnd, kSliceToEnd, kSliceToEnd, 1,
                                      4,           -1,          -2,          past + 2};
    return sliceBy(x, starts[below(8)], stops[below(8)], below(5) == 0 ? 2 : 1);
  }

  ValueId sliceBy(ValueId x, const Dim& start, const Dim& stop, int64_t step = 1) {
    return builder_.add("slice", {x},
                        {{"start", Dims{0, 0, start}},
                         {"stop", Dims{kSliceToEnd, kSliceToEnd, stop}},
                         {"step", Ints{1, 1, step}}});
  }

  std::mt19937_64 random_;
  Graph graph_;
  Builder builder_{graph_};
};

TEST(Narrow, KeepsValuesAtEverySizeOfASymbolicAxis) {
  constexpr int kChains = 150;
  int changed = 0;
  for (int seed = 0; seed < kChains; ++seed) {
    const Graph before = StreamMaker(seed).make();
    Graph after = before;
    PassManager().add(narrow()).run(after);
    changed += dump(after) != dump(before) ? 1 : 0;
    for (const int64_t frames : {1, 2, 4, 7, 16}) {
      ASSERT_EQ(valueDifference(before, after, {{"t", frames}, {"past", (seed + frames) % 4}}), "")
          << "t=" << frames << '\n'
          << dump(before) << dump(after);
    }
    for (size_t i = 0; i < before.outputs.size(); ++i)
      ASSERT_EQ(after[after.body().results[i]].type, before[before.body().results[i]].type);
    // A crop that a slice held up may move on, but that ends.
    int runs = 1;
    while (narrow().run(after)) ASSERT_LT(++runs, 6) << dump(before) << dump(after);
  }
  EXPECT_GT(changed, kChains / 3);
}

}  // namespace
}  // namespace reaxis
