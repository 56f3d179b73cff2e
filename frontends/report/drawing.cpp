#include "frontends/report/drawing.h"

#include <algorithm>

#include "core/ir/source_names.h"
#include "frontends/report/wording.h"
#include "passes/layout/movement.h"

namespace reaxis::report {

std::string_view colourOf(const std::string& layout) {
  if (layout.empty()) return "#8b95a1";
  if (layout.find_first_of("0123456789") != std::string::npos) return "#9a6bd6";
  return layout.ends_with('C') ? "#12a182" : "#3b82d6";
}

Drawing::Drawing(const Graph& graph, const SymbolSizes& assumedSizes)
    : graph_(graph),
      layouts_(layout::nameLayouts(graph)),
      runTime_(findRunTimeValues(graph)),
      movedBytes_(graph.nodeCount()),
      ofValue_(graph.valueCount()),
      ofNode_(graph.nodeCount()) {
  const NominalSizes sizes(graph, assumedSizes);
  for (NodeId id : findMovingTransposes(graph, sizes))
    movedBytes_[indexOf(id)] = wholeBytes(sizes.bytes(graph[graph[id].results[0]].type));
  const Region& body = graph.body();
  for (size_t i = 0; i < body.arguments.size(); ++i)
    add({"input", graph.inputs[i].name}, {}, {body.arguments[i]});
  addRegion(RegionId::Body, 0);
  for (size_t i = 0; i < body.results.size(); ++i)
    add({"output", graph.outputs[i].name}, {body.results[i]}, {});
}

std::optional<size_t> Drawing::vertexOf(const layout::Culprit& place) const {
  if (place.node != NodeId::None) return ofNode_[indexOf(place.node)];
  return place.position + (place.isInput ? 0 : vertices_.size() - graph_.outputs.size());
}

void Drawing::addRegion(RegionId region, int depth) {
  for (NodeId id : graph_[region].nodes) addNode(id, depth);
}

void Drawing::addNode(NodeId id, int depth) {
  const Node& node = graph_[id];
  const auto isData = [&](ValueId v) { return runTime_[indexOf(v)] && !graph_[v].contents; };
  if (movedBytes_[indexOf(id)] == 0 && std::ranges::none_of(node.results, isData)) return;
  ValueIds reads = node.operands;
  for (RegionId inner : node.regions) {
    for (ValueId argument : graph_[inner].arguments)
      add({.op = "argument", .name = graph_[argument].name, .depth = depth + 1}, {}, {argument});
    addRegion(inner, depth + 1);
    reads.insert(reads.end(), graph_[inner].results.begin(), graph_[inner].results.end());
  }
  ofNode_[indexOf(id)] = add({.op = sourceKindOf(node),
                              .name = sourceNameOf(graph_, node),
                              .depth = depth,
                              .bytes = movedBytes_[indexOf(id)]},
                             reads, node.results);
}

size_t Drawing::add(Vertex vertex, const ValueIds& reads, const ValueIds& writes) {
  const ValueId shown = writes.empty() ? reads[0] : writes[0];
  vertex.op = legible(vertex.op);
  vertex.name = legible(vertex.name);
  vertex.type = legible(toString(graph_[shown].type));
  vertex.layout = layouts_[indexOf(shown)];
  for (ValueId value : reads) {
    if (value != ValueId::None && ofValue_[indexOf(value)])
      vertex.edges.push_back({*ofValue_[indexOf(value)], layouts_[indexOf(value)]});
  }
  for (ValueId value : writes) ofValue_[indexOf(value)] = vertices_.size();
  vertices_.push_back(std::move(vertex));
  return vertices_.size() - 1;
}

}  // namespace reaxis::report
