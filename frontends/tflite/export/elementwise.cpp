// Functions of one element, and of several that broadcast.
#include <cmath>

#include "frontends/tflite/export/mapping.h"

namespace reaxis::tflite {
namespace {

Mapping unary(const char* code, DTypes types = kFloat, Options (*optionsOf)(const Op&) = nullptr) {
  return {.write =
              [=](Emitter& out, const Op& op, const TensorIds& in) {
                return TensorIds{out.unary(code, in[0], optionsOf ? optionsOf(op) : Options{})};
              },
          .types = std::move(types),
          .maxRank = kMaxXnnpackRank,
          .twin = code};
}

/// Combines any number of operands from the left.
Mapping binary(const char* code, DTypes types) {
  return {.write =
              [=](Emitter& out, const Op& op, const TensorIds& in) {
                TensorId result = in[0];
                for (int i = 1; i < op.operandCount(); ++i) {
                  checkDType(op, i, op.type(0).dtype);
                  result = out.broadcasting(code, {result, in[i]}, op.results[0].dtype);
                }
                return TensorIds{result};
              },
          .types = std::move(types),
          .maxRank = isArithmetic(code) ? kMaxXnnpackRank : broadcastRankLimit(code),
          .twin = code};
}

std::optional<double> knownScalar(const Op& op, int operand, double ifAbsent) {
  if (!op.has(operand)) return ifAbsent;
  const std::optional<Tensor>& data = op.operands[operand].data;
  if (!data || data->size() != 1 || data->rank() > op.rank(0)) return std::nullopt;
  return data->values<double>()[0];
}

TensorIds writeClip(Emitter& out, const Op& op, const TensorIds& in) {
  const std::optional<double> low = knownScalar(op, 1, -HUGE_VAL);
  const std::optional<double> high = knownScalar(op, 2, HUGE_VAL);
  const bool isSingle = op.type(0).dtype == DType::F32;
  if (isSingle && low == 0 && high == 6) return {out.unary("RELU6", in[0])};
  if (isSingle && low == -1 && high == 1) return {out.unary("RELU_N1_TO_1", in[0])};
  TensorId x = in[0];
  if (low != -HUGE_VAL)
    x = isSingle && low == 0 ? out.unary("RELU", x) : out.binary("MAXIMUM", x, in[1]);
  return {high == HUGE_VAL ? x : out.binary("MINIMUM", x, in[2])};
}

// ATAN2 does not broadcast.
TensorIds writeAtan(Emitter& out, const Op& /*op*/, const TensorIds& in) {
  const TensorId ones =
      out.binary("ADD", out.unary("ZEROS_LIKE", in[0]), out.scalar(DType::F32, 1));
  return {out.emit("ATAN2", {in[0], ones}, out.type(in[0]))};
}

TensorIds writeXor(Emitter& out, const Op& op, const TensorIds& in) {
  return {out.binary(op.type(0).dtype == DType::Bool ? "NOT_EQUAL" : "BITWISE_XOR", in[0], in[1])};
}

TensorIds writeWhere(Emitter& out, const Op& op, const TensorIds& in) {
  return {out.broadcasting("SELECT_V2", in, op.results[0].dtype)};
}

TensorIds writeCast(Emitter& out, const Op& op, const TensorIds& in) {
  static const DTypes kCastable = {DType::Bool, DType::I8,  DType::I16, DType::I32,
                                   DType::I64,  DType::U8,  DType::U16, DType::U32,
                                   DType::F16,  DType::F32, DType::F64};
  const DType from = op.type(0).dtype;
  const DType to = op.results[0].dtype;
  check(contains(kCastable, from) && contains(kCastable, to), "TFLite cannot cast from {} to {}",
        from, to);
  return {out.cast(in[0], to)};
}

Options geluOptions(const Op& op) {
  return {"GeluOptions", {{"approximate", op.flag("approximate")}}};
}

Options leakyReluOptions(const Op& op) {
  return {"LeakyReluOptions", {{"alpha", op.real("alpha")}}};
}

Options eluOptions(const Op& op) {
  check(op.real("alpha") == 1, "expected an alpha of 1, found {}", op.real("alpha"));
  return {};
}

}  // namespace

void addElementwiseMappings(Mappings& mappings) {
  const DTypes booleans = {DType::Bool};
  mappings.insert({
      {"abs", unary("ABS")},
      {"atan", {writeAtan, kFloat}},
      {"ceil", unary("CEIL")},
      {"cos", unary("COS")},
      {"elu", unary("ELU", kFloat, eluOptions)},
      {"exp", unary("EXP")},
      {"floor", unary("FLOOR")},
      {"gelu", unary("GELU", kFloat, geluOptions)},
      {"hard_swish", unary("HARD_SWISH")},
      {"leaky_relu", unary("LEAKY_RELU", kFloat, leakyReluOptions)},
      {"log", unary("LOG")},
      {"neg", unary("NEG", kNumbers)},
      {"not", unary("LOGICAL_NOT", booleans)},
      {"relu", unary("RELU")},
      {"round", unary("ROUND")},
      {"sigmoid", unary("LOGISTIC")},
      {"sign", unary("SIGN", kNarrowNumbers)},
      {"sin", unary("SIN")},
      {"sqrt", unary("SQRT")},
      {"tanh", unary("TANH")},

      {"add", binary("ADD", kNumbers)},
      {"sub", binary("SUB", kNumbers)},
      {"mul", binary("MUL", kNumbers)},
      {"div", binary("DIV", kNarrowNumbers)},
      {"mod", binary("FLOOR_MOD", kNumbers)},
      {"min", binary("MINIMUM", kNumbers)},
      {"max", binary("MAXIMUM", kNumbers)},
      {"pow", binary("POW", kNarrowNumbers)},
      {"prelu", binary("PRELU", kFloat)},
      {"equal", binary("EQUAL", {DType::F32, DType::I32, DType::I64, DType::Bool})},
      {"less", binary("LESS", kNumbers)},
      {"less_equal", binary("LESS_EQUAL", kNumbers)},
      {"greater", binary("GREATER", kNumbers)},
      {"greater_equal", binary("GREATER_EQUAL", kNumbers)},
      {"and", binary("LOGICAL_AND", booleans)},
      {"or", binary("LOGICAL_OR", booleans)},
      {"xor", {writeXor, {DType::Bool, DType::I32}, 4}},

      {"clip", {writeClip, kNumbers}},
      {"where", {.write = writeWhere, .types = kCopyable, .dataOperand = 1}},
      {"cast", {writeCast, {}, kMaxXnnpackRank}},
  });
}

}  // namespace reaxis::tflite
