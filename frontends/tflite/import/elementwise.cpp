// Functions of one element, and of several that broadcast.
#include <cmath>
#include <numbers>

#include "frontends/tflite/export/mapping.h"
#include "frontends/tflite/import/operator_import.h"

namespace reaxis::tflite {
namespace {

using In = OperatorImport;

Reader twin(const std::string& op) {
  // These two compare codes.
  const Codes codes = op == "max" || op == "min" ? Codes::Copied : Codes::Rescaled;
  return {[op](In& in) { return in.withFusedActivation(in.add(op, in.inputs())); }, codes};
}

ValueIds readActivation(In& in) { return {in.activate(in.input(0), in.op().code)}; }

ValueIds readGelu(In& in) {
  return in.addAll("gelu", {in.input(0)}, {{"approximate", in.flag("approximate")}});
}

ValueIds readLeakyRelu(In& in) {
  return in.addAll("leaky_relu", {in.input(0)}, {{"alpha", in.real("alpha")}});
}

ValueIds readRsqrt(In& in) { return in.addAll("reciprocal", {in.add("sqrt", {in.input(0)})}); }

ValueIds readSquare(In& in) { return in.addAll("mul", {in.input(0), in.input(0)}); }

ValueIds readSquaredDifference(In& in) {
  const ValueId difference = in.add("sub", in.inputs());
  return in.addAll("mul", {difference, difference});
}

ValueIds readNotEqual(In& in) {
  if (in.dtype(in.input(0)) == DType::Bool) return in.addAll("xor", in.inputs());
  return in.addAll("not", {in.add("equal", in.inputs())});
}

ValueIds readFloorDiv(In& in) {
  const ValueId a = in.input(0);
  const ValueId b = in.input(1);
  if (isFloat(in.dtype(a))) return in.addAll("floor", {in.add("div", {a, b})});
  const ValueId rest = in.add("mod", {a, b});
  // Shape inference follows this form, but other numbers than extents may overflow in it.
  const std::optional<Dims>& extents = in.graph()[a].contents;
  if (extents && allKnown(*extents) && !allStatic(*extents))
    return in.addAll("div", {in.add("sub", {a, rest}), b});
  const ValueId truncated = in.add("div", {a, b});
  const ValueId isFloor =
      in.add("equal", {in.add("sub", {a, in.add("mul", {truncated, b})}), rest});
  return in.addAll("sub", {truncated, in.cast(in.add("not", {isFloor}), in.dtype(a))});
}

ValueIds readAtan2(In& in) {
  const ValueId y = in.input(0);
  const ValueId x = in.input(1);
  const ValueId zero = in.scalarLike(x, 0);
  // The reciprocal tells -0 from 0.
  const auto hasMinus = [&](ValueId v) {
    return in.add("less", {in.add("add", {v, in.add("reciprocal", {v})}), zero});
  };
  const ValueId slope = in.add("where", {in.add("equal", {y, zero}), zero, in.add("div", {y, x})});
  const ValueId angle = in.add("atan", {slope});
  const ValueId halfTurn = in.add("where", {hasMinus(y), in.scalarLike(x, -std::numbers::pi),
                                            in.scalarLike(x, std::numbers::pi)});
  return in.addAll("where", {hasMinus(x), in.add("add", {angle, halfTurn}), angle});
}

// A list of conditions picks whole entries of the first axis.
ValueIds readSelect(In& in) {
  ValueIds operands = in.inputs();
  Dims shape = in.shape(in.input(0));
  if (shape.size() == 1) shape.resize(std::max(in.rank(in.input(1)), 1), 1);
  operands[0] = in.reshape(operands[0], shape);
  return in.addAll("where", operands);
}

/// For the operators that only give their input the output's type.
ValueIds readCast(In& in) { return {in.cast(in.input(0), in.outputInfo().dtype)}; }

/// From or to int32 codes. float32 cannot tell those apart and TFLite has no float64 arithmetic, so
/// the whole part of the ratio of the scales is applied in integers.
ValueId requantizedWide(In& in) {
  const std::optional<Quantization>& from = in.info(0).quantization;
  const std::optional<Quantization>& to = in.outputInfo().quantization;
  const DType codes = in.outputInfo().dtype;
  declineUnless(!in.state().forTflite && from && to && from->scales.size() == 1 &&
                to->scales.size() == 1 &&
                contains(DTypes{DType::I8, DType::I16, DType::I32}, codes));
  const double ratio = double{from->scales[0]} / to->scales[0];
  declineUnless(ratio > 0 && ratio <= INT32_MAX);
  const auto integer = [&](auto value) {
    return in.scalar(DType::I64, static_cast<double>(value));
  };
  const ValueId x =
      in.add("sub", {in.cast(in.stored(0), DType::I64), integer(from->zeroPoints[0])});
  ValueId part =
      in.add("mul", {in.cast(x, DType::F32), in.scalar(DType::F32, ratio - std::floor(ratio))});
  // Halves go away from zero.
  part = in.add("add", {part, in.add("mul", {in.add("sign", {part}), in.scalarLike(part, 0.5)})});
  const ValueId whole = in.add("mul", {x, integer(std::floor(ratio))});
  const ValueId y = in.add("add", {whole, in.cast(part, DType::I64), integer(to->zeroPoints[0])});
  const double limit = std::ldexp(1, bitWidth(codes) - 1);
  return in.cast(in.add("clip", {y, integer(-limit), integer(limit - 1)}), codes);
}

ValueIds readQuantize(In& in) {
  if (in.info(0).dtype == DType::I32 || in.outputInfo().dtype == DType::I32)
    return {requantizedWide(in)};
  declineUnless(isFloat(in.dtype(in.input(0))) && isQuantized(in.outputInfo()));
  return {in.cast(in.input(0), DType::F32)};
}

// Without parameters, the kernels would take the scale to be 0.
ValueIds readDequantize(In& in) {
  declineUnless(isFloat(in.dtype(in.input(0))));
  return readCast(in);
}

ValueIds readBitcast(In& in) {
  declineUnless(bitWidth(in.info(0).dtype) == bitWidth(in.outputInfo().dtype));
  return in.addAll("bit_cast", {in.input(0)}, {{"to", in.outputInfo().dtype}});
}

// The range is nudged so that 0 is one of the steps.
ValueIds readFakeQuant(In& in) {
  const int64_t bits = in.integer("num_bits");
  declineUnless(!in.flag("narrow_range") && bits >= 2 && bits <= 16 &&
                in.real("min") < in.real("max"));
  const auto steps = static_cast<float>((1 << bits) - 1);
  const float scale =
      (static_cast<float>(in.real("max")) - static_cast<float>(in.real("min"))) / steps;
  const float zero =
      std::round(std::clamp(static_cast<float>(-in.real("min")) / scale, 0.0F, steps));
  const auto constant = [&](float value) { return in.scalar(DType::F32, value); };
  const ValueId low = constant(-zero * scale);
  ValueId x = in.add("clip", {in.input(0), low, constant((steps - zero) * scale)});
  x = in.add("div", {in.add("sub", {x, low}), constant(scale)});
  x = in.add("floor", {in.add("add", {x, constant(0.5F)})});
  return in.addAll("add", {in.add("mul", {x, constant(scale)}), low});
}

}  // namespace

void addElementwiseReaders(Readers& readers) {
  readers.insert({
      {"RELU", {readActivation}},
      {"RELU6", {readActivation}},
      {"RELU_N1_TO_1", {readActivation}},
      {"RELU_0_TO_1", {readActivation}},
      {"GELU", {readGelu}},
      {"LEAKY_RELU", {readLeakyRelu}},
      {"RSQRT", {readRsqrt}},
      {"SQUARE", {readSquare}},
      {"SQUARED_DIFFERENCE", {readSquaredDifference}},
      {"NOT_EQUAL", {readNotEqual}},
      {"NEG", {twin("neg").read, Codes::Raw}},
      {"FLOOR_DIV", {readFloorDiv, Codes::Raw}},
      {"FLOOR_MOD", {twin("mod").read, Codes::Raw}},
      {"ADD_N", twin("add")},
      {"BITWISE_XOR", oneWay(twin("xor").read, Codes::Raw)},
      {"ATAN2", oneWay(readAtan2)},
      {"SELECT", {readSelect, Codes::Copied}},
      {"SELECT_V2", {twin("where").read, Codes::Copied}},
      {"CAST", {readCast, Codes::Raw}},
      {"BITCAST", oneWay(readBitcast, Codes::Raw)},
      {"DENSIFY", {readCast, Codes::Raw}},
      {"QUANTIZE", {readQuantize}},
      {"DEQUANTIZE", {readDequantize}},
      {"FAKE_QUANT", oneWay(readFakeQuant)},
  });
  for (const auto& [op, mapping] : allMappings()) {
    if (!mapping.twin.empty()) readers.try_emplace(mapping.twin, twin(op));
  }
}

}  // namespace reaxis::tflite
