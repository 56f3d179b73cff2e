#include "frontends/onnx/layout_function.h"

#include <algorithm>

#include "core/support/check.h"
#include "core/support/permutation.h"

namespace reaxis::onnx {
namespace {

/// Writes a function's body. An axis is known by its channels-first number, and its block by that
/// number plus the rank.
class Body {
 public:
  std::vector<NodeForm> nodes;

  std::string add(std::string kind, Strings inputs, Attributes attributes = {}) {
    // A runtime's profile shows the name, if the node is left after inlining.
    nodes.push_back({.name = fmt::format("step{}", nodes.size()),
                     .kind = std::move(kind),
                     .inputs = std::move(inputs),
                     .outputs = {fmt::format("t{}", nodes.size())},
                     .attributes = std::move(attributes)});
    return nodes.back().outputs[0];
  }

  // Blocks are merged and split at the end of the shape, where 0 and -1 suit every size.
  std::string toChannelsFirst(std::string value, const NamedLayout& layout) {
    const int rank = layout.spatialRank() + 2;
    Ints axes = axesOf(layout);
    for (const int64_t block : Ints(axes.begin() + rank, axes.end())) {
      value = arrange(value, axes, movedToEnd(axes, {block - rank, block}));
      axes.pop_back();
      value = reshapeEnd(value, axes.size() - 1, {-1});
    }
    return arrange(value, axes, countUp(0, rank));
  }

  std::string fromChannelsFirst(std::string value, const NamedLayout& layout) {
    const int rank = layout.spatialRank() + 2;
    const Ints wanted = axesOf(layout);
    const Ints blockSizes = toInts(layout.apply(Dims(rank, 0)));
    Ints axes = countUp(0, rank);
    for (const int64_t block : Ints(wanted.begin() + rank, wanted.end())) {
      value = arrange(value, axes, movedToEnd(axes, {block - rank}));
      value = reshapeEnd(value, axes.size() - 1, {-1, blockSizes[axes.size()]});
      axes.push_back(block);
    }
    return arrange(value, axes, wanted);
  }

 private:
  static Ints axesOf(const NamedLayout& layout) {
    const int rank = layout.spatialRank() + 2;
    Ints axes = layout.sourceAxes();
    for (size_t i = rank; i < axes.size(); ++i) axes[i] += rank;
    return axes;
  }

  static Ints movedToEnd(Ints axes, const Ints& last) {
    std::erase_if(axes, [&](int64_t axis) { return contains(last, axis); });
    axes.insert(axes.end(), last.begin(), last.end());
    return axes;
  }

  std::string arrange(const std::string& value, Ints& axes, const Ints& wanted) {
    Ints perm;
    for (int64_t axis : wanted) perm.push_back(std::ranges::find(axes, axis) - axes.begin());
    axes = wanted;
    return std::ranges::is_sorted(perm) ? value : add("Transpose", {value}, {{"perm", perm}});
  }

