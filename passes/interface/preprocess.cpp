// preprocess puts the caller's steps before a model's inputs. It spells them out as they are
// defined, and leaves making them cheap to fold-preprocessing.
#include <algorithm>
#include <cmath>

#include "passes/interface/interface.h"
#include "passes/interface/port_codes.h"
#include "passes/interface/port_names.h"
#include "passes/interface/retrace.h"
#include "passes/layout/ports.h"
#include "passes/legalize/expression.h"

namespace reaxis {
namespace {

constexpr int64_t kColours = 3;

/// The code of a weight of one, such that the mean times it is as near to an integer as can be.
int64_t bestUnitCode(double mean) {
  const auto error = [&](int64_t code) {
    const auto times = static_cast<double>(code);
    return std::abs(std::remainder(mean * times, 1)) / times;
  };
  constexpr double kRoundingOfDoubles = 1e-12;
  int64_t best = INT8_MAX;
  for (int64_t code = best - 1; code > 0; --code) {
    if (error(code) < error(best) - kRoundingOfDoubles) best = code;
  }
  return best;
}

class InputAdapter {
 public:
  InputAdapter(Graph& graph, size_t position, InputSteps steps)
      : graph_(graph),
        builder_(graph),
        position_(position),
        port_(graph.inputs[position]),
        old_(graph.body().arguments[position]),
        type_(graph[old_].type),
        steps_(std::move(steps)),
        dtype_(steps_.type.value_or(type_.dtype)),
        takes_(codingOfInput(graph, position)) {}

  bool changesAnything() const {
    return dtype_ != type_.dtype || steps_.reversesChannels || normalises();
  }

  /// Returns a note.
  std::string adapt() {
    checkInput();
    findChannels();
    inner_ = innerCoding();
    const bool isQuantized = hasQuantizedActivations(graph_);
    std::vector<NodeId> others = std::exchange(graph_.body().nodes, {});
    Type given = type_;
    given.dtype = dtype_;
    const ValueId input = graph_.addValue({given, port_.name});
    const ValueId seen = withSteps({builder_, input});
    const std::vector<NodeId> added = std::exchange(graph_.body().nodes, std::move(others));
    replaceUses(graph_, old_, seen);
    graph_.body().nodes.insert(graph_.body().nodes.begin(), added.begin(), added.end());
    graph_.body().arguments[position_] = input;
    if (port_.declared) port_.declared->dtype = dtype_;
    if (outer_) recordCoding(graph_, port_.name, *outer_);
    return note(isQuantized);
  }

 private:
  bool normalises() const { return !steps_.mean.empty() || !steps_.deviation.empty(); }
  DType realType() const { return takes_ ? DType::F32 : type_.dtype; }
  double meanOf(size_t channel) const { return entryOf(steps_.mean, channel, 0); }
  double deviationOf(size_t channel) const { return entryOf(steps_.deviation, channel, 1); }
  size_t listedChannels() const { return std::max(steps_.mean.size(), steps_.deviation.size()); }

  static double entryOf(const Floats& list, size_t channel, double neutral) {
    return list.empty() ? neutral : list[channel % list.size()];
  }

  void checkInput() const {
    check(isComputable(type_.dtype) && type_.ranked, "expected numbers of a known rank, found {}",
          type_);
    check(isComputable(dtype_) && bitWidth(dtype_) >= 8, "cannot be given as {}", dtype_);
    check(!port_.fallback, "it has a default value, which would no longer fit");
    check(!hasPortNamed(graph_.outputs, port_.name), "it is an output too");
    check(!normalises() || isFloat(realType()),
          "the model takes it as {}, which cannot hold what a mean or a std makes of it",
          type_.dtype);
    check(!takes_ || isFloat(dtype_) || takes_->in(dtype_),
          "it is {}, so expected floats or integers of that width, found {}",
          takes_ ? toString(*takes_) : "", dtype_);
    const auto rounded = [&](double x) {
      return Tensor::scalar(realType(), x).values<double>()[0];
    };
    for (const double mean : steps_.mean)
      check(std::isfinite(rounded(mean)), "expected a mean that {} holds, found {}", realType(),
            mean);
    for (const double deviation : steps_.deviation) {
      check(std::isfinite(rounded(deviation)) && std::isfinite(rounded(1 / deviation)),
            "expected a std that {} can divide by, found {}", realType(), deviation);
    }
  }

