#include "core/ops/quantization.h"

#include <cmath>

#include "core/ops/support.h"

namespace reaxis {

std::optional<Quantization> quantizationOf(const Op& op) {
  const DType codes = op.is("dequantize") ? op.type(0).dtype : op.results[0].dtype;
  return codes == DType::I8 || codes == DType::U8 ? constantParametersOf(op) : std::nullopt;
}

std::optional<Quantization> constantParametersOf(const Op& op) {
  const bool reads = op.is("dequantize");
  const DType codes = reads ? op.type(0).dtype : op.results[0].dtype;
  const DType reals = reads ? op.results[0].dtype : op.type(0).dtype;
  if (reals != DType::F32 || op.attributes.has("block") || !op.operands[1].data ||
      (op.has(2) && !op.operands[2].data)) {
    return std::nullopt;
  }
  const Ints shape = toInts(broadcastShapes(op.shape(1), op.has(2) ? op.shape(2) : Dims{}));
  const int64_t count = elementCount(shape);
  Quantization result = {broadcastValues<float>(op.data(1), shape),
                         op.has(2) ? broadcastValues<int64_t>(op.data(2), shape) : Ints(count)};
  if (!std::ranges::all_of(result.scales, [](float s) { return std::isnormal(s) && s > 0; }))
    return std::nullopt;
  if (count == 1) return result;
  const auto axis = std::ranges::find(shape, count);
  if (!reads || !op.operands[0].data || isUnsigned(codes) || axis == shape.end())
    return std::nullopt;
  result.axis = op.rank(0) - static_cast<int>(shape.end() - axis);
  return result;
}

}  // namespace reaxis
