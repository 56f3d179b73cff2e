#include "tests/support/random_graph.h"

#include <array>
#include <random>

#include "core/support/permutation.h"
#include "core/tensor/strided.h"
#include "reaxis/builder.h"

namespace reaxis {
namespace {

class Generator {
 public:
  explicit Generator(uint64_t seed) : random_(seed), builder_(graph_) {}

  Graph run() {
    const bool symbolic = oneIn(3);
    for (int64_t i = below(2); i >= 0; --i) {
      Dims shape(3 + below(3));
      for (Dim& extent : shape) extent = pick(Ints{1, 2, 2, 3, 4, 4, 6});
      if (symbolic) shape[0] = Dim::symbol("n");
      if (symbolic && oneIn(2)) shape[2] = Dim::symbol("h");
      pool_.push_back(builder_.input("x" + std::to_string(i), {DType::F32, shape}));
    }
    grow(4 + below(14));
    builder_.output("y", pool_.back());
    for (int64_t i = below(3); i > 0; --i) builder_.output("z" + std::to_string(i), pick(pool_));
    return std::move(graph_);
  }

 private:
  /// Gives back its argument where it does not apply.
  using Step = ValueId (Generator::*)(ValueId);

  int64_t below(size_t limit) { return static_cast<int64_t>(random_() % limit); }
  bool oneIn(size_t count) { return below(count) == 0; }
  template <class Range>
  typename Range::value_type pick(const Range& range) {
    return range[below(range.size())];
  }

  const Dims& shapeOf(ValueId x) const { return builder_.type(x).shape; }
  int rankOf(ValueId x) const { return builder_.type(x).rank(); }
  int64_t anyAxis(ValueId x) { return below(rankOf(x)); }

  Ints someAxes(ValueId x) {
    Ints axes = {anyAxis(x)};
    if (const int64_t other = anyAxis(x); other != axes[0]) axes.push_back(other);
    return axes;
  }

  Ints anyPermutation(int rank) {
    Ints perm = countUp(0, rank);
    for (int i = rank - 1; i > 0; --i) std::swap(perm[i], perm[below(i + 1)]);
    return perm;
  }

  ValueId noise(const Ints& shape) {
    Floats values(elementCount(shape));
    for (double& value : values) value = static_cast<double>(below(33) - 16) / 32;
    return builder_.constant(Tensor::of(DType::F32, shape, values));
  }

  /// A constant that broadcasts against `shape`.
  ValueId noiseAgainst(const Dims& shape) {
    Ints own;
    for (auto axis = static_cast<size_t>(below(shape.size() + 1)); axis < shape.size(); ++axis) {
      own.push_back(shape[axis].isStatic() && oneIn(2) ? shape[axis].value() : 1);
    }
    return noise(own);
  }

  void grow(int64_t steps) {
    static constexpr std::array kSteps = {
        &Generator::transpose, &Generator::transpose, &Generator::transpose, &Generator::reshape,
        &Generator::reshape,   &Generator::reshape,   &Generator::spatial,   &Generator::spatial,
        &Generator::spatial,   &Generator::combine,   &Generator::combine,   &Generator::reduce,
        &Generator::normalize, &Generator::concat,    &Generator::part,      &Generator::enlarge,
        &Generator::multiply,  &Generator::index,     &Generator::branch,    &Generator::repeat};
    for (; steps > 0; --steps) {
      const ValueId x = oneIn(3) ? pick(pool_) : pool_.back();
      const ValueId y = (this->*pick(kSteps))(x);
      const Dim size = product(shapeOf(y)).substitute([](const std::string&) { return Dim(3); });
      if (y != x && rankOf(y) >= 1 && rankOf(y) <= 6 && size.value() <= 1500) pool_.push_back(y);
    }
  }

  ValueId transpose(ValueId x) { return builder_.transpose(x, anyPermutation(rankOf(x))); }

