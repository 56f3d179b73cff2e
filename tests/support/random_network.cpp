#include <array>
#include <random>

#include "core/tensor/strided.h"
#include "reaxis/builder.h"
#include "tests/support/random_graph.h"

namespace reaxis {
namespace {

/// Every value in the pool is an image of 2 by 3 pixels.
class NetworkMaker {
 public:
  explicit NetworkMaker(uint64_t seed) : random_(seed), builder_(graph_) {}

  Graph run() {
    static constexpr std::array kLayers = {
        &NetworkMaker::dense,    &NetworkMaker::dense,           &NetworkMaker::grouped,
        &NetworkMaker::grouped,  &NetworkMaker::quantized,       &NetworkMaker::pool,
        &NetworkMaker::singular, &NetworkMaker::singular,        &NetworkMaker::residual,
        &NetworkMaker::concat,   &NetworkMaker::concat,          &NetworkMaker::split,
        &NetworkMaker::gate,     &NetworkMaker::combineChannels, &NetworkMaker::perPixel};
    pool_.push_back(
        builder_.input("x", {DType::F32, {oneIn(3) ? Dim::symbol("n") : 1, 1 + below(6), 2, 3}}));
    pool_.push_back(dense(pool_[0]));
    for (int64_t layers = 3 + below(6); layers > 0; --layers) {
      const ValueId y = (this->*pick(kLayers))(oneIn(4) ? pick(pool_) : pool_.back());
      if (channelsOf(y) <= 16) pool_.push_back(y);
    }
    builder_.output("y", oneIn(2) ? dense(pool_.back()) : pool_.back());
    if (oneIn(2)) builder_.output("z", pick(pool_));
    return std::move(graph_);
  }

 private:
  int64_t below(size_t limit) { return static_cast<int64_t>(random_() % limit); }
  bool oneIn(size_t count) { return below(count) == 0; }
  template <class Range>
  typename Range::value_type pick(const Range& range) {
    return range[below(range.size())];
  }

  int64_t channelsOf(ValueId x) const { return builder_.type(x).shape[1].value(); }

  /// Whole multiples of `step` from 1 to 8, less `offset`.
  ValueId constant(const Ints& shape, DType dtype, double step, double offset = 0) {
    Floats values(elementCount(shape));
    for (double& value : values) value = static_cast<double>(1 + below(8)) * step - offset;
    return builder_.constant(Tensor::of(dtype, shape, values));
  }
  ValueId weights(const Ints& shape) { return constant(shape, DType::F32, 0.125, 0.5625); }

  ValueId convolve(ValueId x, int64_t groups, int64_t outputsPerGroup) {
    const int64_t inputs = channelsOf(x);
    const int64_t outputs = groups * outputsPerGroup;
    const ValueId bias = oneIn(2) ? weights({outputs}) : ValueId::None;
    if (oneIn(4)) {
      return builder_.add("conv_transpose", {x, weights({inputs, outputsPerGroup, 1, 1}), bias},
                          {{"groups", groups}});
    }
    return builder_.add("conv", {x, weights({outputs, inputs / groups, 1, 2}), bias},
                        {{"groups", groups}, {"pads", Ints{0, 1, 0, 0}}});
  }

  ValueId dense(ValueId x) { return convolve(x, 1, 1 + below(7)); }

  ValueId grouped(ValueId x) {
    int64_t groups = oneIn(2) ? channelsOf(x) : 1 + below(channelsOf(x));
    while (channelsOf(x) % groups != 0) ++groups;
    return convolve(x, groups, oneIn(2) ? 1 : 1 + below(3));
  }

  ValueId quantized(ValueId x) {
    const int64_t outputs = 1 + below(6);
    Ints perAxis = {1, 1, 1, 1};
    if (oneIn(2)) perAxis[0] = outputs;
    if (oneIn(4)) perAxis = {1, channelsOf(x), 1, 1};
    const ValueId codes = constant({outputs, channelsOf(x), 1, 1}, DType::U8, 1);
    const ValueId kernel = builder_.add("dequantize", {codes, constant(perAxis, DType::F32, 0.02),
                                                       constant(perAxis, DType::U8, 1)});
    return builder_.add("conv", {x, kernel});
  }

  ValueId pool(ValueId x) {
    return builder_.add(oneIn(2) ? "max_pool" : "average_pool", {x},
                        {{"window", Ints{2, 1}}, {"pads", Ints{1, 0, 0, 0}}});
  }

  /// The op sees 0 only if both x and the addend are padded with zeros.
  ValueId singular(ValueId x) {
    const ValueId addend = constant({channelsOf(x), 1, 1}, DType::F32, 0.25);
    const ValueId positive = builder_.add("add", {builder_.add("abs", {x}), addend});
    if (oneIn(3)) return builder_.add("div", {x, positive});
    return builder_.add(pick(std::array{"log", "rsqrt", "reciprocal"}), {positive});
  }

  ValueId residual(ValueId x) {
    ValueId other = pick(pool_);
    if (channelsOf(other) != channelsOf(x) && channelsOf(other) != 1)
      other = convolve(other, 1, channelsOf(x));
    return builder_.add(oneIn(2) ? "add" : "min", {x, other});
  }

  ValueId concat(ValueId x) { return builder_.add("concat", {x, pick(pool_)}, {{"axis", 1}}); }

  ValueId split(ValueId x) {
    if (channelsOf(x) == 1) return x;
    const int64_t cut = 1 + below(channelsOf(x) - 1);
    const ValueIds parts = builder_.insert(
        {&opNamed("split"), {x}, {{"axis", 1}, {"sizes", Dims{cut, channelsOf(x) - cut}}}});
    pool_.push_back(parts[0]);
    return parts[1];
  }

  ValueId gate(ValueId x) {
    const int64_t channels = channelsOf(x);
    const ValueId mean = builder_.add("reduce", {x}, {{"kind", "mean"}, {"axes", Ints{2, 3}}});
    const ValueId mixed = builder_.add("matmul", {mean, weights({channels, channels})});
    const ValueId factors = builder_.reshape(builder_.add("sigmoid", {mixed}),
                                             {builder_.type(x).shape[0], channels, 1, 1});
    return builder_.add("mul", {x, factors});
  }

  ValueId combineChannels(ValueId x) {
    if (oneIn(3)) return builder_.add("softmax", {x}, {{"axes", Ints{1}}});
    if (oneIn(3)) return builder_.add("normalize", {x}, {{"axes", Ints{1}}, {"epsilon", 0.5}});
    if (oneIn(3)) return builder_.add("flip", {x}, {{"axes", Ints{1}}});
    return builder_.add("reduce", {x},
                        {{"kind", pick(std::array{"sum", "mean", "min", "log_sum_exp"})},
                         {"axes", Ints{1}},
                         {"keep_dims", true}});
  }

  ValueId perPixel(ValueId x) {
    const int64_t outputs = 1 + below(6);
    const ValueId last =
        builder_.add("matmul", {builder_.transpose(x, {0, 2, 3, 1}),
                                weights({channelsOf(x), outputs}), weights({outputs})});
    return builder_.transpose(last, {0, 3, 1, 2});
  }

  std::mt19937_64 random_;
  Graph graph_;
  Builder builder_;
  ValueIds pool_;
};

}  // namespace

Graph randomNetwork(uint64_t seed) { return NetworkMaker(seed).run(); }

}  // namespace reaxis
