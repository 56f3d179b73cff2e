#include "frontends/tflite/padding.h"

#include "core/ops/pool.h"

namespace reaxis::tflite {
namespace {

bool isValid(const WindowAxis& axis) {
  return axis.padLow == 0 && axis.output == floorDiv(axis.input - axis.span(), axis.stride) + 1;
}

bool isSame(const WindowAxis& axis) {
  const Dim total = max((axis.output - 1) * axis.stride + axis.span() - axis.input, 0);
  return axis.output == ceilDiv(axis.input, axis.stride) && axis.padLow == floorDiv(total, 2);
}

}  // namespace

std::optional<std::string> paddingOf(const std::vector<WindowAxis>& axes) {
  if (std::ranges::all_of(axes, isValid)) return "VALID";
  if (std::ranges::all_of(axes, isSame)) return "SAME";
  return std::nullopt;
}

std::optional<std::string> averagePaddingOf(const Op& channelsFirst) {
  const std::vector<WindowAxis> axes = poolWindowAxes(channelsFirst);
  const bool isPadded = std::ranges::any_of(
      axes, [](const WindowAxis& axis) { return axis.padLow != 0 || axis.padHigh != 0; });
  const std::optional<std::string> padding = paddingOf(axes);
  return padding == "SAME" && isPadded && channelsFirst.flag("count_pads") ? std::nullopt : padding;
}

}  // namespace reaxis::tflite