  /// Where no spatial op shows the channels, an axis has to stand out by its extent.
  void findChannels() {
    axis_ = layout::findChannelAxes(graph_)[indexOf(old_)];
    const auto listed = static_cast<int64_t>(listedChannels());
    if (listed <= 1 && !steps_.reversesChannels) return;
    if (axis_ < 0 && type_.rank() <= 2) axis_ = type_.rank() - 1;
    const Dim extent = listed > 1 ? listed : kColours;
    for (int first = 0; axis_ < 0 && first < std::min(type_.rank(), 2); ++first) {
      const Dims shape(type_.shape.begin() + first, type_.shape.end());
      if (std::ranges::count(shape, extent) == 1)
        axis_ = first + static_cast<int>(std::ranges::find(shape, extent) - shape.begin());
    }
    check(axis_ >= 0, "no op shows which axis of {} has the channels, and not just one is {} long",
          type_, extent);
    const Dim channels = type_.shape[axis_].isStatic() ? type_.shape[axis_] : listed;
    for (const Floats* list : {&steps_.mean, &steps_.deviation}) {
      check(list->size() <= 1 || channels == std::ssize(*list),
            "expected one number or {}, for the channels of {}, found {}", channels, type_,
            list->size());
    }
  }

  /// The codes in which the model has the input, if the caller's type suits them.
  std::optional<Coding> innerCoding() const {
    if (takes_) return takes_->in(dtype_) ? takes_ : std::nullopt;
    if (!isInteger(dtype_) || type_.dtype != DType::F32) return std::nullopt;
    const std::vector<Coding> codings = codingsAfterInput(graph_, position_);
    if (codings.empty() || !codings[0].in(dtype_)) return std::nullopt;
    check(codings.size() == 1, "the model quantizes it both as {} and as {}",
          toString(codings.front()), toString(codings.back()));
    return codings[0];
  }

  ValueId withSteps(Expression x) {
    const Expression real = inner_ ? fromCodes(x) : normalised(reversed(x.cast(realType())));
    return takes_ ? takes_->quantize(builder_, real) : ValueId(real);
  }

  Expression reversed(Expression x) const {
    return steps_.reversesChannels ? x.apply("flip", {}, {{"axes", Ints{axis_}}}) : x;
  }

  Expression normalised(Expression x) const {
    const auto perChannel = [&](const Floats& list) {
      Ints shape(list.size() > 1 ? type_.rank() - axis_ : 0, 1);
      if (!shape.empty()) shape[0] = std::ssize(list);
      return x.constant(Tensor::of(realType(), shape, list));
    };
    if (!steps_.mean.empty()) x = x - perChannel(steps_.mean);
    return steps_.deviation.empty() ? x : x / perChannel(steps_.deviation);
  }

  /// Does the steps so that integer kernels can run them.
  Expression fromCodes(Expression x) {
    outer_ = normalises() ? normalisingCoding() : inner_->in(dtype_);
    if (outer_) return reversed(x.with(outer_->dequantize(builder_, x)));
    outer_ = {dtype_, 1, 0};
    const Expression real = x.with(outer_->dequantize(builder_, x));
    const std::optional<NamedLayout> layout = layout::imageLayout(type_, axis_);
    constexpr double kLargestMean = 1 << 20;
    constexpr int64_t kMostChannels = 16;
    const auto isVast = [&](double mean) { return std::abs(mean) > kLargestMean; };
    if (!layout || !type_.shape[axis_].isStatic() || type_.shape[axis_].value() > kMostChannels ||
        std::ranges::any_of(steps_.mean, isVast)) {
      return normalised(reversed(real));
    }
    const ValueId codes = inner_->quantize(builder_, pointwiseConv(real, *layout));
    return x.with(inner_->dequantize(builder_, codes));
  }

