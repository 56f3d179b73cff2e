// Operators that combine the elements along some axes.
#include "frontends/tflite/export/mapping.h"
#include "frontends/tflite/flatbuffer.h"

namespace reaxis::tflite {
namespace {

std::string reduceCode(const Op& op) {
  const auto code = kReductionCodes.find(op.text("kind"));
  return code == kReductionCodes.end() ? "SUM" : code->second;
}

void limitReduce(const Op& op, Limits& limits) {
  limits.require(kReductionCodes.contains(op.text("kind")), "kind",
                 "TFLite has no reduction '{}' of {}", op.text("kind"), op.type(0));
}

TensorIds writeReduce(Emitter& out, const Op& op, const TensorIds& in) {
  if (op.ints("axes").empty()) return in;
  return {out.emit(reduceCode(op), {in[0], out.ints(op.ints("axes"))}, op.results[0],
                   {"ReducerOptions", {{"keep_dims", op.flag("keep_dims")}}})};
}

std::string argReduceCode(const Op& op) { return op.text("kind") == "max" ? "ARG_MAX" : "ARG_MIN"; }

void limitArgReduce(const Op& op, Limits& limits) {
  limits.require(!op.flag("last"), "last", "TFLite finds only the first extreme element");
}

TensorIds writeArgReduce(Emitter& out, const Op& op, const TensorIds& in) {
  const bool wantsMax = op.text("kind") == "max";
  const DType wanted = op.results[0].dtype;
  Type found = {wanted == DType::I64 ? DType::I64 : DType::I32, op.shape(0)};
  found.shape.erase(found.shape.begin() + op.axis());
  const TensorId indices =
      out.emit(argReduceCode(op), {in[0], out.scalar(DType::I32, op.axis())}, found,
               {wantsMax ? "ArgMaxOptions" : "ArgMinOptions",
                {{"output_type", tensorTypeName(found.dtype)}}});
  return {out.reshape(out.cast(indices, wanted), op.results[0].shape)};
}

/// Axes of extent 1 may follow, since a reshape drops them.
std::optional<double> softmaxPenalty(const Op& op) {
  const Ints axes = op.ints("axes");
  for (int64_t axis = axes.empty() ? op.rank(0) : axes[0]; axis < op.rank(0); ++axis) {
    if (!contains(axes, axis) && op.shape(0)[axis] != 1) return std::nullopt;
  }
  return 0;
}

void limitSoftmax(const Op& op, Limits& limits) {
  const Ints axes = op.ints("axes");
  limits.require(axes == countUp(op.rank(0) - std::ssize(axes), op.rank(0)), "axes",
                 "expected the last axis of {}, found {}", op.type(0), axes);
}

std::string softmaxCode(const Op& op) { return op.flag("log") ? "LOG_SOFTMAX" : "SOFTMAX"; }

TensorIds writeSoftmax(Emitter& out, const Op& op, const TensorIds& in) {
  const int64_t first = op.rank(0) - std::ssize(op.ints("axes"));
  Dims rows(op.shape(0).begin(), op.shape(0).begin() + first);
  rows.push_back(extentOf(op.shape(0), first, op.rank(0)));
  const Options options = op.flag("log") ? Options{} : Options{"SoftmaxOptions", {{"beta", 1.0}}};
  return {out.reshape(out.unary(softmaxCode(op), out.reshape(in[0], rows), options), op.shape(0))};
}

std::optional<double> topKPenalty(const Op& op) {
  return op.axis() == op.rank(0) - 1 ? std::optional(0.0) : std::nullopt;
}

void limitTopK(const Op& op, Limits& limits) {
  limits.require(topKPenalty(op).has_value(), "axes", "expected the last axis of {}, found {}",
                 op.type(0), op.axis());
  limits.require(op.flag("largest"), "largest", "TOPK_V2 finds only the largest elements");
}

TensorIds writeTopK(Emitter& out, const Op& op, const TensorIds& in) {
  const TensorIds found =
      out.emitMany("TOPK_V2", {in[0], out.reshape(out.cast(in[1], DType::I32), {})},
                   {op.results[0], {DType::I32, op.results[0].shape}});
  return {found[0], out.cast(found[1], op.results[1].dtype)};
}

void limitCumulative(const Op& op, Limits& limits) {
  limits.require(op.text("kind") == "sum", "kind", "TFLite has no running product");
}

TensorIds writeCumulative(Emitter& out, const Op& op, const TensorIds& in) {
  const TensorId axis =
      op.has(1) ? out.reshape(out.cast(in[1], DType::I32), {}) : out.scalar(DType::I32, op.axis());
  return {out.emit(
      "CUMSUM", {in[0], axis}, op.results[0],
      {"CumsumOptions", {{"exclusive", op.flag("exclusive")}, {"reverse", op.flag("reverse")}}})};
}

// Its steps broadcast, which old runtimes do only up to a rank, so its axes are merged first.
void limitNormalize(const Op& op, Limits& limits) {
  limits.require(false, "op", "TFLite has no built-in operator that can stand for it");
  limits.prefer(op.rank(0) <= rowOf("MUL").broadcastRank, "rank");
  // MEAN crawls where few of the elements that it combines are next to each other.
  limits.prefer(op.ints("axes").size() == 1, "axes");
}

}  // namespace

void addReductionMappings(Mappings& mappings) {
  mappings.insert({
      {"reduce", {reduceCode, writeReduce, limitReduce}},
      {"arg_reduce", {argReduceCode, writeArgReduce, limitArgReduce}},
      {"softmax", {softmaxCode, writeSoftmax, limitSoftmax, softmaxPenalty}},
      {"top_k", {codeIs("TOPK_V2"), writeTopK, limitTopK, topKPenalty}},
      {"cumulative", {codeIs("CUMSUM"), writeCumulative, limitCumulative}},
      // Until layouts are chosen it has the types and the rank of one of its steps.
      {"normalize", {.code = codeIs("RSQRT"), .limits = limitNormalize}},
  });
}

}  // namespace reaxis::tflite
