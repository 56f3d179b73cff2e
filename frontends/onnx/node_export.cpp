#include "frontends/onnx/node_export.h"

#include "core/ir/op_hooks.h"
#include "core/support/check.h"
#include "frontends/onnx/lowering.h"
#include "frontends/onnx/mapping.h"
#include "frontends/onnx/runtime_kernels.h"

namespace reaxis::onnx {
namespace {

Node opaqueNode(std::string_view kind, ValueIds operands, Attributes attributes) {
  while (!operands.empty() && operands.back() == ValueId::None) operands.pop_back();
  const size_t colon = kind.find(':');
  const std::string_view domain = colon == std::string_view::npos ? "" : kind.substr(0, colon);
  static const OpDef& kOpaque = builtInOp("opaque");
  return {&kOpaque,
          std::move(operands),
          std::move(attributes),
          {.domain = std::string(domain), .kind = std::string(kind.substr(colon + 1))}};
}

}  // namespace

NodeExport::NodeExport(Lowering& lowering, Builder& builder, const Node& node)
    : lowering_(lowering), builder_(builder), node_(node), op_(builder.graph().op(node)) {}

int NodeExport::opset() const { return lowering_.opset().version; }

void NodeExport::requireOpset(int version) const { lowering_.opset().require(version); }

bool NodeExport::callsLayoutFunctions() const { return lowering_.callsFunctions(); }

ValueIds NodeExport::emit(std::string_view kind, ValueIds operands, Attributes attributes,
                          const std::vector<Type>& results) {
  Node node = opaqueNode(kind, std::move(operands), std::move(attributes));
  node.origin.name = node_.origin.name;
  node.origin.extra = node_.origin.extra;
  return builder_.insert(std::move(node), results.empty() ? op_.results : results);
}

ValueIds NodeExport::emitWithRegions(std::string_view kind, ValueIds operands,
                                     Attributes attributes, const Strings& regionNames) {
  Graph& graph = builder_.graph();
  ValueIds results = emit(kind, {}, std::move(attributes));
  Node& node = graph[graph[builder_.region()].nodes.back()];
  node.operands = std::move(operands);
  node.regions = node_.regions;
  for (size_t i = 0; i < regionNames.size(); ++i)
    graph[node.regions[i]].origin.kind = regionNames[i];
  return results;
}

ValueId NodeExport::emitHelper(std::string_view kind, ValueIds operands, Attributes attributes,
                               Type result) {
  return builder_.insert(opaqueNode(kind, std::move(operands), std::move(attributes)),
                         {std::move(result)})[0];
}

ValueId NodeExport::add(std::string_view op, ValueIds operands, Attributes attributes) {
  Graph& graph = builder_.graph();
  const ValueId result = builder_.add(op, std::move(operands), std::move(attributes));
  std::vector<NodeId>& nodes = graph[builder_.region()].nodes;
  const NodeId id = nodes.back();
  nodes.pop_back();
  const Replacement lowered = lowering_.lower(builder_, graph[id]);
  if (!lowered) nodes.push_back(id);
  return lowered ? lowered->at(0) : result;
}

ValueIds NodeExport::emitSpatial(std::string_view kind, ValueIds operands, Attributes attributes) {
  PortLayouts layouts;
  for (const AttributeDef& attribute : op_.def->attributes) {
    if (attribute.kind != AttributeKind::Layout) continue;
    const NamedLayout layout = layoutOf(op_, attribute);
    if (layout.isChannelsFirst()) continue;
    for (const int i : attribute.operands) {
      if (op_.has(i)) layouts.operands[i] = layout.name();
    }
    for (const int i : attribute.results) {
      if (i < std::ssize(op_.results)) layouts.results[i] = layout.name();
    }
  }
  return emitSpatial(kind, std::move(operands), std::move(attributes), layouts);
}

ValueIds NodeExport::emitSpatial(std::string_view kind, ValueIds operands, Attributes attributes,
                                 const PortLayouts& layouts, const std::vector<Type>& results) {
  if (layouts.operands.empty() && layouts.results.empty())
    return emit(kind, std::move(operands), std::move(attributes), results);
  const Type& data = builder_.type(operands.at(0));
  if (lowering_.forOnnxRuntime() &&
      !(hasChannelsLastKernel(kind, data.dtype, opset()) && data.rank() <= 5 &&
        layouts == PortLayouts::channelsLast(data.rank()))) {
    return emitBetweenTransposes(kind, std::move(operands), std::move(attributes), layouts,
                                 results.empty() ? op_.results : results);
  }
  ValueIds values = emit(kind, std::move(operands), std::move(attributes), results);
  const NodeId id = builder_.graph()[values.at(0)].producer;
  if (lowering_.forOnnxRuntime()) {
    builder_.graph()[id].origin.domain = kRuntimeDomain;
  } else {
    lowering_.callFunction(id, layouts);
  }
  return values;
}

ValueIds NodeExport::emitBetweenTransposes(std::string_view kind, ValueIds operands,
                                           Attributes attributes, const PortLayouts& layouts,
                                           std::vector<Type> results) {
  const LayoutFunction form{std::string(kind)};
  for (const auto& [i, name] : layouts.operands)
    operands[i] = toChannelsFirst(builder_, operands[i], form.layout(name));
  for (const auto& [i, name] : layouts.results)
    results[i] = {results[i].dtype, form.layout(name).undo(results[i].shape)};
  ValueIds values = emit(kind, std::move(operands), std::move(attributes), results);
  for (const auto& [i, name] : layouts.results)
    values[i] = fromChannelsFirst(builder_, values[i], form.layout(name));
  return values;
}

ValueId NodeExport::emitGroupNorm(ValueId x, ValueId scale, ValueId bias, int64_t groups,
                                  double epsilon) {
  const Type type = builder_.type(x);
  const PortLayouts layouts = PortLayouts::channelsLast(type.rank());
  const Attributes attributes = {{"epsilon", epsilon}};
  if (!lowering_.forOnnxRuntime())
    return emitSpatial(kGroupNorm, {x, scale, bias, list({0, groups, -1})}, attributes, layouts,
                       {type})[0];
  const NamedLayout layout(layouts.operands.at(0), "NC");
  const Dims shape = layout.undo(type.shape);
  const Dims grouped = {shape[0], groups,
                        floorDiv(product({shape.begin() + 1, shape.end()}), groups)};
  const ValueId input = builder_.reshape(toChannelsFirst(builder_, x, layout), grouped);
  const ValueId result =
      emit("InstanceNormalization", {input, scale, bias}, attributes, {{type.dtype, grouped}})[0];
  return fromChannelsFirst(builder_, builder_.reshape(result, shape), layout);
}

}  // namespace reaxis::onnx
