// RFFT2D and what reads its results, whose real and imaginary parts are two tensors by now (see
// complex_parts.h), and the operators that draw random numbers.
#include "frontends/tflite/import/operator_import.h"

namespace reaxis::tflite {
namespace {

using In = OperatorImport;

ValueIds readRfft2d(In& in) {
  declineUnless(in.op().isRespelled);
  const Ints lengths = in.ints(1);
  const int rank = in.rank(in.input(0));
  check(lengths.size() == 2 && rank >= 2, "expected two lengths and two axes, found {} and {}",
        lengths, rank);
  const auto transformed = [&](ValueId x, int axis, bool isOnesided) {
    const int64_t length = lengths[axis - (rank - 2)];
    const bool fits = in.shape(x)[axis] == length;
    if (fits && length == 1 && !isOnesided) return x;
    const ValueId given = fits ? ValueId::None : in.scalar(DType::I64, static_cast<double>(length));
    return in.add("dft", {x, given}, {{"axis", axis}, {"onesided", isOnesided}});
  };
  const ValueId rows = transformed(in.withUnitAxis(in.input(0), -1), rank - 1, true);
  ValueIds parts = in.addAll("split", {transformed(rows, rank - 2, false)},
                             {{"axis", rank}, {"sizes", Ints{1, 1}}});
  for (ValueId& part : parts)
    part = in.reshape(part, {in.shape(part).begin(), in.shape(part).end() - 1});
  return parts;
}

ValueIds readComplexAbs(In& in) {
  declineUnless(in.op().isRespelled);
  const ValueId real = in.add("square", {in.input(0)});
  return in.addAll("sqrt", {in.add("add", {real, in.add("square", {in.input(1)})})});
}

/// The IR's one seed has to tell apart operators that differ only in their second.
Attributes seedOf(const In& in) {
  constexpr uint64_t kStride = 7919;
  constexpr uint64_t kSeeds = 1 << 24;
  const auto first = static_cast<uint64_t>(in.integer("seed"));
  const auto second = static_cast<uint64_t>(in.integer("seed2"));
  if (first == 0 && second == 0) return {};
  return {{"seed", static_cast<double>((first + (second - 1) * kStride) % kSeeds)}};
}

Reader distributionReader(const char* op) {
  return oneWay([op](In& in) {
    Attributes attributes = seedOf(in);
    attributes.set("shape", in.known(0));
    return in.addAll(op, {}, attributes);
  });
}

ValueIds readMultinomial(In& in) {
  Attributes attributes = seedOf(in);
  attributes.set("samples", in.number(1));
  attributes.set("dtype", in.outputInfo().dtype);
  return in.addAll("multinomial", {in.input(0)}, attributes);
}

}  // namespace

void addSignalReaders(Readers& readers) {
  readers["RFFT2D"] = {readRfft2d};
  readers["COMPLEX_ABS"] = {readComplexAbs};
  readers["RANDOM_STANDARD_NORMAL"] = distributionReader("random_normal");
  readers["RANDOM_UNIFORM"] = distributionReader("random_uniform");
  readers["MULTINOMIAL"] = oneWay(readMultinomial);
}

}  // namespace reaxis::tflite
