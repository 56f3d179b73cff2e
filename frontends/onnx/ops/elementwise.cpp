// Element-wise ops, most of which differ from the IR's only in their names.
#include <algorithm>

#include "core/support/check.h"
#include "frontends/onnx/ops/spelling.h"

namespace reaxis::onnx {
namespace {

struct Twin {
  const char* kind;
  const char* op;
  int sinceOpset = 1;
  Names attributes;
};

std::vector<Twin> twins() {
  const std::pair alpha{"alpha", "alpha"};
  return {
      {"Abs", "abs"},
      {"Neg", "neg"},
      {"Sign", "sign", 9},
      {"Reciprocal", "reciprocal"},
      {"Ceil", "ceil"},
      {"Floor", "floor"},
      {"Round", "round", 11},
      {"Sqrt", "sqrt"},
      {"Exp", "exp"},
      {"Log", "log"},
      {"Erf", "erf", 9},
      {"Sin", "sin", 7},
      {"Cos", "cos", 7},
      {"Tan", "tan", 7},
      {"Asin", "asin", 7},
      {"Acos", "acos", 7},
      {"Atan", "atan", 7},
      {"Sinh", "sinh", 9},
      {"Cosh", "cosh", 9},
      {"Tanh", "tanh"},
      {"Asinh", "asinh", 9},
      {"Acosh", "acosh", 9},
      {"Atanh", "atanh", 9},
      {"Not", "not"},
      {"BitwiseNot", "bit_not", 18},
      {"IsNaN", "is_nan", 9},
      {"IsInf", "is_inf", 10, {{"detect_negative", "negative"}, {"detect_positive", "positive"}}},
      {"Relu", "relu"},
      {"Sigmoid", "sigmoid"},
      {"Softplus", "softplus"},
      {"Softsign", "softsign"},
      {"Mish", "mish", 18},
      {"HardSwish", "hard_swish", 14},
      {"Swish", "swish", 24, {alpha}},
      {"LeakyRelu", "leaky_relu", 1, {alpha}},
      {"ThresholdedRelu", "thresholded_relu", 10, {alpha}},
      {"Elu", "elu", 1, {alpha}},
      {"Celu", "celu", 12, {alpha}},
      {"Selu", "selu", 6, {alpha, {"gamma", "gamma"}}},
      {"HardSigmoid", "hard_sigmoid", 1, {alpha, {"beta", "beta"}}},
      {"Shrink", "shrink", 9, {{"bias", "bias"}, {"lambd", "lambda"}}},
      {"Sub", "sub"},
      {"Mul", "mul"},
      {"Div", "div"},
      {"Pow", "pow"},
      {"Min", "min"},
      {"Max", "max"},
      {"Mean", "mean"},
      {"PRelu", "prelu"},
      {"Equal", "equal"},
      {"Less", "less"},
      {"LessOrEqual", "less_equal", 12},
      {"Greater", "greater"},
      {"GreaterOrEqual", "greater_equal", 12},
      {"Where", "where", 9},
  };
}

void addTwin(Mappings& table, const Twin& twin) {
  table.imports[twin.kind] = [twin](NodeImport& in) {
    declineUnless(in.opset() >= twin.sinceOpset);
    return in.addAll(twin.op, in.inputs(), givenAttributes(in, twin.attributes));
  };
  table.exports[twin.op] = exportAs(twin.kind, twin.sinceOpset, twin.attributes);
}

ValueIds exportAdd(NodeExport& out) {
  const bool wasSum = out.sourceKind() == "Sum" && isFloat(out.op().type(0).dtype);
  return out.emit(out.operands().size() != 2 || wasSum ? "Sum" : "Add", out.operands());
}

void sumLimits(NodeLimits& limits) {
  const bool suitsSum = isFloat(limits.dtype()) || limits.dtype() == DType::Unknown;
  limits.require(limits.node().operands.size() == 2 || suitsSum, "operands",
                 "ONNX's Sum takes only floats");
}

// ONNX Runtime takes fewer types of exponents than the standard allows.
ValueIds exportPow(NodeExport& out) {
  const DType dtype = out.op().type(1).dtype;
  if (out.sourceKind() == "Pow") return out.emit("Pow", out.operands());
  if (dtype == DType::BF16)
    return out.emit("Pow",
                    {out.operand(0), out.add("cast", {out.operand(1)}, {{"to", DType::F32}})});
  return out.emit("Pow", isFloat(dtype) ? out.operands() : withIndices(out, 1));
}

void preluLimits(NodeLimits& limits) {
  limits.require(limits.fromOnnx() || !isInteger(limits.dtype()), "op",
                 "ONNX Runtime has no PRelu for integers");
}

void addLogic(Mappings& table, const char* op, const std::string& kind) {
  table.imports[kind] = table.imports["Bitwise" + kind] = importAs(op);
  table.exports[op].write = [kind](NodeExport& out) {
    if (!isInteger(out.op().results[0].dtype) && !out.sourceKind().starts_with("Bitwise"))
      return out.emit(kind, out.operands());
    out.requireOpset(18);
    return out.emit("Bitwise" + kind, out.operands());
  };
}

constexpr int kShiftsSigned = 28;
constexpr int kModFloorsFloats = 28;

ValueIds importBitShift(NodeImport& in) {
  const std::string direction = in.text("direction");
  declineUnless(direction == "LEFT" || direction == "RIGHT");
  if (direction == "RIGHT" && in.opset() >= kShiftsSigned && !isUnsigned(in.dtype(0))) {
    // Beyond these amounts ONNX keeps the sign, and the IR gives 0.
    const Tensor* amounts = in.constant(1);
    declineUnless(amounts != nullptr &&
                  std::ranges::all_of(amounts->values<int64_t>(),
                                      [](int64_t amount) { return amount >= 0 && amount < 64; }));
  }
  return in.addAll(direction == "LEFT" ? "shift_left" : "shift_right", in.inputs());
}

void bitShiftLimits(NodeLimits& limits) {
  const DType dtype = limits.op().results[0].dtype;
  limits.require(isUnsigned(dtype) || dtype == DType::Unknown || limits.opset() >= kShiftsSigned,
                 "sign", "ONNX shifts only unsigned integers before opset {}, found {}",
                 kShiftsSigned, dtype);
}

ValueIds exportBitShift(NodeExport& out) {
  return out.emit("BitShift", out.operands(),
                  {{"direction", out.op().is("shift_left") ? "LEFT" : "RIGHT"}});
}

ValueIds exportMod(NodeExport& out) {
  return out.emit("Mod", out.operands(),
                  out.op().is("fmod") ? Attributes{{"fmod", 1}} : Attributes{});
}

void modLimits(NodeLimits& limits) {
  limits.require(!isFloat(limits.dtype()) || limits.opset() >= kModFloorsFloats, "sign",
                 "before opset {}, floats have only the remainder with the dividend's sign",
                 kModFloorsFloats);
}

ValueIds importGelu(NodeImport& in) {
  const std::string approximate = in.text("approximate", "none");
  declineUnless(in.opset() >= 20 && (approximate == "none" || approximate == "tanh"));
  return in.addAll("gelu", in.inputs(), {{"approximate", approximate == "tanh"}});
}

ValueIds exportGelu(NodeExport& out) {
  Attributes attributes;
  if (out.op().flag("approximate")) attributes.set("approximate", "tanh");
  return out.emit("Gelu", out.operands(), attributes);
}

constexpr int kClipBoundsAreInputs = 11;

ValueIds importClip(NodeImport& in) {
  if (in.opset() >= kClipBoundsAreInputs) return in.addAll("clip", in.inputs());
  ValueIds operands = {in.input(0)};
  for (const char* name : {"min", "max"}) {
    operands.push_back(in.attribute(name) == nullptr
                           ? ValueId::None
                           : in.builder().constant(Tensor::scalar(in.dtype(0), in.real(name))));
  }
  return in.addAll("clip", operands);
}

void clipLimits(NodeLimits& limits) {
  const Op& op = limits.op();
  const auto fits = [&](int i) {
    return !op.has(i) ||
           (product(op.shape(i)) == 1 && (op.rank(i) <= op.rank(0) || !op.type(0).ranked) &&
            (limits.opset() >= kClipBoundsAreInputs || op.operands[i].data));
  };
  limits.require(fits(1) && fits(2), "limits", "expected one number for each limit");
}

ValueIds exportClip(NodeExport& out) {
  const Op& op = out.op();
  const bool asInputs = out.opset() >= kClipBoundsAreInputs;
  ValueIds operands = {out.operand(0)};
  Attributes attributes;
  for (int i = 1; i < op.operandCount(); ++i) {
    if (asInputs) {
      operands.push_back(op.has(i) ? out.builder().reshape(out.operand(i), {}) : ValueId::None);
    } else if (op.has(i)) {
      attributes.set(i == 1 ? "min" : "max", op.data(i).values<double>()[0]);
    }
  }
  return out.emit("Clip", operands, attributes);
}

ValueIds importCast(NodeImport& in) {
  const std::optional<DType> to = in.kind() == "Cast" ? in.elementType("to") : in.dtype(1);
  check(to.has_value(), "missing attribute 'to'");
  declineUnless(*to != DType::String);
  declineUnknownTypes(in);
  return in.addAll("cast", {in.input(0)}, {{"to", *to}, {"saturate", in.flag("saturate", true)}});
}

ValueIds exportCast(NodeExport& out) {
  Attributes attributes = {{"to", out.op().attribute("to")}};
  if (!out.op().flag("saturate")) {
    out.requireOpset(19);
    attributes.set("saturate", 0);
  }
  return out.emit("Cast", out.operands(), attributes);
}

ValueIds importBitCast(NodeImport& in) {
  const std::optional<DType> to = in.elementType("to");
  declineUnless(to && *to != DType::Bool && bitWidth(*to) >= 8);
  return in.addAll("bit_cast", in.inputs(), {{"to", *to}});
}

void bitCastLimits(NodeLimits& limits) {
  const bool hasBooleans =
      limits.dtype() == DType::Bool || limits.op().results[0].dtype == DType::Bool;
  limits.require(limits.fromOnnx() || !hasBooleans, "type", "ONNX Runtime has no BitCast for bool");
}

}  // namespace

void addElementwiseMappings(Mappings& table) {
  for (const Twin& twin : twins()) addTwin(table, twin);
  table.exports["pow"].write = exportPow;
  table.exports["prelu"].limits = preluLimits;
  addLogic(table, "and", "And");
  addLogic(table, "or", "Or");
  addLogic(table, "xor", "Xor");
  table.imports["Add"] = table.imports["Sum"] = importAs("add");
  table.exports["add"] = {.write = exportAdd, .kernel = "Add", .limits = sumLimits};
  table.exports["assume_i32"].write = [](NodeExport& out) {
    return out.emit("Cast", out.operands(), {{"to", DType::I32}});
  };
  table.imports["BitShift"] = importBitShift;
  table.exports["shift_left"] = table.exports["shift_right"] = {
      .write = exportBitShift, .sinceOpset = 11, .limits = bitShiftLimits};
  table.imports["Mod"] = [](NodeImport& in) {
    return in.addAll(in.flag("fmod", false) ? "fmod" : "mod", in.inputs());
  };
  table.exports["mod"] =
      table.exports["fmod"] = {.write = exportMod, .kernel = "Mod", .sinceOpset = 10};
  table.exports["mod"].limits = modLimits;
  table.imports["Gelu"] = importGelu;
  table.exports["gelu"] = {.write = exportGelu, .kernel = "Gelu", .sinceOpset = 20};
  table.imports["Clip"] = importClip;
  table.exports["clip"] = {.write = exportClip, .kernel = "Clip", .limits = clipLimits};
  table.imports["Cast"] = table.imports["CastLike"] = importCast;
  table.exports["cast"] = {exportCast};
  table.imports["BitCast"] = importBitCast;
  table.exports["bit_cast"] = exportAs("BitCast", 26, {{"to", "to"}});
  table.exports["bit_cast"].limits = bitCastLimits;
}

}  // namespace reaxis::onnx
