// Pools with a sliding window, and LRN.
#include "core/ops/pool.h"

#include "core/ir/op_hooks.h"
#include "frontends/onnx/ops/spelling.h"
#include "frontends/onnx/ops/window.h"

namespace reaxis::onnx {
namespace {

/// A pool shows the rank of its operand by its window.
Attributes importWindowShape(NodeImport& in) {
  const std::optional<Ints> window = in.ints("kernel_shape");
  check(window.has_value(), "missing attribute 'kernel_shape'");
  declineUnless(!window->empty() && window->size() <= 3);
  in.assumeRank(0, static_cast<int>(window->size()) + 2);
  Attributes attributes = importWindow(in);
  attributes.set("window", *window);
  return attributes;
}

/// ONNX Runtime departs from the standard's extents where a window is wider than the input, and
/// where it pads a dilated window by itself.
bool runtimesAgree(const Op& op) {
  if (op.text("padding") != "explicit") return !op.attributes.has("dilations");
  return std::ranges::none_of(poolWindowAxes(op),
                              [](const WindowAxis& axis) { return provedAtMost(axis.output, 0); });
}

ValueIds importPool(NodeImport& in, const char* name, const Attributes& own) {
  Attributes attributes = importWindowShape(in);
  attributes.set("round_up", in.flag("ceil_mode", false));
  for (const auto& [key, value] : own) attributes.set(key, value);
  Op op{&opNamed(name), attributes, {{in.type(0)}}};
  canonicalize(op);
  declineUnless(runtimesAgree(op));
  return in.addAll(name, {in.input(0)}, attributes);
}

ValueIds importMaxPool(NodeImport& in) {
  const char* order = in.flag("storage_order", false) ? "column_major" : "row_major";
  return importPool(in, "max_pool", {{"indices", in.wants(1) ? order : "none"}});
}

Attributes exportWindowShape(const Op& op) {
  Attributes attributes = exportWindow(op);
  attributes.set("kernel_shape", op.ints("window"));
  return attributes;
}

/// The opsets that brought a pool its `ceil_mode` and its `dilations`.
struct Since {
  int roundUp, dilations;
};

Attributes exportPoolWindow(NodeExport& out, Since since) {
  Attributes attributes = exportWindowShape(out.op());
  if (out.op().attributes.has("dilations")) out.requireOpset(since.dilations);
  if (out.op().flag("round_up")) {
    out.requireOpset(since.roundUp);
    attributes.set("ceil_mode", 1);
  }
  return attributes;
}

ValueIds exportMaxPool(NodeExport& out) {
  Attributes attributes = exportPoolWindow(out, {10, 10});
  if (out.op().results.size() > 1) out.requireOpset(8);
  if (isInteger(out.op().type(0).dtype)) out.requireOpset(12);
  if (out.op().text("indices") == "column_major") attributes.set("storage_order", 1);
  return out.emitSpatial("MaxPool", out.operands(), attributes);
}

ValueIds exportAveragePool(NodeExport& out) {
  Attributes attributes = exportPoolWindow(out, {10, 19});
  if (out.op().flag("count_pads")) attributes.set("count_include_pad", 1);
  return out.emitSpatial("AveragePool", out.operands(), attributes);
}

ValueIds exportLpPool(NodeExport& out) {
  Attributes attributes = exportPoolWindow(out, {18, 18});
  attributes.set("p", out.op().integer("p"));
  return out.emitSpatial("LpPool", out.operands(), attributes);
}

ValueIds importMaxUnpool(NodeImport& in) {
  Attributes attributes = importWindowShape(in);
  in.assumeRank(1, in.rank(0));
  if (in.has(2)) {
    const std::optional<Dims> shape = in.known(2);
    declineUnless(shape && std::ssize(*shape) == in.rank(0) &&
                  std::equal(shape->begin(), shape->begin() + 2, in.shape(0).begin()));
    attributes.set("size", Dims(shape->begin() + 2, shape->end()));
  }
  return in.addAll("max_unpool", {in.input(0), in.input(1)}, attributes);
}

void maxUnpoolLimits(NodeLimits& limits) {
  const Attributes& attributes = limits.node().attributes;
  limits.require(!attributes.has("dilations") && !attributes.has("padding"), "window",
                 "ONNX's MaxUnpool has neither dilations nor automatic padding");
}

ValueIds exportMaxUnpool(NodeExport& out) {
  const Op& op = out.op();
  ValueIds operands = {out.operand(0), asInt64(out, 1)};
  if (op.attributes.has("size")) operands.push_back(out.list(asChannelsFirst(op).results[0].shape));
  return out.emitSpatial("MaxUnpool", operands, exportWindowShape(op));
}

ValueIds importLrn(NodeImport& in) {
  declineUnless(in.rank(0) >= 3 && in.rank(0) <= 5);
  return in.addAll("lrn", {in.input(0)},
                   {{"size", in.integer("size")},
                    {"alpha", in.real("alpha", 1e-4F)},
                    {"beta", in.real("beta", 0.75F)},
                    {"bias", in.real("bias", 1)}});
}

ValueIds exportLrn(NodeExport& out) {
  Attributes attributes = out.op().attributes;
  attributes.erase("layout");
  return out.emitSpatial("LRN", out.operands(), attributes);
}

}  // namespace

void addPoolMappings(Mappings& table) {
  table.imports["MaxPool"] = importMaxPool;
  table.exports["max_pool"] = {.write = exportMaxPool,
                               .runtimeKind = "MaxPool",
                               .kernel = "MaxPool",
                               .limits = windowLimits};
  table.imports["AveragePool"] = [](NodeImport& in) {
    return importPool(in, "average_pool", {{"count_pads", in.flag("count_include_pad", false)}});
  };
  table.exports["average_pool"] = {.write = exportAveragePool,
                                   .runtimeKind = "AveragePool",
                                   .kernel = "AveragePool",
                                   .limits = windowLimits};
  table.imports["LpPool"] = [](NodeImport& in) {
    return importPool(in, "lp_pool", {{"p", in.integer("p", 2)}});
  };
  table.exports["lp_pool"] = {.write = exportLpPool, .kernel = "LpPool", .limits = windowLimits};
  table.imports["MaxUnpool"] = importMaxUnpool;
  table.exports["max_unpool"] = {
      .write = exportMaxUnpool, .kernel = "MaxUnpool", .sinceOpset = 9, .limits = maxUnpoolLimits};
  table.exports["adaptive_average_pool"] = {
      .runtimeKind = "AveragePool", .limits = [](NodeLimits& limits) {
        limits.require(false, "op", "ONNX has no adaptive pool");
      }};
  table.imports["LRN"] = importLrn;
  table.exports["lrn"] = {.write = exportLrn, .kernel = "LRN"};
}

}  // namespace reaxis::onnx