  /// A std for all channels is a scale, and a mean that is one of the codes a zero point.
  std::optional<Coding> normalisingCoding() const {
    for (size_t channel = 1; channel < listedChannels(); ++channel) {
      if (meanOf(channel) != meanOf(0) || deviationOf(channel) != deviationOf(0))
        return std::nullopt;
    }
    const double zero = Tensor::scalar(dtype_, meanOf(0)).values<double>()[0];
    if (zero != meanOf(0) || deviationOf(0) < 0) return std::nullopt;
    return Coding{dtype_, static_cast<float>(1 / deviationOf(0)), static_cast<int64_t>(zero)};
  }

  /// Each channel's std is the scale of its one weight, and its mean the bias.
  ValueId pointwiseConv(Expression x, const NamedLayout& layout) {
    const int64_t channels = type_.shape[axis_].value();
    Ints weights(channels * channels);
    Ints biases;
    Floats scales;
    for (int64_t out = 0; out < channels; ++out) {
      const int64_t code = bestUnitCode(meanOf(out)) * (deviationOf(out) < 0 ? -1 : 1);
      weights[out * channels + (steps_.reversesChannels ? channels - 1 - out : out)] = code;
      biases.push_back(std::llround(-meanOf(out) * static_cast<double>(code)));
      scales.push_back(1 / (deviationOf(out) * static_cast<double>(code)));
    }
    const auto dequantized = [&](DType dtype, const Ints& shape, const Ints& codes) {
      Ints list(shape.size(), 1);
      list[0] = channels;
      return x.constant(Tensor::of(dtype, shape, codes))
          .apply("dequantize", {x.constant(Tensor::of(DType::F32, list, scales)),
                                x.constant(Tensor::zeros(dtype, list))});
    };
    Ints kernel(type_.rank(), 1);
    kernel[0] = kernel[1] = channels;
    return x.apply(
        "conv",
        {dequantized(DType::I8, kernel, weights), dequantized(DType::I32, {channels}, biases)},
        {{"layout", layout.name()}});
  }

  std::string note(bool isQuantized) const {
    Strings steps;
    if (!outer_ && dtype_ != realType()) steps.push_back(fmt::format("casts it to {}", realType()));
    if (steps_.reversesChannels) steps.emplace_back("reverses its channels");
    if (!steps_.mean.empty()) steps.emplace_back("subtracts the mean");
    if (!steps_.deviation.empty()) steps.emplace_back("divides by the std");
    if (takes_ && !outer_) steps.emplace_back("quantizes it");
    std::string text =
        fmt::format("Input `{}` is {}{}.", port_.name, dtype_ != type_.dtype ? "now " : "",
                    outer_ ? toString(*outer_) : toString(dtype_));
    if (!steps.empty()) text += fmt::format(" The model {}.", fmt::join(steps, ", then "));
    if (isQuantized && !outer_ && isInteger(dtype_) && isFloat(type_.dtype))
      text += " It has no scale, since the source does not quantize it to that width as it comes.";
    return text;
  }

  Graph& graph_;
  Builder builder_;
  size_t position_;
  Port& port_;
  ValueId old_;
  /// As the model takes it.
  Type type_;
  InputSteps steps_;
  /// As the caller gives it.
  DType dtype_;
  /// Set if the model's input is codes already.
  std::optional<Coding> takes_;
  /// Set if the caller gives codes: those of the model, and those of the caller.
  std::optional<Coding> inner_, outer_;
  int axis_ = -1;
};

}  // namespace

Pass preprocess(std::map<std::string, InputSteps> steps, SharedNotes notes) {
  return {"preprocess", [steps = std::move(steps), notes = std::move(notes)](Graph& graph) {
            const size_t oldValues = graph.valueCount();
            for (const auto& [name, own] : steps) {
              InputAdapter adapter(graph, portNamed(graph.inputs, name, "input"), own);
              if (!adapter.changesAnything()) continue;
              const std::string place = fmt::format("input `{}`", name);
              addNote(notes, withContext([&] { return place; }, [&] { return adapter.adapt(); }));
            }
            joinCodes(graph, oldValues);
            return graph.valueCount() > oldValues;
          }};
}

}  // namespace reaxis
