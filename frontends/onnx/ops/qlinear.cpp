// Ops on quantized values: the standard products, and what ONNX Runtime's quantizer writes in its
// own domain for the ops between them.
#include "core/layout/named_layout.h"
#include "core/ops/operands.h"
#include "core/ops/support.h"
#include "frontends/onnx/ops/spelling.h"
#include "frontends/onnx/ops/window.h"

namespace reaxis::onnx {
namespace {

constexpr int kSinceOpset = 10;

std::string contributed(std::string_view kind) { return fmt::format("com.microsoft:{}", kind); }

void addConv(Mappings& table, const char* kind, const char* op, int kernel) {
  table.imports[kind] = [op, kernel](NodeImport& in) {
    const Attributes attributes = importConvAttributes(in, kernel);
    return in.addAll(op, in.inputs(), attributes);
  };
  const auto write = [kind, kernel](NodeExport& out) {
    return out.emitSpatial(kind, out.operands(), exportConvAttributes(out.op(), kernel));
  };
  table.exports[op] = {
      .write = write, .kernel = kind, .sinceOpset = kSinceOpset, .limits = windowLimits};
}

int secondMatrix(bool requantizes) { return requantizes ? 3 : 1; }

bool isParameterOfA(int operand, bool requantizes) {
  return operand == 2 || (requantizes && operand == 1);
}

// A list of A's parameters has an entry per row.
ValueIds importMatmul(NodeImport& in) {
  const bool requantizes = in.kind() == "QLinearMatMul";
  declineUnless(in.rank(0) >= 2 && in.rank(secondMatrix(requantizes)) >= 2);
  ValueIds operands = in.inputs();
  for (int i = 1; i < in.inputCount(); ++i) {
    if (isParameterOfA(i, requantizes) && in.has(i) && in.rank(i) == 1 && in.shape(i)[0] != 1)
      operands[i] = in.reshape(operands[i], {in.shape(i)[0], 1});
  }
  return in.addAll(requantizes ? "qlinear_matmul" : "matmul_integer", operands);
}

Names gemmFlags() { return {{"transA", "transpose_a"}, {"transB", "transpose_b"}}; }

ValueIds importQGemm(NodeImport& in) {
  declineUnless(in.real("alpha", 1) == 1 && in.has(2) && in.has(5) && in.has(7) && in.has(8));
  in.assumeRank(0, 2);
  ValueIds operands = in.inputs();
  std::rotate(operands.begin() + 6, operands.begin() + 7, operands.end());
  return in.addAll("qlinear_matmul", operands, givenAttributes(in, gemmFlags()));
}

/// Whether all parameters are single, or lists along the columns.
bool hasPlainParameters(const Op& op) {
  const int b = secondMatrix(op.is("qlinear_matmul"));
  for (int i = 1; i < op.operandCount(); ++i) {
    if (i != b && op.has(i) && op.rank(i) > 0 && product(op.shape(i)) != op.shape(i).back())
      return false;
  }
  return true;
}

bool isGemm(const Op& op) {
  return op.is("qlinear_matmul") && op.rank(0) == 2 && op.rank(3) == 2 &&
         !op.flag("transpose_result") && (op.has(kIntegerBias) || !op.attributes.empty());
}

void qlinearMatmulLimits(NodeLimits& limits) {
  const Op& op = limits.op();
  if (isGemm(op)) return;
  limits.require(op.attributes.empty(), "flags", "ONNX's quantized matrix products have no flags");
  limits.require(!op.has(kIntegerBias), "bias", "ONNX's quantized matrix products have no bias");
  if (op.is("qlinear_matmul")) limits.requireKernel("QLinearMatMul");
}

ValueIds exportQLinearMatmul(NodeExport& out) {
  const Op& op = out.op();
  const bool requantizes = op.is("qlinear_matmul");
  ValueIds operands = out.operands();
  for (int i = 1; i < op.operandCount(); ++i) {
    if (i == secondMatrix(requantizes) || !op.has(i) || op.rank(i) < 2) continue;
    const Dim count = product(op.shape(i));
    if (count == op.shape(i).back() || (isParameterOfA(i, requantizes) && op.rank(i) == 2))
      operands[i] = reshapedAtSource(out, i, {count});
  }
  if (isGemm(op)) {
    operands.resize(kIntegerBias + 1, ValueId::None);
    std::rotate(operands.begin() + 6, operands.end() - 1, operands.end());
    return out.emit(contributed("QGemm"), operands, givenAttributes(op, gemmFlags()));
  }

  return out.emit(requantizes ? "QLinearMatMul" : "MatMulInteger", operands);
}

// A product keeps its flags, so it keeps its op type too.
std::optional<double> qlinearMatmulPenalty(const Op& proposed, const Op& current,
                                           const TargetFacts&) {
  const auto sameFlag = [&](const AttributeDef& def) {
    return proposed.flag(def.name) == current.flag(def.name);
  };
  const auto shapeOf = [](const Operand& operand) { return operand.type.shape; };
  const bool parametersFit =
      hasPlainParameters(proposed) ||
      std::ranges::equal(proposed.operands, current.operands, {}, shapeOf, shapeOf);
  const bool runs = std::ranges::all_of(proposed.def->attributes, sameFlag) && parametersFit &&
                    (!isGemm(current) || (proposed.rank(0) == 2 && proposed.rank(3) == 2));
  return runs ? std::optional(0.0) : std::nullopt;
}

/// The inputs of an op that takes `values` quantized values, with omitted zero points made
/// explicit.
ValueIds quantizedInputs(NodeImport& in, int values) {
  ValueIds operands = in.inputs();
  declineUnless(in.inputCount() <= 3 * values + 2);
  operands.resize(3 * values + 2, ValueId::None);
  for (int i = 2; i < std::ssize(operands); ++i) {
    const bool isZeroPoint = i % 3 == 2 || i + 1 == std::ssize(operands);
    if (isZeroPoint && !in.has(i))
      operands[i] = in.builder().constant(Tensor::scalar(in.dtype(0), 0));
  }
  return operands;
}

void addElementwise(Mappings& table, const char* kind, const char* op, int values,
                    const Names& attributes = {}) {
  table.imports[contributed(kind)] = [=](NodeImport& in) {
    return in.addAll(op, quantizedInputs(in, values), givenAttributes(in, attributes));
  };
  table.exports[op].limits = [=](NodeLimits& limits) {
    limits.require(std::ssize(limits.node().operands) == 3 * values + 2, "operands",
                   "{} takes {} values", kind, values);
  };
  table.exports[op].write = [=](NodeExport& out) {
    return out.emit(contributed(kind), out.operands(), givenAttributes(out.op(), attributes));
  };
}

ValueIds importQLinearConcat(NodeImport& in) {
  declineUnless(in.inputCount() > 2);
  ValueIds operands = in.inputs();
  std::rotate(operands.begin(), operands.begin() + 2, operands.end());
  return in.addAll("qlinear_concat", operands, {{"axis", in.integer("axis")}});
}

ValueIds exportConcat(NodeExport& out) {
  ValueIds operands = out.operands();
  std::rotate(operands.begin(), operands.end() - 2, operands.end());
  return out.emit(contributed("QLinearConcat"), operands, {{"axis", out.op().axis()}});
}

std::string channelsLastName(int rank) { return PortLayouts::channelsLast(rank).operands.at(0); }

Names poolAttributes() {
  return {
      {"kernel_shape", "window"}, {"ceil_mode", "round_up"}, {"count_include_pad", "count_pads"}};
}

ValueIds importQLinearPool(NodeImport& in) {
  declineUnless(in.rank(0) >= 3 && in.rank(0) <= 5);
  Attributes attributes = importWindow(in);
  for (const auto& [name, value] : givenAttributes(in, poolAttributes()))
    attributes.set(name, value);
  if (in.flag("channels_last", false)) attributes.set("layout", channelsLastName(in.rank(0)));
  return in.addAll("qlinear_average_pool", quantizedInputs(in, 1), attributes);
}

bool isChannelsLast(const NamedLayout& layout) {
  return layout.name() == channelsLastName(layout.spatialRank() + 2);
}

void poolLimits(NodeLimits& limits) {
  const Op& op = limits.op();
  const NamedLayout layout(op.text("layout"), "NC");
  limits.require(
      (isChannelsLast(layout) || layout.isChannelsFirst()) && !op.attributes.has("dilations"),
      "window", "QLinearAveragePool is channels first or last, and has no dilations");
  windowLimits(limits);
}

ValueIds exportPool(NodeExport& out) {
  const Op& op = out.op();
  Attributes attributes = exportWindow(op);
  for (const auto& [name, value] : givenAttributes(op, poolAttributes()))
    attributes.set(name, value);
  if (isChannelsLast(NamedLayout(op.text("layout"), "NC"))) attributes.set("channels_last", 1);
  return out.emit(contributed("QLinearAveragePool"), out.operands(), attributes);
}

ValueIds importQLinearGlobalPool(NodeImport& in) {
  declineUnless(in.rank(0) >= 3);
  return in.addAll("qlinear_reduce", quantizedInputs(in, 1),
                   {{"kind", "mean"},
                    {"axes", spatialAxes(in.rank(0), in.flag("channels_last", false))},
                    {"keep_dims", true}});
}

bool isGlobalPool(const Op& op) {
  const Ints axes = op.ints("axes");
  return op.text("kind") == "mean" && op.flag("keep_dims") && op.rank(0) >= 3 &&
         (axes == spatialAxes(op.rank(0), false) || axes == spatialAxes(op.rank(0), true));
}

void globalPoolLimits(NodeLimits& limits) {
  limits.require(isGlobalPool(limits.op()), "axes",
                 "ONNX reduces quantized values only by a global average pool");
}

ValueIds exportGlobalPool(NodeExport& out) {
  return out.emit(contributed("QLinearGlobalAveragePool"), out.operands(),
                  {{"channels_last", out.op().ints("axes")[0] == 1}});
}

constexpr int kSingleAxisOpset = 13;

ValueIds importQLinearSoftmax(NodeImport& in) {
  const int axis = normalizedAxis(in.integer("axis", -1), in.rank(0));
  declineUnless(in.integer("opset") >= kSingleAxisOpset || axis == in.rank(0) - 1);
  return in.addAll("qlinear_softmax", quantizedInputs(in, 1), {{"axes", Ints{axis}}});
}

void qlinearSoftmaxLimits(NodeLimits& limits) {
  limits.require(limits.op().ints("axes").size() == 1 && !limits.op().flag("log"), "axes",
                 "QLinearSoftmax is a plain one along one axis");
}

ValueIds exportQLinearSoftmax(NodeExport& out) {
  const Ints axes = out.op().ints("axes");
  return out.emit(contributed("QLinearSoftmax"), out.operands(),
                  {{"axis", axes[0]}, {"opset", kSingleAxisOpset}});
}

// Off the last axis the runtime transposes there and back.
std::optional<double> qlinearSoftmaxPenalty(const Op& proposed, const Op&, const TargetFacts&) {
  const Ints axes = proposed.ints("axes");
  if (axes.size() != 1) return std::nullopt;
  return axes[0] == proposed.rank(0) - 1 ? 0 : 2;
}

}  // namespace

void addQLinearMappings(Mappings& table) {
  addConv(table, "ConvInteger", "conv_integer", 1);
  addConv(table, "QLinearConv", "qlinear_conv", 3);
  table.imports["MatMulInteger"] = table.imports["QLinearMatMul"] = importMatmul;
  table.imports[contributed("QGemm")] = importQGemm;
  table.exports["matmul_integer"] =
      table.exports["qlinear_matmul"] = {.write = exportQLinearMatmul,
                                         .penalty = qlinearMatmulPenalty,
                                         .sinceOpset = kSinceOpset,
                                         .limits = qlinearMatmulLimits};

  addElementwise(table, "QLinearAdd", "qlinear_add", 2);
  addElementwise(table, "QLinearMul", "qlinear_mul", 2);
  addElementwise(table, "QLinearSigmoid", "qlinear_sigmoid", 1);
  addElementwise(table, "QLinearLeakyRelu", "qlinear_leaky_relu", 1, {{"alpha", "alpha"}});
  table.imports[contributed("QLinearConcat")] = importQLinearConcat;
  table.exports["qlinear_concat"] = {exportConcat};
  table.imports[contributed("QLinearAveragePool")] = importQLinearPool;
  table.exports["qlinear_average_pool"] = {
      .write = exportPool, .limits = poolLimits, .takesBlocks = false};
  table.imports[contributed("QLinearGlobalAveragePool")] = importQLinearGlobalPool;
  table.exports["qlinear_reduce"] = {
      exportGlobalPool, [](const Op& proposed, const Op&, const TargetFacts&) {
        return isGlobalPool(proposed) ? std::optional(0.0) : std::nullopt;
      }};
  table.exports["qlinear_reduce"].limits = globalPoolLimits;
  table.imports[contributed("QLinearSoftmax")] = importQLinearSoftmax;
  table.exports["qlinear_softmax"] = {.write = exportQLinearSoftmax,
                                      .penalty = qlinearSoftmaxPenalty,
                                      .limits = qlinearSoftmaxLimits};
}

}  // namespace reaxis::onnx
