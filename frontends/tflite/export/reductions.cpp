// Operators that combine the elements along some axes.
#include "frontends/tflite/export/mapping.h"
#include "frontends/tflite/flatbuffer.h"

namespace reaxis::tflite {
namespace {

TensorId reducedAtOnce(Emitter& out, const std::string& code, TensorId x, const Ints& axes) {
  Type result = out.type(x);
  for (int64_t axis : axes) result.shape[axis] = 1;
  return out.emit(code, {x, out.ints(axes)}, result, {"ReducerOptions", {{"keep_dims", true}}});
}

/// Of floats, and with the axes kept.
TensorId reduced(Emitter& out, const std::string& code, TensorId x, const Ints& axes) {
  Type result = out.type(x);
  if (result.rank() > kMaxXnnpackRank) {
    for (int64_t axis : axes) {
      x = reducedAtOnce(out, code, out.reshape(x, around(result.shape, axis)), {1});
      result.shape[axis] = 1;
    }
    return out.reshape(x, result.shape);
  }
  return reducedAtOnce(out, code, x, axes);
}

TensorIds writeReduce(Emitter& out, const Op& op, const TensorIds& in) {
  const auto code = kReductionCodes.find(op.text("kind"));
  check(code != kReductionCodes.end(), "TFLite has no reduction '{}' of {}", op.text("kind"),
        op.type(0));
  if (op.ints("axes").empty()) return in;
  if (op.rank(0) > kMaxXnnpackRank && isFloat(op.type(0).dtype))
    return {out.reshape(reduced(out, code->second, in[0], op.ints("axes")), op.results[0].shape)};
  return {out.emit(code->second, {in[0], out.ints(op.ints("axes"))}, op.results[0],
                   {"ReducerOptions", {{"keep_dims", op.flag("keep_dims")}}})};
}

TensorIds writeArgReduce(Emitter& out, const Op& op, const TensorIds& in) {
  check(!op.flag("last"), "TFLite finds only the first extreme element");
  const bool wantsMax = op.text("kind") == "max";
  const DType wanted = op.results[0].dtype;
  Type found = {wanted == DType::I64 ? DType::I64 : DType::I32, op.shape(0)};
  found.shape.erase(found.shape.begin() + op.axis());
  const TensorId indices =
      out.emit(wantsMax ? "ARG_MAX" : "ARG_MIN", {in[0], out.scalar(DType::I32, op.axis())}, found,
               {wantsMax ? "ArgMaxOptions" : "ArgMinOptions",
                {{"output_type", tensorTypeName(found.dtype)}}});
  return {out.reshape(out.cast(indices, wanted), op.results[0].shape)};
}

Ints workingAxes(const Op& op) { return op.is("softmax") ? op.ints("axes") : Ints{op.axis()}; }

/// The first of the op's axes, if they lie at the end of memory.
std::optional<int64_t> startOfTrailingAxes(const Op& op) {
  const Ints axes = workingAxes(op);
  const int64_t first = axes.empty() ? op.rank(0) : axes[0];
  for (int64_t axis = first; axis < op.rank(0); ++axis) {
    if (!contains(axes, axis) && (op.is("top_k") || op.shape(0)[axis] != 1)) return std::nullopt;
  }
  return first;
}

std::optional<double> onlyOnTrailingAxes(const Op& op) {
  return startOfTrailingAxes(op) ? std::optional(0.0) : std::nullopt;
}

int64_t checkedStart(const Op& op) {
  const std::optional<int64_t> first = startOfTrailingAxes(op);
  check(first.has_value(), "expected the last axis of {}, found {}", op.type(0), workingAxes(op));
  return *first;
}

TensorIds writeSoftmax(Emitter& out, const Op& op, const TensorIds& in) {
  const int64_t first = checkedStart(op);
  Dims rows(op.shape(0).begin(), op.shape(0).begin() + first);
  if (first >= kMaxXnnpackRank) rows = {product(rows)};
  rows.push_back(extentOf(op.shape(0), first, op.rank(0)));
  const TensorId x = out.reshape(in[0], rows);
  const TensorId y = op.flag("log") ? out.unary("LOG_SOFTMAX", x)
                                    : out.unary("SOFTMAX", x, {"SoftmaxOptions", {{"beta", 1.0}}});
  return {out.reshape(y, op.shape(0))};
}

TensorIds writeTopK(Emitter& out, const Op& op, const TensorIds& in) {
  checkedStart(op);
  const DType dtype = op.type(0).dtype;
  // For integers, -1 - x reverses the order without overflow.
  const auto ordered = [&](TensorId x) {
    if (op.flag("largest")) return x;
    return isFloat(dtype) ? out.unary("NEG", x) : out.binary("SUB", out.scalar(dtype, -1), x);
  };
  const TensorIds found =
      out.emitMany("TOPK_V2", {ordered(in[0]), out.reshape(out.cast(in[1], DType::I32), {})},
                   {op.results[0], {DType::I32, op.results[0].shape}});
  return {ordered(found[0]), out.cast(found[1], op.results[1].dtype)};
}

TensorIds writeCumulative(Emitter& out, const Op& op, const TensorIds& in) {
  check(op.text("kind") == "sum", "TFLite has no running product");
  const TensorId axis =
      op.has(1) ? out.reshape(out.cast(in[1], DType::I32), {}) : out.scalar(DType::I32, op.axis());
  return {out.emit(
      "CUMSUM", {in[0], axis}, op.results[0],
      {"CumsumOptions", {{"exclusive", op.flag("exclusive")}, {"reverse", op.flag("reverse")}}})};
}

// In a group norm with channels last, the few channels of a group are innermost, and kernels crawl
// over such short runs. So each channel is averaged first, and each gets a copy of the result.
TensorId meanOfLanes(Emitter& out, TensorId x, Ints axes) {
  const int last = out.type(x).rank() - 1;
  const bool isInterleaved = axes.size() > 1 && axes.back() == last && !contains(axes, last - 1) &&
                             out.shape(x)[last].isStatic();
  if (!isInterleaved) return reduced(out, "MEAN", x, axes);
  axes.pop_back();
  const TensorId mean = reduced(out, "MEAN", reduced(out, "MEAN", x, axes), {last});
  return out.binary("ADD", mean,
                    out.constant(Tensor::zeros(DType::F32, {out.shape(x)[last].value()})));
}

/// What to multiply by for the `standard` and `rms` kinds, or to divide by for the others.
TensorId normalizer(Emitter& out, const Op& op, TensorId x) {
  const std::string& kind = op.text("kind");
  const Ints axes = op.ints("axes");
  if (kind == "standard" || kind == "rms") {
    const TensorId variance = meanOfLanes(out, out.unary("SQUARE", x), axes);
    const TensorId epsilon = out.scalar(DType::F32, op.real("epsilon"));
    return out.unary("RSQRT", out.binary("ADD", variance, epsilon));
  }
  const TensorId total = reduced(out, "SUM", out.unary(kind == "l1" ? "ABS" : "SQUARE", x), axes);
  // A lane of zeros stays zero.
  const double least = std::max<double>(op.real("epsilon"), std::numeric_limits<float>::min());
  return out.binary("MAXIMUM", kind == "l1" ? total : out.unary("SQRT", total),
                    out.scalar(DType::F32, least));
}

// It stays one op until now, so that all its parts get one layout.
TensorIds writeNormalize(Emitter& out, const Op& op, const TensorIds& in) {
  const std::string& kind = op.text("kind");
  TensorId x = in[0];
  if (kind == "standard") x = out.binary("SUB", x, meanOfLanes(out, x, op.ints("axes")));
  TensorId factor = normalizer(out, op, x);
  const bool divides = kind.starts_with('l');
  // A scale that is the same along a lane joins the factor, which saves a pass over x.
  const bool scalesFactor =
      op.has(1) && !divides && broadcastShapes(out.shape(factor), op.shape(1)) != op.shape(0);
  if (scalesFactor) factor = out.binary("MUL", factor, out.cast(in[1], DType::F32));
  x = out.binary(divides ? "DIV" : "MUL", x, factor);
  if (op.has(1) && !scalesFactor) x = out.binary("MUL", x, out.cast(in[1], DType::F32));
  return {op.has(2) ? out.binary("ADD", x, out.cast(in[2], DType::F32)) : x};
}

}  // namespace

void addReductionMappings(Mappings& mappings) {
  mappings.insert({
      {"reduce", {writeReduce, kNumbers, kMaxXnnpackRank}},
      {"arg_reduce", {writeArgReduce, kNarrowNumbers}},
      {"softmax", {writeSoftmax, kFloat, kMaxXnnpackRank, onlyOnTrailingAxes}},
      {"top_k", {writeTopK, kNumbers, 5, onlyOnTrailingAxes}},
      {"cumulative", {writeCumulative, kNumbers}},
      {"normalize", {writeNormalize, kFloat, kMaxXnnpackRank}},
  });
}

}  // namespace reaxis::tflite
