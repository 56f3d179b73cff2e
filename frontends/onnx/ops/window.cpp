#include "frontends/onnx/ops/window.h"

#include <algorithm>

#include "core/ir/op_hooks.h"
#include "core/support/check.h"
#include "passes/legalize/windows.h"

namespace reaxis::onnx {

namespace {

/// With automatic padding, the most inputs that may lie behind the last window; negative if there
/// is always padding. ONNX Runtime takes them for negative padding, which its pools refuse.
Dim mostLeftOver(const WindowAxis& axis) {
  const Dim lastStride = axis.input - (axis.output - 1) * axis.stride;
  return (lastStride.isStatic() ? lastStride : axis.stride) - axis.span();
}

/// ONNX Runtime wants a pool's pads to be narrower than its window before dilation.
bool fitsPadsAttribute(const Op& op, const legalization::Window& window) {
  const std::optional<Ints> pads = legalization::staticPads(window);
  if (!pads || !op.attributes.has("window")) return pads.has_value();
  return std::ranges::all_of(countUp(0, std::ssize(*pads)), [&](int64_t i) {
    return provedAtMost((*pads)[i] + 1, window[i % window.size()].kernel);
  });
}

}  // namespace

Attributes importWindow(NodeImport& in) {
  Attributes attributes;
  for (const char* name : {"strides", "dilations", "pads"}) {
    const std::optional<Ints> list = in.ints(name);
    if (list && !list->empty()) attributes.set(name, *list);
  }
  const Ints pads = in.ints("pads").value_or(Ints{});
  const std::string mode = in.text("auto_pad", "NOTSET");
  if (mode == "NOTSET" || mode.empty()) return attributes;
  // Runtimes disagree on which of the two wins.
  declineUnless(std::ranges::count(pads, 0) == std::ssize(pads));
  if (mode == "VALID") return attributes;
  declineUnless(mode == "SAME_UPPER" || mode == "SAME_LOWER");
  attributes.set("padding", mode == "SAME_UPPER" ? "same_upper" : "same_lower");
  return attributes;
}

Attributes exportWindow(const Op& op) {
  Attributes attributes;
  const std::string& padding = op.text("padding");
  if (padding != "explicit")
    attributes.set("auto_pad", padding == "same_upper" ? "SAME_UPPER" : "SAME_LOWER");
  for (const std::string_view name : {"dilations", "pads", "strides"}) {
    const Attribute* list = op.attributes.find(name);
    if (list != nullptr && (name != "pads" || padding == "explicit")) attributes.set(name, *list);
  }
  return attributes;
}

void windowLimits(NodeLimits& limits) {
  if (!limits.node().attributes.has("padding")) return;
  const Op& op = limits.op();
  const legalization::Window window = legalization::windowOf(op);
  const bool suitsAutoPad = std::ranges::all_of(window, [](const WindowAxis& axis) {
    return axis.dilation == 1 && provedAtMost(mostLeftOver(axis), 0);
  });
  limits.require(suitsAutoPad && !op.is("deform_conv"),
                 fitsPadsAttribute(op, window) ? "automatic_padding" : "padding",
                 "ONNX Runtime has no automatic padding with these strides and dilations");
}

Attributes importConvAttributes(NodeImport& in, int kernel) {
  const std::optional<Ints> window = in.ints("kernel_shape");
  if (window && window->size() <= 3) in.assumeRank(kernel, static_cast<int>(window->size()) + 2);
  if (in.type(0).ranked) in.assumeRank(kernel, in.rank(0));
  declineUnless(in.rank(kernel) >= 3 && in.rank(kernel) <= 5);
  in.assumeRank(0, in.rank(kernel));
  const Dims actual(in.shape(kernel).begin() + 2, in.shape(kernel).end());
  check(!window || std::ranges::equal(actual, toDims(*window), std::not_fn(provedDifferent)),
        "expected the kernel_shape {}, found {}", actual, window.value_or(Ints{}));
  Attributes attributes = importWindow(in);
  if (attributes.has("padding") && in.kind() != "ConvTranspose") {
    // With this many inputs left over, ONNX Runtime moves the windows and other runtimes do not.
    constexpr int64_t kMovesWindows = 3;
    for (const WindowAxis& axis :
         windowAxes({&opNamed("conv"), attributes, {{in.type(0)}}}, actual))
      declineUnless(!provedAtMost(kMovesWindows, mostLeftOver(axis)));
  }
  in.copy("group", attributes, "groups");
  return attributes;
}

Attributes exportConvAttributes(const Op& op, int kernel) {
  Attributes attributes = exportWindow(op);
  if (op.integer("groups") != 1) attributes.set("group", op.integer("groups"));
  const Dims shape = layoutOf(op, *op.def->findAttribute("kernel_layout")).undo(op.shape(kernel));
  const Dims window(shape.begin() + 2, shape.end());
  if (allStatic(window)) attributes.set("kernel_shape", window);
  return attributes;
}

}  // namespace reaxis::onnx
