// Ops that combine the elements along some axes: reductions, and softmax with its relatives.
#include <cmath>
#include <limits>

#include "core/ops/lanes.h"

namespace reaxis {
namespace {

constexpr double kInfinity = std::numeric_limits<double>::infinity();

template <class T>
std::vector<T> withoutAxes(const std::vector<T>& entries, const Ints& axes) {
  Ints kept = axesLast(static_cast<int>(entries.size()), axes);
  kept.resize(entries.size() - axes.size());
  return permuted(entries, kept);
}

Dims reducedShape(const Op& op, const Ints& axes) {
  if (!op.flag("keep_dims")) return withoutAxes(op.shape(0), axes);
  Dims shape = op.shape(0);
  for (int64_t axis : axes) shape[axis] = 1;
  return shape;
}

AxisRule reducingRule(const Op& op, const Ints& axes, Role role) {
  AxisRule rule = withRole(AxisRule::carried(op.rank(0)), axes, role);
  if (!op.flag("keep_dims")) rule.results[0].labels = withoutAxes(*rule.results[0].labels, axes);
  return rule;
}

/// The largest element, or NaN if there is one.
double largest(std::span<const double> lane, double sign = 1) {
  double best = -kInfinity;
  for (double x : lane) best = std::isnan(x) ? x : std::max(best, sign * x);
  return best;
}

double logSumExp(std::span<const double> lane) {
  const double top = largest(lane);
  if (std::isinf(top)) return top;
  double sum = 0;
  for (double x : lane) sum += std::exp(x - top);
  return top + std::log(sum);
}

double reduceFloats(std::string_view kind, std::span<const double> lane) {
  if (kind == "max") return largest(lane);
  if (kind == "min") return -largest(lane, -1);
  if (kind == "log_sum_exp") return logSumExp(lane);
  if (kind == "prod") return std::accumulate(lane.begin(), lane.end(), 1.0, std::multiplies<>());
  const bool squares = kind == "l2" || kind == "sum_square";
  const bool magnitudes = kind == "l1";
  double sum = 0;
  for (double x : lane) sum += squares ? x * x : (magnitudes ? std::abs(x) : x);
  if (kind == "mean") return sum / static_cast<double>(lane.size());
  if (kind == "l2") return std::sqrt(sum);
  return kind == "log_sum" ? std::log(sum) : sum;
}

bool staysInteger(std::string_view kind) { return kind != "l2" && !kind.starts_with("log"); }

/// The greatest value of an integer type, or of bool; its complement wraps to the least.
int64_t greatest(DType dtype) {
  if (dtype == DType::Bool) return 1;
  return static_cast<int64_t>(UINT64_MAX >> (64 - bitWidth(dtype) + (isUnsigned(dtype) ? 0 : 1)));
}

// Sums and products wrap, so they are worked out without a sign.
int64_t reduceIntegers(std::string_view kind, std::span<const int64_t> lane, DType dtype) {
  if (kind == "min") return lane.empty() ? greatest(dtype) : std::ranges::min(lane);
  if (kind == "max" && lane.empty()) return dtype == DType::Bool ? 0 : ~greatest(dtype);
  if (kind == "max") return std::ranges::max(lane);
  uint64_t total = kind == "prod" ? 1 : 0;
  for (int64_t element : lane) {
    const auto x = static_cast<uint64_t>(element);
    const uint64_t term = kind == "sum_square" ? x * x : (kind == "l1" && element < 0 ? -x : x);
    total = kind == "prod" ? total * x : total + term;
  }
  return static_cast<int64_t>(total) / (kind == "mean" && !lane.empty() ? std::ssize(lane) : 1);
}

template <class T, class Reduce>
Tensors reduceLanes(const Op& op, const Ints& axes, Reduce reduce) {
  std::vector<decltype(reduce(std::span<const T>()))> results;
  visitLanes<T>(op.data(0), axes,
                [&](std::span<const T> lane) { results.push_back(reduce(lane)); });
  return {Tensor::of(op.results[0].dtype, resultShape(op), results)};
}

Tensors evaluateReduce(const Op& op) {
  const std::string& kind = op.text("kind");
  const DType dtype = op.type(0).dtype;
  if (!isFloat(dtype) && staysInteger(kind)) {
    return reduceLanes<int64_t>(op, op.ints("axes"),
                                [&](auto lane) { return reduceIntegers(kind, lane, dtype); });
  }
  return reduceLanes<double>(op, op.ints("axes"),
                             [&](auto lane) { return reduceFloats(kind, lane); });
}

std::optional<Dims> trackReduce(const Op& op) {
  const std::optional<Dims>& contents = op.operands[0].contents;
  if (!contents || product(op.results[0].shape) != 1 || op.type(0).dtype == DType::Bool)
    return std::nullopt;
  if (op.text("kind") == "prod") return Dims{product(*contents)};
  if (op.text("kind") != "sum") return std::nullopt;
  return Dims{std::accumulate(contents->begin(), contents->end(), Dim(0))};
}

bool reducesNothing(const Op& op) {
  return op.type(0) == op.results[0] && product(permuted(op.shape(0), op.ints("axes"))) == 1 &&
         contains(Strings{"sum", "mean", "max", "min", "prod"}, op.text("kind"));
}

Types inferArgReduce(const Op& op) {
  const DType dtype = op.attribute("dtype").get<DType>();
  check(isInteger(dtype), "expected an integer type for the indices, found {}", dtype);
  return {{dtype, reducedShape(op, {op.axis()})}};
}

Tensors evaluateArgReduce(const Op& op) {
  const bool wantsMax = op.text("kind") == "max";
  const bool takesLast = op.flag("last");
  return computeAs(op.type(0).dtype, [&]<class T>(T) {
    return reduceLanes<T>(op, {op.axis()}, [&](std::span<const T> lane) {
      check(!lane.empty(), "expected an element along axis {}, found none", op.axis());
      int64_t best = 0;
      for (int64_t i = 1; i < std::ssize(lane); ++i) {
        const bool beats = wantsMax ? lane[i] > lane[best] : lane[i] < lane[best];
        if (beats || (takesLast && lane[i] == lane[best])) best = i;
      }
      return best;
    });
  });
}

Tensors evaluateSoftmax(const Op& op) {
  const bool logarithmic = op.flag("log");
  const auto soften = [&](std::span<double> lane) {
    const double top = largest(lane);
    for (double& x : lane) x -= top;
    const double logTotal = logSumExp(lane);
    for (double& x : lane) x = logarithmic ? x - logTotal : std::exp(x - logTotal);
  };
  return {changeLanes(op.data(0), op.ints("axes"), soften).cast(op.type(0).dtype)};
}

Tensors evaluateHardmax(const Op& op) {
  const auto harden = [](std::span<double> lane) {
    const auto best = std::ranges::max_element(lane);
    std::ranges::fill(lane, 0);
    if (best != lane.end()) *best = 1;
  };
  return {changeLanes(op.data(0), {op.axis()}, harden).cast(op.type(0).dtype)};
}

}  // namespace

void addReduceOps(OpDefs& ops) {
  ops.push_back({
      .name = "reduce",
      .summary = "Combines the elements along `axes`, which go unless `keep_dims` is set.",
      .operands = {{"x"}},
      .attributes = {{.name = "kind",
                      .kind = Kind::String,
                      .choices = {"sum", "mean", "max", "min", "prod", "l1", "l2", "sum_square",
                                  "log_sum", "log_sum_exp"}},
                     {"axes", Kind::AxisSet},
                     {"keep_dims", Kind::Bool, false}},
      .infer =
          [](const Op& op) {
            return Types{{op.type(0).dtype, reducedShape(op, op.ints("axes"))}};
          },
      .axes = [](const Op& op) { return reducingRule(op, op.ints("axes"), Role::Reduced); },
      .evaluate = evaluateReduce,
      .track = trackReduce,
      .isIdentity = reducesNothing,
      .traits = withTraits({.example = R"((f32[2, 3, 4]) {kind = "sum", axes = [1]})"}),
  });
  ops.push_back({
      .name = "arg_reduce",
      .summary = "The index of the first, or the `last`, extreme element along an axis.",
      .operands = {{"x"}},
      .attributes = {{.name = "kind", .kind = Kind::String, .choices = {"max", "min"}},
                     {"axis", Kind::Axis},
                     {"keep_dims", Kind::Bool, false},
                     {"last", Kind::Bool, false},
                     {"dtype", Kind::DType, DType::I64}},
      .infer = inferArgReduce,
      .axes = [](const Op& op) { return reducingRule(op, {op.axis()}, Role::Touched); },
      .evaluate = evaluateArgReduce,
      .traits = withTraits({.example = R"((f32[2, 3, 4]) {kind = "max", axis = 1})"}),
  });
  ops.push_back({
      .name = "softmax",
      .summary = "exp(x) over its sum along `axes`, or the `log` of that.",
      .operands = {{"x"}},
      .attributes = {{"axes", Kind::AxisSet}, {"log", Kind::Bool, false}},
      .infer = sameTypeAsOperand,
      .axes =
          [](const Op& op) {
            return withRole(AxisRule::carried(op.rank(0)), op.ints("axes"), Role::Reduced);
          },
      .evaluate = evaluateSoftmax,
      .traits = withTraits({.example = "(f32[2, 3, 4]) {axes = [1]}"}),
  });
  ops.push_back({
      .name = "hardmax",
      .summary = "1 at the first largest element along an axis, and 0 elsewhere.",
      .operands = {{"x"}},
      .attributes = {{"axis", Kind::Axis}},
      .infer = sameTypeAsOperand,
      .axes =
          [](const Op& op) {
            return withRole(AxisRule::carried(op.rank(0)), {op.axis()}, Role::Touched);
          },
      .evaluate = evaluateHardmax,
      .traits = withTraits({.example = "(f32[2, 3, 4]) {axis = 1}"}),
  });
}

}  // namespace reaxis