  ValueId reshape(ValueId x) {
    Dims shape = shapeOf(x);
    for (int64_t edits = 1 + below(2); edits > 0; --edits) {
      const auto at = shape.begin() + below(shape.size());
      const int64_t factor = 1 + below(3);
      if (at + 1 != shape.end() && oneIn(2)) {
        *at = *at * at[1];
        shape.erase(at + 1);
      } else if (const std::optional<Dim> rest = exactDiv(*at, factor)) {
        *at = *rest;
        shape.insert(at + below(2), factor);
      }
    }
    return builder_.reshape(x, shape);
  }

  ValueId spatial(ValueId x) {
    const int spatialRank = rankOf(x) - 2;
    if (spatialRank < 1 || spatialRank > 3 || !shapeOf(x)[1].isStatic()) return x;
    Ints window(spatialRank, 1);
    Ints pads(size_t{2} * spatialRank);
    const int64_t wide = below(spatialRank);
    window[wide] = 2;
    pads[wide] = 1;
    if (oneIn(4)) return builder_.add("max_pool", {x}, {{"window", window}, {"pads", pads}});
    const int64_t channels = shapeOf(x)[1].value();
    const bool depthwise = oneIn(4);
    window.insert(window.begin(),
                  {depthwise || oneIn(2) ? channels : 1 + below(4), depthwise ? 1 : channels});
    return builder_.add("conv", {x, noise(window)},
                        {{"pads", pads}, {"groups", depthwise ? channels : 1}});
  }

  /// An earlier value, transposed if need be to the shape of `x`; or else `x`.
  ValueId partner(ValueId x) {
    for (int attempt = 0; attempt < 24; ++attempt) {
      const ValueId other = pick(pool_);
      const Ints perm = anyPermutation(rankOf(other));
      if (other != x && shapeOf(other) == shapeOf(x)) return other;
      if (other != x && permuted(shapeOf(other), perm) == shapeOf(x))
        return builder_.transpose(other, perm);
      if (attempt > 20 && product(shapeOf(other)) == product(shapeOf(x)))
        return builder_.reshape(other, shapeOf(x));
    }
    return x;
  }

  ValueId combine(ValueId x) {
    const ValueId other = oneIn(3) ? noiseAgainst(shapeOf(x)) : partner(x);
    return builder_.add("tanh", {builder_.add(pick(std::array{"add", "mul", "max"}), {x, other})});
  }

  ValueId reduce(ValueId x) {
    const bool keep = oneIn(2);
    const ValueId y = builder_.add(
        "reduce", {x},
        {{"kind", pick(std::array{"mean", "max"})}, {"axes", someAxes(x)}, {"keep_dims", keep}});
    return keep && oneIn(2) ? builder_.add("add", {x, y}) : y;
  }

  ValueId normalize(ValueId x) {
    const Ints axes = oneIn(2) ? Ints{rankOf(x) - 1} : someAxes(x);
    if (oneIn(2)) return builder_.add("softmax", {x}, {{"axes", axes}});
    return builder_.add("normalize", {x, noiseAgainst(shapeOf(x))},
                        {{"axes", axes}, {"epsilon", 0.5}});
  }

  ValueId concat(ValueId x) {
    return builder_.add("concat", {x, partner(x)}, {{"axis", anyAxis(x)}});
  }

  ValueId part(ValueId x) {
    const int64_t axis = anyAxis(x);
    const Dim& extent = shapeOf(x)[axis];
    if (!extent.isStatic() || extent == 1) return x;
    const int64_t cut = oneIn(2) ? extent.value() / 2 : 1 + below(extent.value() - 1);
    if (oneIn(2)) {
      Ints start(rankOf(x));
      start[axis] = cut;
      return builder_.add("slice", {x}, {{"start", start}});
    }
    const ValueIds parts = builder_.insert(
        {&opNamed("split"), {x}, {{"axis", axis}, {"sizes", Dims{cut, extent - cut}}}});
    pool_.push_back(parts[0]);
    return parts[1];
  }

  ValueId enlarge(ValueId x) {
    const auto perAxis = [&](int64_t usual, int64_t special) {
      Ints values(rankOf(x), usual);
      values[anyAxis(x)] = special;
      return values;
    };
    if (oneIn(3)) return builder_.add("tile", {x}, {{"repeats", perAxis(1, 2)}});
    return builder_.add("pad", {x},
                        {{"low", perAxis(0, 2)},
                         {"high", perAxis(0, below(3))},
                         {"mode", oneIn(3) ? "edge" : "constant"}});
  }

