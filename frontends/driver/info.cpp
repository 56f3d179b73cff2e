#include "frontends/driver/info.h"

#include "core/ir/op_traits.h"
#include "frontends/driver/convert.h"
#include "passes/layout/ports.h"

namespace reaxis {
namespace {

Inventory inventoryOfIr(const Graph& graph) {
  Inventory inventory;
  graph.forEachNode([&](NodeId id) {
    const Node& node = graph[id];
    if (isConstant(node)) {
      inventory.weightBytes += graph.constant(node.results[0])->byteSize();
    } else {
      ++inventory.operators[node.def->name];
    }
  });
  return inventory;
}

std::optional<Coding> codingAround(const Graph& graph, bool isInput, size_t position) {
  if (auto held = (isInput ? codingOfInput : codingOfOutput)(graph, position)) return held;
  if (!isInput) return codingBeforeOutput(graph, position);
  const std::vector<Coding> codings = codingsAfterInput(graph, position);
  return codings.size() == 1 ? std::optional(codings[0]) : std::nullopt;
}

std::vector<report::PortInfo> portInfos(const Graph& graph, bool isInput) {
  const std::vector<int> channelAxes = layout::findChannelAxes(graph);
  std::vector<report::PortInfo> infos;
  for (const Port& port : isInput ? graph.inputs : graph.outputs) {
    const ValueId value = (isInput ? graph.body().arguments : graph.body().results)[infos.size()];
    const Type& type = graph[value].type;
    const std::optional<NamedLayout> layout =
        layout::imageLayout(type, channelAxes[indexOf(value)]);
    // A file may know more of an output than Reaxis can derive.
    const bool isDeclared = !isInput && port.declared && port.declared->ranked && !type.isStatic();
    infos.push_back({port.name, isDeclared ? *port.declared : type, layout ? layout->name() : "",
                     codingAround(graph, isInput, infos.size()), port.fallback.has_value()});
  }
  return infos;
}

}  // namespace

report::ModelInfo readInfo(const Readable& model, const LoadOptions& options) {
  const Format& format = inputFormat(model.name());
  const Graph graph = loadFor(model, format, options);
  return aboutFile(model.name(), [&]() -> report::ModelInfo {
    return {format.name(), portInfos(graph, true), portInfos(graph, false),
            format.inventory ? format.inventory(model, options) : inventoryOfIr(graph),
            metadataOf(graph)};
  });
}

}  // namespace reaxis
