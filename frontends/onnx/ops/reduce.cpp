// Reductions, global pools, and softmax with its relatives.
#include "core/support/check.h"
#include "core/support/permutation.h"
#include "frontends/onnx/ops/axis_runs.h"
#include "frontends/onnx/ops/spelling.h"

namespace reaxis::onnx {
namespace {

/// ONNX's name for each kind of reduce.
const std::map<std::string, std::string>& reduceKinds() {
  static const std::map<std::string, std::string> kKinds = {
      {"sum", "ReduceSum"},        {"mean", "ReduceMean"},
      {"max", "ReduceMax"},        {"min", "ReduceMin"},
      {"prod", "ReduceProd"},      {"l1", "ReduceL1"},
      {"l2", "ReduceL2"},          {"sum_square", "ReduceSumSquare"},
      {"log_sum", "ReduceLogSum"}, {"log_sum_exp", "ReduceLogSumExp"}};
  return kKinds;
}

ValueIds importReduce(NodeImport& in, const std::string& kind) {
  Ints axes = in.listFrom("axes", 1).value_or(Ints{});
  const bool emptyMeansNone = in.flag("noop_with_empty_axes", false);
  if (axes.empty() && !emptyMeansNone) axes = countUp(0, in.rank(0));
  // An axis may be listed twice.
  for (int64_t& axis : axes) axis = normalizedAxis(axis, in.rank(0));
  std::ranges::sort(axes);
  axes.erase(std::unique(axes.begin(), axes.end()), axes.end());
  return in.addAll("reduce", {in.input(0)},
                   {{"kind", kind}, {"axes", axes}, {"keep_dims", in.flag("keepdims", true)}});
}

ValueIds importGlobalPool(NodeImport& in, const std::string& kind, bool channelsLast = false) {
  declineUnless(in.rank(0) >= 3);
  return in.addAll(
      "reduce", {in.input(0)},
      {{"kind", kind}, {"axes", spatialAxes(in.rank(0), channelsLast)}, {"keep_dims", true}});
}

ValueIds importGlobalLpPool(NodeImport& in) {
  const int64_t p = in.integer("p", 2);
  declineUnless(p == 1 || p == 2);
  return importGlobalPool(in, p == 1 ? "l1" : "l2");
}

std::string globalPoolOf(const std::string& kind) {
  if (kind == "mean") return "GlobalAveragePool";
  if (kind == "max") return "GlobalMaxPool";
  return kind == "l1" || kind == "l2" ? "GlobalLpPool" : "";
}

/// Runtimes fuse a pool with the dequantize before it and the quantize after it, but not a mean.
bool isQuantizedChannelsLastPool(NodeExport& out) {
  const Op& op = out.op();
  const Node* source = out.builder().graph().producer(out.operand(0), "opaque");
  return source != nullptr && source->origin.kind == "DequantizeLinear" &&
         out.callsLayoutFunctions() && op.text("kind") == "mean" && op.flag("keep_dims") &&
         op.rank(0) >= 3 && op.rank(0) <= 5 && op.ints("axes") == spatialAxes(op.rank(0), true);
}

ValueIds exportReduce(NodeExport& out) {
  if (isQuantizedChannelsLastPool(out)) {
    return out.emitSpatial("GlobalAveragePool", out.operands(), {},
                           PortLayouts::channelsLast(out.op().rank(0)));
  }
  const Op& op = out.op();
  const std::string& kind = op.text("kind");
  Ints axes = op.ints("axes");
  bool keepDims = op.flag("keep_dims");
  ValueId x = out.operand(0);
  if (axes.empty()) {
    // Older opsets take no axes to mean all, so this reduces a new unit axis.
    Dims shape = op.shape(0);
    shape.emplace_back(1);
    x = out.builder().reshape(x, shape);
    axes = {op.rank(0)};
    keepDims = false;
  }
  Attributes attributes;
  const std::string pool = globalPoolOf(kind);
  if (!pool.empty() && out.sourceKind() == pool && keepDims && axes == countUp(2, op.rank(0))) {
    if (kind == "l1") attributes.set("p", 1);
    return out.emit(pool, {x}, attributes);
  }
  const bool axesAreInput = out.opset() >= (kind == "sum" ? 13 : 18);
  if (!axesAreInput) attributes.set("axes", axes);
  attributes.set("keepdims", keepDims);
  return out.emit(reduceKinds().at(kind),
                  axesAreInput ? ValueIds{x, out.list(toDims(axes))} : ValueIds{x}, attributes);
}

void reduceLimits(NodeLimits& limits) {
  if (!limits.fromOnnx()) limits.requireKernel(reduceKinds().at(limits.op().text("kind")));
}

ValueIds importArgReduce(NodeImport& in) {
  return in.addAll("arg_reduce", {in.input(0)},
                   {{"kind", in.kind() == "ArgMax" ? "max" : "min"},
                    {"axis", in.integer("axis", 0)},
                    {"keep_dims", in.flag("keepdims", true)},
                    {"last", in.flag("select_last_index", false)}});
}

ValueIds exportArgReduce(NodeExport& out) {
  const Op& op = out.op();
  Attributes attributes = {{"axis", op.axis()}, {"keepdims", op.flag("keep_dims")}};
  if (op.flag("last")) {
    out.requireOpset(12);
    attributes.set("select_last_index", 1);
  }
  const Type& result = op.results[0];
  ValueIds indices = out.emit(op.text("kind") == "max" ? "ArgMax" : "ArgMin", out.operands(),
                              attributes, {{DType::I64, result.shape}});
  if (result.dtype == DType::I64) return indices;
  return {out.add("cast", indices, {{"to", result.dtype}})};
}

/// Before this opset, softmax and its relatives work on all axes from `axis` on as one.
constexpr int kSoftmaxHasOneAxis = 13;

Ints importedSoftmaxAxes(NodeImport& in) {
  const bool oneAxis = in.opset() >= kSoftmaxHasOneAxis;
  const int axis = normalizedAxis(in.integer("axis", oneAxis ? -1 : 1), in.rank(0));
  return countUp(axis, oneAxis ? axis + 1 : in.rank(0));
}

ValueIds importSoftmax(NodeImport& in) {
  return in.addAll("softmax", {in.input(0)},
                   {{"axes", importedSoftmaxAxes(in)}, {"log", in.kind() == "LogSoftmax"}});
}

ValueIds importHardmax(NodeImport& in) {
  const Ints axes = importedSoftmaxAxes(in);
  const Dims shape = in.shape(0);
  Dims merged = shape;
  merged[axes.back()] = product(permuted(shape, axes));
  merged.erase(merged.begin() + axes.front(), merged.begin() + axes.back());
  const ValueId y = in.add("hardmax", {in.reshape(in.input(0), merged)}, {{"axis", axes.front()}});
  return {in.reshape(y, shape)};
}

Ints softmaxAxes(const Op& op) { return op.is("hardmax") ? Ints{op.axis()} : op.ints("axes"); }

enum class Position : uint8_t { Trailing, Together, Apart };

Position positionOfAxes(const Op& op) {
  if (matchRuns(op, softmaxAxes(op), {{}, {true}})) return Position::Trailing;
  return matchRuns(op, softmaxAxes(op), {{}, {true}, {}}) ? Position::Together : Position::Apart;
}

void softmaxLimits(NodeLimits& limits) {
  const Position farthest =
      limits.opset() < kSoftmaxHasOneAxis ? Position::Trailing : Position::Together;
  limits.require(positionOfAxes(limits.op()) <= farthest, "axes",
                 "expected axes that opset {} can take as one", limits.opset());
  limits.requireKernel(limits.node().is("hardmax") ? "Hardmax" : "Softmax");
}

ValueIds exportSoftmax(NodeExport& out) {
  const Op& op = out.op();
  const char* kind = op.is("hardmax") ? "Hardmax" : (op.flag("log") ? "LogSoftmax" : "Softmax");
  const Ints axes = softmaxAxes(op);
  const bool flattens = out.opset() < kSoftmaxHasOneAxis;
  if (flattens && !axes.empty() && axes == countUp(axes[0], op.rank(0)))
    return out.emit(kind, out.operands(), {{"axis", axes[0]}});
  return emitAlongAxes(out, kind, axes, {}, flattens);
}

// Runtimes transpose around a softmax that is not innermost.
std::optional<double> softmaxPenalty(const Op& proposed, const Op& current,
                                     const TargetFacts& target) {
  const Position position = positionOfAxes(proposed);
  if (position > positionOfAxes(current)) {
    // ONNX Runtime then transposes there and back itself. Over the channels of a channels-first
    // model that is still the natural spelling, so it just beats doing the same in the open.
    constexpr double kAlmostTwoTransposes = 1.99;
    const bool overChannels = target.dataLayout == "NCHW" && target.opset >= kSoftmaxHasOneAxis &&
                              softmaxAxes(proposed) == Ints{1} &&
                              proposed.rank(0) == current.rank(0);
    return overChannels ? std::optional(kAlmostTwoTransposes) : std::nullopt;
  }
  const bool oneOp = position == Position::Trailing ||
                     (position == Position::Together && target.opset >= kSoftmaxHasOneAxis);
  return oneOp ? 0 : 2;
}

}  // namespace

void addReduceMappings(Mappings& table) {
  for (const auto& entry : reduceKinds())
    table.imports[entry.second] = [&entry](NodeImport& in) {
      return importReduce(in, entry.first);
    };
  for (const char* kind : {"mean", "max"})
    table.imports[globalPoolOf(kind)] = [kind](NodeImport& in) {
      return importGlobalPool(in, kind);
    };
  table.channelsLastImports["GlobalAveragePool"] = [](NodeImport& in) {
    return importGlobalPool(in, "mean", true);
  };
  table.imports["GlobalLpPool"] = importGlobalLpPool;
  table.exports["reduce"] = {.write = exportReduce, .limits = reduceLimits};
  table.imports["ArgMax"] = table.imports["ArgMin"] = importArgReduce;
  table.exports["arg_reduce"] = {.write = exportArgReduce, .kernel = "ArgMax"};
  table.imports["Softmax"] = table.imports["LogSoftmax"] = importSoftmax;
  table.imports["Hardmax"] = importHardmax;
  table.exports["softmax"] = table.exports["hardmax"] = {
      .write = exportSoftmax, .penalty = softmaxPenalty, .limits = softmaxLimits};
}

}  // namespace reaxis::onnx
