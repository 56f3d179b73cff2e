#include "passes/layout/pins.h"

#include "core/ir/op_hooks.h"
#include "core/support/check.h"
#include "core/support/permutation.h"

namespace reaxis::layout {
namespace {

bool describesData(const AttributeDef& attribute) {
  return attribute.kind == AttributeKind::Layout && attribute.leadingAxes == "NC";
}

NamedLayout kernelLayoutFor(const NamedLayout& data, const Op& op, const AttributeDef& attribute) {
  const std::string& leading = attribute.leadingAxes;
  if (data.withSpatialRank(2).name() == "NHWC") return {"OHWI", leading};
  std::string name = leading + "HW";
  // A depthwise kernel has a single input channel, and so no block of them.
  const Dims shape = layoutOf(op, attribute).undo(op.shape(attribute.operands[0]));
  for (const char axis : {'I', 'O'}) {
    const int64_t block = data.blockSize(1);
    if (block > 1 && exactDiv(shape[leading.find(axis)], block))
      name += fmt::format("{}{}", block, axis);
  }
  return {name, leading};
}

std::optional<Arrangement> tryLayouts(const Op& op, const NamedLayout& data,
                                      const std::string& kernel) {
  std::map<std::string, NamedLayout> layouts;
  for (const AttributeDef& attribute : op.def->attributes) {
    if (attribute.kind != AttributeKind::Layout) continue;
    const auto chosen = [&] {
      if (describesData(attribute)) return data;
      return kernel.empty() ? kernelLayoutFor(data, op, attribute)
                            : NamedLayout(kernel, attribute.leadingAxes);
    };
    layouts.emplace(attribute.name,
                    chosen().withSpatialRank(layoutOf(op, attribute).spatialRank()));
  }
  return arrangeSpatial(op, layouts);
}

std::string withoutBlocks(const std::string& name) {
  return name.substr(0, name.find_first_of("0123456789"));
}

}  // namespace

std::optional<NamedLayout> dataLayoutOf(const Op& op) {
  const auto attribute = std::ranges::find_if(op.def->attributes, describesData);
  if (attribute == op.def->attributes.end()) return std::nullopt;
  return layoutOf(op, *attribute);
}

void checkOptions(const LayoutOptions& options) {
  const auto checkName = [](const std::string& name, std::string_view leadingAxes) {
    NamedLayout(name, leadingAxes).name();
  };
  spelledOut(options.to);
  Strings spatialOps;
  for (const OpDef* def : options.perOp.empty() ? std::vector<const OpDef*>() : registeredOps()) {
    if (isSpatial(*def)) spatialOps.push_back(def->name);
  }
  for (const auto& [op, layouts] : options.perOp) {
    check(contains(spatialOps, op), "no op with a layout is named '{}'; they are: {}", op,
          fmt::join(spatialOps, ", "));
    checkName(layouts.data, "NC");
    if (!layouts.kernel.empty()) checkName(layouts.kernel, "OI");
  }
  for (const auto* ports : {&options.inputs, &options.outputs}) {
    for (const PortLayout& port : *ports) {
      if (port.layout != "auto") checkName(port.layout, "NC");
    }
  }
}

std::vector<OpLayouts> allowedLayouts(const Context& context, const Graph& graph, const Node& node,
                                      const Op& op) {
  const LayoutOptions& options = context.options;
  std::optional<OpLayouts> wanted = options.perNode ? options.perNode(graph, node) : std::nullopt;
  if (!wanted) {
    const auto byName = options.perOp.find(node.def->name);
    wanted = byName != options.perOp.end() ? byName->second : OpLayouts{options.to};
  }
  if (wanted->data == options.to && options.to != kAnyLayout)
    return {context.target.layoutsFor(op, {context.dataLayout, wanted->kernel})};
  Strings names =
      wanted->data == kAnyLayout ? context.target.layoutsOffered(op) : Strings{wanted->data};
  if (names.empty()) names = {dataLayoutOf(op).value_or(NamedLayout("NCHW", "NC")).name()};
  std::vector<OpLayouts> allowed;
  for (const std::string& name : names)
    allowed.push_back(context.target.layoutsFor(op, {spelledOut(name), wanted->kernel}));
  return allowed;
}

Arrangement pinnedArrangement(const Op& op, const OpLayouts& wanted) {
  const NamedLayout data(wanted.data, "NC");
  std::optional<Arrangement> arrangement = tryLayouts(op, data, wanted.kernel);
  if (!arrangement) arrangement = tryLayouts(op, data, withoutBlocks(wanted.kernel));
  if (!arrangement)
    arrangement = tryLayouts(op, {withoutBlocks(wanted.data), "NC"}, withoutBlocks(wanted.kernel));
  check(arrangement.has_value(), "the extents are too intricate to change the layout");
  return std::move(*arrangement);
}

bool missesBlocks(const Op& op, const OpLayouts& wanted) {
  if (!NamedLayout(wanted.data, "NC").isBlocked()) return false;
  const std::optional<NamedLayout> layout = dataLayoutOf(op);
  return layout && !layout->isBlocked();
}

}  // namespace reaxis::layout
