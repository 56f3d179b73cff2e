// simplify and narrow on seeded chains of the ops that they rewrite.
#include <gtest/gtest.h>

#include <random>

#include "core/support/permutation.h"
#include "reaxis/builder.h"
#include "reaxis/convert_layout.h"
#include "reaxis/text.h"
#include "tests/support/same_values.h"

namespace reaxis {
namespace {

class ChainMaker {
 public:
  explicit ChainMaker(uint64_t seed) : random_(seed) {}

  Graph make() {
    ValueIds values = {builder_.input("x", {DType::F32, {3 + below(4), 1, 2 + below(5)}})};
    for (int step = 0; step < 8; ++step) values.push_back(next(values.back()));
    builder_.output("y", values.back());
    if (below(3) == 0) builder_.output("z", slice(values[below(8)]));
    return graph_;
  }

 private:
  int64_t below(int64_t end) { return static_cast<int64_t>(random_() % end); }

  ValueId next(ValueId x) {
    const Dims shape = builder_.type(x).shape;
    const int64_t axis = below(std::ssize(shape));
    switch (below(12)) {
      case 0:
      case 1:
        return pad(x);
      case 2:
      case 3:
        return slice(x);
      case 4:
        return builder_.add("mul", {x, builder_.add("tanh", {x})});
      case 5:
        return builder_.add("reduce", {x},
                            {{"kind", "sum"}, {"axes", Ints{axis}}, {"keep_dims", true}});
      case 6:
        return builder_.add("concat", {x, x}, {{"axis", axis}});
      case 7: {
        Ints perm = countUp(0, std::ssize(shape));
        std::swap(perm[0], perm[axis]);
        return builder_.transpose(x, perm);
      }
      case 8: {
        const Ints length = {shape.back().value()};
        const Tensor ramp = Tensor::of(DType::F32, length, countUp(0, length[0]));
        return builder_.add("add", {x, builder_.constant(ramp)});
      }
      default:
        return toggleUnitAxis(x, shape, axis);
    }
  }

  ValueId toggleUnitAxis(ValueId x, Dims shape, int64_t axis) {
    const auto unit = std::ranges::find(shape, 1);
    if (unit != shape.end() && shape.size() > 1) {
      shape.erase(unit);
    } else {
      shape.insert(shape.begin() + axis, 1);
    }
    return builder_.reshape(x, shape);
  }

  ValueId pad(ValueId x) {
    Ints low, high;
    for (const Dim& extent : builder_.type(x).shape) {
      const bool pads = below(extent == 1 ? 5 : 2) == 0;
      low.push_back(pads ? below(6) - (extent == 1 ? 0 : 1) : 0);
      high.push_back(pads ? below(4) : 0);
    }
    const Strings modes = {"constant", "constant", "reflect", "symmetric", "edge", "wrap"};
    return builder_.add("pad", {x}, {{"low", low}, {"high", high}, {"mode", modes[below(6)]}});
  }

  ValueId slice(ValueId x) {
    Ints start, stop, step;
    for (const Dim& extent : builder_.type(x).shape) {
      const int64_t from = below(extent.value());
      const int64_t to = below(extent.value());
      start.push_back(from);
      stop.push_back(from <= to ? to + 1 : to);
      step.push_back((from <= to ? 1 : -1) * (1 + below(3) / 2));
    }
    return builder_.add("slice", {x}, {{"start", start}, {"stop", stop}, {"step", step}});
  }

  std::mt19937_64 random_;
  Graph graph_;
  Builder builder_{graph_};
};

void checkOnChains(const Pass& pass) {
  constexpr int kChains = 300;
  int changed = 0;
  for (int seed = 0; seed < kChains; ++seed) {
    const Graph before = ChainMaker(seed).make();
    Graph after = before;
    PassManager().add(pass).run(after);
    const std::string text = dump(after);
    changed += text != dump(before) ? 1 : 0;
    ASSERT_EQ(valueDifference(before, after), "") << dump(before) << text;
    ASSERT_LE(measureMovement(after).transposes, measureMovement(before).transposes)
        << dump(before);
    ASSERT_FALSE(pass.run(after)) << dump(before) << text << dump(after);
  }
  EXPECT_GT(changed, kChains / 3);
}

TEST(Simplify, KeepsValuesAndIsDoneAfterOneRun) { checkOnChains(simplify()); }
TEST(Narrow, KeepsValuesAndIsDoneAfterOneRun) { checkOnChains(narrow()); }

}  // namespace
}  // namespace reaxis
