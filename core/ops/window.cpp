#include "core/ops/window.h"

#include "core/shape/bounds.h"

namespace reaxis {

std::vector<AttributeDef> windowAttributes() {
  return {{.name = "strides", .kind = Kind::Ints, .optional = true},
          {.name = "dilations", .kind = Kind::Ints, .optional = true},
          {.name = "pads", .kind = Kind::Ints, .optional = true},
          AttributeDef::choice("padding", {"explicit", "same_upper", "same_lower"})};
}

void dropDefaultWindowAttributes(Op& op) {
  for (const auto& [name, neutral] :
       {std::pair{"strides", 1}, {"dilations", 1}, {"pads", 0}, {"output_padding", 0}}) {
    if (!op.attributes.has(name)) continue;
    const Ints values = op.ints(name);
    if (std::ranges::count(values, neutral) == std::ssize(values)) op.attributes.erase(name);
  }
}

Ints spatialList(const Op& op, std::string_view name, size_t count, int64_t fallback) {
  Ints values = op.attributes.has(name) ? op.ints(name) : Ints(count, fallback);
  check(values.size() == count, "expected {} values of {}, found {}", count, name, values);
  check(std::ranges::all_of(values, [&](int64_t value) { return value >= fallback; }),
        "expected {} of {} or more, found {}", name, fallback, values);
  return values;
}

std::vector<WindowAxis> windowAxes(const Op& op, const Dims& kernel, bool roundUp) {
  const size_t count = op.shape(0).size() - 2;
  check(kernel.size() == count, "expected a window with {} axes, found {}", count, kernel);
  const Ints strides = spatialList(op, "strides", count, 1);
  const Ints dilations = spatialList(op, "dilations", count, 1);
  const Ints pads = spatialList(op, "pads", 2 * count, 0);
  const std::string& padding = op.text("padding");

  std::vector<WindowAxis> axes;
  for (size_t i = 0; i < count; ++i) {
    check(!provedAtMost(kernel[i], 0), "expected a window of 1 or more, found {}", kernel);
    WindowAxis axis{op.shape(0)[i + 2], kernel[i], strides[i],
                    dilations[i],       pads[i],   pads[count + i]};
    if (padding == "explicit") {
      const Dim room = axis.input + axis.padLow + axis.padHigh - axis.span();
      axis.output = floorDiv(room, axis.stride) + 1;
      if (roundUp)
        axis.output =
            min(ceilDiv(room, axis.stride) + 1, ceilDiv(axis.input + axis.padLow, axis.stride));
    } else {
      axis.output = ceilDiv(axis.input, axis.stride);
      const Dim total = max((axis.output - 1) * axis.stride + axis.span() - axis.input, 0);
      axis.padLow = padding == "same_upper" ? floorDiv(total, 2) : ceilDiv(total, 2);
      axis.padHigh = total - axis.padLow;
    }
    axes.push_back(axis);
  }
  return axes;
}

Dim reachPastEnd(const WindowAxis& axis) {
  const Dim room = axis.input + axis.padLow + axis.padHigh - axis.span();
  if (axis.output == floorDiv(room, axis.stride) + 1) return axis.padHigh;
  return max((axis.output - 1) * axis.stride + axis.span() - axis.input - axis.padLow, 0);
}

Ints windowPositions(const std::vector<WindowAxis>& axes) {
  Ints kernel;
  Type plane;
  for (const WindowAxis& axis : axes) {
    kernel.push_back(axis.kernel.value());
    plane.shape.push_back(axis.input);
  }
  checkType(plane);  // A caller may count the padding as input.
  Ints all;
  Ints offset(axes.size());
  do {
    Ints positions = {0};
    for (size_t i = 0; i < axes.size(); ++i) {
      const int64_t input = axes[i].input.value();
      const int64_t output = axes[i].output.value();
      const int64_t first = offset[i] * axes[i].dilation - axes[i].padLow.value();
      Ints longer;
      longer.reserve(positions.size() * output);
      for (int64_t outer : positions) {
        for (int64_t step = 0; step < output; ++step) {
          const int64_t at = first + step * axes[i].stride;
          longer.push_back(outer < 0 || at < 0 || at >= input ? -1 : outer * input + at);
        }
      }
      positions = std::move(longer);
    }
    all.insert(all.end(), positions.begin(), positions.end());
  } while (nextIndex(offset, kernel));
  return all;
}

AxisRule pinnedRule(const Op& op) {
  AxisRule rule = AxisRule::carried(op.rank(0), 1, static_cast<int>(op.results.size()));
  for (Label& label : rule.labels) label.role = Role::Pinned;
  return rule;
}

double windowCount(const Op& op) {
  return std::max(spannedElements(op.shape(0)), spannedElements(op.results[0].shape));
}

}  // namespace reaxis