  std::string reshapeEnd(const std::string& value, size_t kept, Ints end) {
    end.insert(end.begin(), kept, 0);
    return add("Reshape", {value, add("Constant", {}, {{"value", Tensor::list(end)}})});
  }
};

// A parameter's name ends in its layout, which is how recognize() knows what to expect.
Strings parameterNames(const char* prefix, size_t count,
                       const std::map<int, std::string>& layouts) {
  Strings names;
  for (size_t i = 0; i < count; ++i) names.push_back(fmt::format("{}{}", prefix, i));
  for (const auto& [position, layout] : layouts) names.at(position) += "_" + layout;
  return names;
}

std::map<int, std::string> layoutsInNames(const Strings& names) {
  std::map<int, std::string> layouts;
  for (int i = 0; i < std::ssize(names); ++i) {
    if (const size_t end = names[i].find('_'); end != std::string::npos)
      layouts[i] = names[i].substr(end + 1);
  }
  return layouts;
}

bool sameNode(const NodeForm& a, const NodeForm& b) {
  return a.kind == b.kind && a.domain == b.domain && a.inputs == b.inputs &&
         a.outputs == b.outputs && a.attributes == b.attributes && a.references == b.references &&
         a.subgraphs.empty() && !a.hasUnknownParts && a.overload.empty();
}

ValueId reordered(Builder& builder, ValueId value, const Layout& layout, const Dims& shape) {
  const Reordering steps = layout.reordering();
  return builder.reshape(builder.transpose(builder.reshape(value, steps.shape), steps.perm), shape);
}

}  // namespace

PortLayouts PortLayouts::channelsLast(int rank) {
  const std::string name = NamedLayout("NHWC", "NC").withSpatialRank(rank - 2).name();
  return {{{0, name}}, {{0, name}}};
}

NamedLayout LayoutFunction::layout(const std::string& name) const {
  return {name, contains(name, 'N') ? "NC" : (kind == "ConvTranspose" ? "IO" : "OI")};
}

bool LayoutFunction::isChannelsLast() const {
  const auto isLast = [&](const std::pair<const int, std::string>& port) {
    const std::string& name = port.second;
    const NamedLayout last = layout(contains(name, 'N') ? "NHWC" : "OHWI");
    return name == last.withSpatialRank(layout(name).spatialRank()).name();
  };
  return layouts.operands.contains(0) && layouts.results.contains(0) &&
         (kind != "Conv" || layouts.operands.contains(1)) &&
         std::ranges::all_of(layouts.operands, isLast) &&
         std::ranges::all_of(layouts.results, isLast);
}

std::string LayoutFunction::suggestedName() const {
  const auto& ports = layouts.operands.empty() ? layouts.results : layouts.operands;
  std::string name = fmt::format("{}{}d", kind, layout(ports.begin()->second).spatialRank());
  if (results > 1) name += fmt::format("_{}results", results);
  if (isChannelsLast()) return name;
  for (const auto& [position, layout] : ports) name += "_" + layout;
  return name;
}

Function LayoutFunction::define(std::string name, std::string_view domain, int opset) const {
  Function function{std::move(name), std::string(domain),
                    parameterNames("in", inputs, layouts.operands),
                    parameterNames("out", results, layouts.results)};
  function.opsets = {{"", opset}};
  Body body;
  NodeForm op{.kind = kind, .inputs = function.inputs, .outputs = function.outputs};
  for (const auto& [attribute, type] : attributes) {
    function.attributeNames.push_back(attribute);
    op.references.push_back({attribute, attribute, type});
  }
  for (const auto& [i, name] : layouts.operands)
    op.inputs[i] = body.toChannelsFirst(op.inputs[i], layout(name));
  for (const auto& [i, name] : layouts.results) op.outputs[i] = fmt::format("result{}", i);
  Strings standard = op.outputs;
  if (kind == kGroupNorm) {
    const std::string x = op.inputs[0];
    op.kind = "InstanceNormalization";
    op.inputs = {body.add("Reshape", {x, op.inputs.at(3)}), op.inputs[1], op.inputs[2]};
    body.nodes.push_back(op);
    standard[0] = body.add("Reshape", {standard[0], body.add("Shape", {x})});
  } else {
    body.nodes.push_back(op);
  }
  for (const auto& [i, name] : layouts.results) {
    body.fromChannelsFirst(standard[i], layout(name));
    body.nodes.back().outputs[0] = function.outputs[i];
  }
  function.nodes = std::move(body.nodes);
  return function;
}

std::optional<LayoutFunction> LayoutFunction::recognize(const Function& function) {
  const auto op = std::ranges::find_if(function.nodes, [](const NodeForm& node) {
    return !contains(Strings{"Transpose", "Reshape", "Shape", "Constant"}, node.kind);
  });
  if (op == function.nodes.end() || function.hasUnknownParts || !function.defaults.empty())
    return std::nullopt;
  const bool isGroupNorm = op->kind == "InstanceNormalization" && function.inputs.size() == 4;
  LayoutFunction found{isGroupNorm ? std::string(kGroupNorm) : op->kind,
                       {layoutsInNames(function.inputs), layoutsInNames(function.outputs)},
                       function.inputs.size(),
                       function.outputs.size()};
  if (op->kind == kGroupNorm || found.layouts.operands.empty() || found.results == 0)
    return std::nullopt;
  for (const Reference& reference : op->references)
    found.attributes[reference.name] = reference.type;
  try {
    const Function expected = found.define("", "", 0);
    const bool same = function.inputs == expected.inputs && function.outputs == expected.outputs &&
                      std::ranges::equal(function.nodes, expected.nodes, sameNode);
    return same ? std::optional(found) : std::nullopt;
  } catch (const Error&) {
    return std::nullopt;  // A parameter's name ended in something other than a layout.
  }
}

ValueId toChannelsFirst(Builder& builder, ValueId value, const NamedLayout& layout) {
  const Dims shape = layout.undo(builder.type(value).shape);
  if (!layout.isBlocked()) return builder.transpose(value, inverted(layout.sourceAxes()));
  return reordered(builder, value, layout.layout(shape).inverse(), shape);
}

ValueId fromChannelsFirst(Builder& builder, ValueId value, const NamedLayout& layout) {
  const Dims shape = builder.type(value).shape;
  if (!layout.isBlocked()) return builder.transpose(value, layout.sourceAxes());
  return reordered(builder, value, layout.layout(shape), layout.apply(shape));
}

}  // namespace reaxis::onnx