  ValueId multiply(ValueId x) {
    if (rankOf(x) < 2) return x;
    if (shapeOf(x).back().isStatic() && !oneIn(3)) {
      const Ints weights = {shapeOf(x).back().value(), 1 + below(4)};
      if (oneIn(2)) return builder_.add("matmul", {x, noise(weights)});
      return builder_.add("matmul", {x, noise(weights), noise({weights[1]})});
    }
    Ints swapLast = countUp(0, rankOf(x));
    std::swap(swapLast.back(), swapLast[swapLast.size() - 2]);
    return builder_.add("tanh",
                        {builder_.add("matmul", {x, builder_.transpose(partner(x), swapLast)})});
  }

  ValueId index(ValueId x) {
    const int64_t axis = anyAxis(x);
    if (oneIn(3)) return builder_.add("flip", {x}, {{"axes", someAxes(x)}});
    const Ints shape(below(3), 2);
    Ints positions(elementCount(shape));
    for (int64_t& position : positions) position = -below(2);
    return builder_.add("gather", {x, builder_.constant(Tensor::of(DType::I64, shape, positions))},
                        {{"axis", axis}});
  }

  /// Fills a new region through `fill`, which may use the outer values too.
  template <class Fill>
  RegionId region(Fill fill) {
    const Builder outer = builder_;
    const ValueIds outerPool = pool_;
    builder_ = Builder(graph_, graph_.addRegion());
    ++depth_;
    fill();
    --depth_;
    pool_ = outerPool;
    return std::exchange(builder_, outer).region();
  }

  ValueId anotherLike(ValueId x) {
    pool_.push_back(x);
    grow(below(4));
    return builder_.add("tanh", {builder_.add("add", {x, partner(x)})});
  }

  ValueId branch(ValueId x) {
    if (depth_ > 1) return x;
    // From an input, whose rounding no layout changes.
    const ValueId top = builder_.add("reduce", {pool_[0]},
                                     {{"kind", "max"}, {"axes", countUp(0, rankOf(pool_[0]))}});
    const ValueId condition =
        builder_.add("less", {top, builder_.constant(Tensor::scalar(DType::F32, 0.97))});
    const auto arm = [&] { return region([&] { builder_.output("", anotherLike(x)); }); };
    return builder_.insert(
        {.def = &opNamed("if"), .operands = {condition}, .regions = {arm(), arm()}})[0];
  }

  ValueId repeat(ValueId x) {
    if (depth_ > 1) return x;
    const bool stacks = builder_.type(x).isStatic() && oneIn(2);
    if (builder_.type(x).isStatic() && rankOf(x) > 1 && oneIn(3)) {
      const RegionId body = region([&] {
        builder_.output("",
                        anotherLike(builder_.input(
                            "slice", {DType::F32, {shapeOf(x).begin() + 1, shapeOf(x).end()}})));
      });
      return builder_.insert({.def = &opNamed("scan"),
                              .operands = {x},
                              .attributes = {{"scanned", 1}},
                              .regions = {body}})[0];
    }
    const RegionId body = region([&] {
      builder_.input("trip", {DType::I64});
      builder_.output("", builder_.input("go", {DType::Bool}));
      const ValueId next = anotherLike(builder_.input("state", builder_.type(x)));
      builder_.output("", next);
      if (stacks) builder_.output("", next);
    });
    const ValueId trips = builder_.constant(Tensor::scalar(DType::I64, 2));
    return builder_
        .insert({.def = &opNamed("loop"), .operands = {trips, ValueId::None, x}, .regions = {body}})
        .back();
  }

  std::mt19937_64 random_;
  Graph graph_;
  Builder builder_;
  ValueIds pool_;
  int depth_ = 0;
};

}  // namespace

Graph randomGraph(uint64_t seed) { return Generator(seed).run(); }

}  // namespace reaxis
