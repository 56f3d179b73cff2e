// Functions of one element, and of several that broadcast.
#include "frontends/tflite/export/mapping.h"

namespace reaxis::tflite {
namespace {

Mapping unary(const char* code, Options (*optionsOf)(const Op&) = nullptr) {
  return {.code = codeIs(code),
          .write =
              [=](Emitter& out, const Op& op, const TensorIds& in) {
                return TensorIds{out.unary(code, in[0], optionsOf ? optionsOf(op) : Options{})};
              },
          .twin = code};
}

/// The operator has the op's operands.
Mapping broadcasting(Code code) {
  return {code, [=](Emitter& out, const Op& op, const TensorIds& in) {
            return TensorIds{out.broadcasting(code(op), in, op.results[0].dtype)};
          }};
}

void limitToPairs(const Op& op, Limits& limits) {
  limits.require(op.operandCount() == 2, "operands", "expected two operands, found {}",
                 op.operandCount());
}

Mapping binary(const char* code, void (*limits)(const Op&, Limits&) = limitToPairs) {
  Mapping mapping = broadcasting(codeIs(code));
  mapping.limits = limits;
  mapping.twin = code;
  return mapping;
}

void limitToBooleans(const Op& op, Limits& limits) {
  limits.prefer(op.type(0).dtype == DType::Bool, "bits");
}

void limitPower(const Op& op, Limits& limits) {
  limits.require(op.type(0).dtype == op.type(1).dtype, "exponent",
                 "expected an exponent of type {}, found {}", op.type(0).dtype, op.type(1).dtype);
  limits.prefer(!op.operands[1].data, "exponent");
}

void limitPrelu(const Op& op, Limits& limits) {
  limits.require(
      op.results[0] == op.type(0) && isFloat(op.type(0).dtype) && op.rank(0) <= rowOf("PRELU").rank,
      "op", "PRELU takes floats of rank 4 at most, and broadcasts only its slope");
}

std::optional<double> knownScalar(const Op& op, int operand) {
  if (!op.has(operand)) return std::nullopt;
  const std::optional<Tensor>& data = op.operands[operand].data;
  if (!data || data->size() != 1 || data->rank() > op.rank(0)) return std::nullopt;
  return data->values<double>()[0];
}

/// Empty for a clip that is neither of TFLite's two.
std::string clipCode(const Op& op) {
  const std::pair limits = {knownScalar(op, 1), knownScalar(op, 2)};
  if (!isFloat(op.type(0).dtype)) return "";
  if (limits.first == 0 && limits.second == 6) return "RELU6";
  return limits.first == -1 && limits.second == 1 ? "RELU_N1_TO_1" : "";
}

TensorIds writeClip(Emitter& out, const Op& op, const TensorIds& in) {
  return {out.unary(clipCode(op), in[0])};
}

void limitClip(const Op& op, Limits& limits) {
  limits.require(!clipCode(op).empty(), "limits", "TFLite clips only to [0, 6] and [-1, 1]");
}

// ATAN2 does not broadcast, and ADD does so only up to a rank.
TensorIds writeAtan(Emitter& out, const Op& op, const TensorIds& in) {
  const TensorId x = out.withinRankOf("ADD", in[0]);
  const TensorId ones = out.binary("ADD", out.unary("ZEROS_LIKE", x), out.scalar(DType::F32, 1));
  return {out.reshape(out.emit("ATAN2", {x, ones}, out.type(x)), op.shape(0))};
}

std::string xorCode(const Op& op) {
  return op.type(0).dtype == DType::Bool ? "NOT_EQUAL" : "BITWISE_XOR";
}

TensorIds writeCast(Emitter& out, const Op& op, const TensorIds& in) {
  return {out.cast(in[0], op.results[0].dtype)};
}

void limitCast(const Op& op, Limits& limits) {
  using enum DType;
  static const DTypes kCastable = {Bool, I8, I16, I32, I64, U8, U16, U32, F16, F32, F64};
  const DType from = op.type(0).dtype;
  const DType to = op.results[0].dtype;
  limits.require(contains(kCastable, from) && contains(kCastable, to), "to",
                 "TFLite cannot cast from {} to {}", from, to);
}

Options geluOptions(const Op& op) {
  return {"GeluOptions", {{"approximate", op.flag("approximate")}}};
}

Options leakyReluOptions(const Op& op) {
  return {"LeakyReluOptions", {{"alpha", op.real("alpha")}}};
}

void limitElu(const Op& op, Limits& limits) {
  limits.require(op.real("alpha") == 1, "alpha", "expected an alpha of 1, found {}",
                 op.real("alpha"));
}

}  // namespace

std::string activationOf(const Op& op) {
  if (op.is("clip")) return clipCode(op);
  return op.is("relu") ? "RELU" : "";
}

void addElementwiseMappings(Mappings& mappings) {
  mappings.insert({
      {"abs", unary("ABS")},
      {"ceil", unary("CEIL")},
      {"cos", unary("COS")},
      {"elu", unary("ELU")},
      {"exp", unary("EXP")},
      {"floor", unary("FLOOR")},
      {"gelu", unary("GELU", geluOptions)},
      {"hard_swish", unary("HARD_SWISH")},
      {"leaky_relu", unary("LEAKY_RELU", leakyReluOptions)},
      {"log", unary("LOG")},
      {"neg", unary("NEG")},
      {"not", unary("LOGICAL_NOT")},
      {"relu", unary("RELU")},
      {"round", unary("ROUND")},
      {"rsqrt", unary("RSQRT")},
      {"sigmoid", unary("LOGISTIC")},
      {"sign", unary("SIGN")},
      {"sin", unary("SIN")},
      {"sqrt", unary("SQRT")},
      {"square", unary("SQUARE")},
      {"tanh", unary("TANH")},

      {"add", binary("ADD")},
      {"sub", binary("SUB")},
      {"mul", binary("MUL")},
      {"div", binary("DIV")},
      {"mod", binary("FLOOR_MOD")},
      {"min", binary("MINIMUM")},
      {"max", binary("MAXIMUM")},
      {"pow", binary("POW", limitPower)},
      {"prelu", binary("PRELU", limitPrelu)},
      {"equal", binary("EQUAL")},
      {"less", binary("LESS")},
      {"less_equal", binary("LESS_EQUAL")},
      {"greater", binary("GREATER")},
      {"greater_equal", binary("GREATER_EQUAL")},
      {"and", binary("LOGICAL_AND", limitToBooleans)},
      {"or", binary("LOGICAL_OR", limitToBooleans)},

      {"xor", broadcasting(xorCode)},
      {"where", broadcasting(codeIs("SELECT_V2"))},
      {"atan", {codeIs("ATAN2"), writeAtan}},
      {"clip", {clipCode, writeClip, limitClip}},
      {"cast", {codeIs("CAST"), writeCast, limitCast}},
      {"assume_i32", {codeIs("CAST"), writeCast, limitCast}},
  });
  mappings["elu"].limits = limitElu;
  mappings["where"].dataOperand = 1;
}

}  // namespace reaxis::tflite
