// Symbolic Dims as i32 tensors: read from the shape of a tensor that has them, or else computed.
#include <algorithm>
#include <utility>

#include "core/shape/dim_steps.h"
#include "core/support/check.h"
#include "frontends/tflite/export/emitter.h"

namespace reaxis::tflite {

TensorId Emitter::ints(const Dims& values) {
  if (allStatic(values)) {
    const Ints numbers = toInts(values);
    check(std::ranges::all_of(numbers, [](int64_t n) { return std::in_range<int32_t>(n); }),
          "expected numbers that fit in 32 bits, found {}", numbers);
    return constant(Tensor::of(DType::I32, {std::ssize(numbers)}, numbers));
  }
  TensorIds parts;
  for (const Dim& value : values) parts.push_back(number(value));
  return concat(parts, 0);
}

TensorId Emitter::number(const Dim& dim) {
  if (dim.isStatic()) return ints(Dims{dim});
  check(!dim.isUnknown(), "an extent that it needs cannot be worked out");
  const std::string text = toString(dim);
  if (!numbers_.contains(text)) {
    const auto source = extents_.find(text);
    const TensorId value =
        source != extents_.end() ? readExtent(source->second) : computeNumber(dim);
    numbers_[text] = value;
  }
  return numbers_[text];
}

TensorId Emitter::computeNumber(const Dim& dim) {
  if (dim.symbolName() != nullptr) {
    check(captures_ != nullptr, "no tensor has the extent {}", dim);
    return capture(captures_->outer.number(dim));
  }
  const DimStep step = lastStepOf(dim);
  static const std::map<DimStep::Kind, std::string> kCodes = {
      {DimStep::Kind::Add, "ADD"},
      {DimStep::Kind::Multiply, "MUL"},
      {DimStep::Kind::FloorDiv, "FLOOR_DIV"},
      {DimStep::Kind::Min, "MINIMUM"},
      {DimStep::Kind::Max, "MAXIMUM"}};
  const TensorId left = number(step.left);
  return binary(kCodes.at(step.kind), left, number(step.right));
}

TensorId Emitter::shapeOf(TensorId tensor) {
  if (!shapes_.contains(tensor)) {
    shapes_[tensor] = emit("SHAPE", {tensor}, {DType::I32, {type(tensor).rank()}},
                           {"ShapeOptions", {{"out_type", "INT32"}}});
  }
  return shapes_[tensor];
}

// Unlike SLICE, STRIDED_SLICE of a shape is worked out while the runtime plans its memory.
TensorId Emitter::readExtent(Axis source) {
  return emit(
      "STRIDED_SLICE",
      {shapeOf(source.tensor), ints(Ints{source.axis}), ints(Ints{source.axis + 1}), ints(Ints{1})},
      {DType::I32, {1}}, {"StridedSliceOptions"});
}

}  // namespace reaxis::tflite
