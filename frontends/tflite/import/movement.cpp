// Operators that reshape, join, part, pad and repeat, and those that make values out of shapes.
#include "frontends/tflite/import/operator_import.h"

namespace reaxis::tflite {
namespace {

using In = OperatorImport;

ValueIds readReshape(In& in) {
  const ValueId x = in.input(0);
  if (in.has(1) && in.rank(in.input(1)) == 1 && in.dtype(in.input(1)) == DType::I32) {
    declineUnless(allStatic(in.shape(in.input(1))));
    return in.addAll("reshape", {x, in.indices(1)}, {{"allow_zero", true}});
  }
  Ints shape = in.list("new_shape");
  // How old converters wrote a scalar.
  if (shape == Ints{0}) shape.clear();
  return in.addAll("reshape", {x}, {{"shape", shape}, {"allow_zero", true}});
}

ValueId withoutAxes(In& in, ValueId x, const Ints& axes) {
  Ints kept = countUp(0, in.rank(x));
  for (int64_t axis : axes) std::erase(kept, checkedAxis(axis, in.rank(x)));
  return in.reshape(x, permuted(in.shape(x), kept));
}

ValueIds readSqueeze(In& in) {
  const ValueId x = in.input(0);
  if (!in.list("squeeze_dims").empty()) return {withoutAxes(in, x, in.list("squeeze_dims"))};
  Dims shape = in.shape(x);
  declineUnless(allStatic(shape));
  std::erase(shape, 1);
  return {in.reshape(x, shape)};
}

ValueIds readExpandDims(In& in) { return {in.withUnitAxis(in.input(0), in.number(1))}; }

ValueIds readTranspose(In& in) {
  Ints perm = in.ints(1);
  for (int64_t& axis : perm) axis = checkedAxis(axis, std::ssize(perm));
  return in.addAll("transpose", {in.input(0)}, {{"perm", perm}});
}

ValueIds readConcatenation(In& in) {
  declineUnless(in.text("fused_activation_function", "NONE") == "NONE");
  return in.addAll("concat", in.inputs(), {{"axis", in.integer("axis")}});
}

ValueIds readPack(In& in) {
  ValueIds parts = in.inputs();
  for (ValueId& part : parts) part = in.withUnitAxis(part, in.integer("axis"));
  return in.addAll("concat", parts, {{"axis", in.integer("axis")}});
}

ValueIds readUnpack(In& in) {
  const int64_t axis = in.integer("axis");
  ValueIds parts =
      in.addAll("split", {in.input(0)}, {{"axis", axis}, {"sizes", Ints(in.outputCount(), 1)}});
  for (ValueId& part : parts) part = withoutAxes(in, part, {axis});
  return parts;
}

ValueIds readSplit(In& in) {
  const ValueId x = in.input(1);
  const int axis = checkedAxis(in.number(0), in.rank(x));
  const Dims sizes(in.outputCount(), floorDiv(in.shape(x)[axis], in.outputCount()));
  return in.addAll("split", {x}, {{"axis", axis}, {"sizes", sizes}});
}

// A size of -1 takes what the others leave.
ValueIds readSplitV(In& in) {
  const ValueId x = in.input(0);
  const int axis = checkedAxis(in.number(2), in.rank(x));
  const ValueId given = in.indices(1);
  const ValueId sum = in.add("reduce", {given}, {{"kind", "sum"}, {"axes", Ints{0}}});
  const ValueId rest = in.add("sub", {in.builder().list({in.shape(x)[axis] - 1}), sum});
  Dims sizes = in.elements(1);
  if (!allKnown(sizes)) {
    const ValueId isOpen = in.add("less", {given, in.scalar(DType::I64, 0)});
    return in.addAll("split", {x, in.add("where", {isOpen, rest, given})}, {{"axis", axis}});
  }
  std::ranges::replace(sizes, -1,
                       in.shape(x)[axis] - 1 - std::accumulate(sizes.begin(), sizes.end(), Dim(0)));
  return in.addAll("split", {x}, {{"axis", axis}, {"sizes", sizes}});
}

ValueIds readPad(In& in) {
  const ValueId value = in.has(2) ? in.reshape(in.input(2), {}) : ValueId::None;
  return in.addAll("pad", {in.input(0), in.indices(1), value});
}

ValueIds readMirrorPad(In& in) {
  const char* mode = in.text("mode", "REFLECT") == "REFLECT" ? "reflect" : "symmetric";
  return in.addAll("pad", {in.input(0), in.indices(1)}, {{"mode", mode}});
}

/// An input whose length is a rank.
ValueId listPerAxis(In& in, int input) {
  declineUnless(allStatic(in.shape(in.input(input))));
  return in.indices(input);
}

ValueIds readTile(In& in) { return in.addAll("tile", {in.input(0), listPerAxis(in, 1)}); }

ValueIds readBroadcastTo(In& in) { return in.addAll("expand", {in.input(0), listPerAxis(in, 1)}); }

ValueIds readFill(In& in) { return in.addAll("expand", {in.input(1), listPerAxis(in, 0)}); }

ValueIds readZerosLike(In& in) {
  const ValueId x = in.input(0);
  return in.addAll("expand", {in.scalarLike(x, 0)}, {{"shape", in.shape(x)}});
}

ValueIds readBroadcastArgs(In& in) {
  const int64_t rank = std::max(std::ssize(in.elements(0)), std::ssize(in.elements(1)));
  const auto extended = [&](int input) {
    const ValueId ones = in.builder().list(Dims(rank - in.elements(input).size(), 1));
    return in.add("concat", {ones, in.indices(input)}, {{"axis", 0}});
  };
  const ValueId a = extended(0);
  const ValueId isOne = in.add("equal", {a, in.scalar(DType::I64, 1)});
  return {in.cast(in.add("where", {isOne, extended(1), a}), in.outputInfo().dtype)};
}

ValueIds readReverse(In& in) { return in.addAll("flip", {in.input(0)}, {{"axes", in.ints(1)}}); }

ValueIds readShape(In& in) {
  return {in.cast(in.builder().list(in.shape(in.input(0))), in.outputInfo().dtype)};
}

ValueIds readRank(In& in) { return {in.scalar(DType::I32, in.rank(in.input(0)))}; }

ValueIds readRange(In& in) {
  ValueIds bounds = in.inputs();
  for (ValueId& bound : bounds) bound = in.reshape(bound, {});
  return in.addAll("range", bounds);
}

}  // namespace

void addMovementReaders(Readers& readers) {
  readers.insert({
      {"RESHAPE", {readReshape, Codes::Copied}},
      {"SQUEEZE", {readSqueeze, Codes::Copied}},
      {"EXPAND_DIMS", {readExpandDims, Codes::Copied}},
      {"TRANSPOSE", {readTranspose, Codes::Copied}},
      {"CONCATENATION", {readConcatenation}},
      {"PACK", {readPack, Codes::Copied}},
      {"UNPACK", {readUnpack, Codes::Copied}},
      {"SPLIT", {readSplit, Codes::Copied}},
      {"SPLIT_V", {readSplitV, Codes::Copied}},
      {"PAD", {readPad, Codes::Blended}},
      {"PADV2", {readPad, Codes::Blended}},
      {"MIRROR_PAD", {readMirrorPad, Codes::Copied}},
      {"TILE", {readTile, Codes::Copied}},
      {"BROADCAST_TO", {readBroadcastTo, Codes::Copied}},
      {"BROADCAST_ARGS", {readBroadcastArgs}},
      {"FILL", {readFill, Codes::Raw}},
      {"ZEROS_LIKE", {readZerosLike, Codes::Raw}},
      {"REVERSE_V2", {readReverse, Codes::Copied}},
      {"SHAPE", {readShape, Codes::Raw}},
      {"RANK", {readRank, Codes::Raw}},
      {"RANGE", {readRange}},
  });
}

}  // namespace reaxis::tflite
