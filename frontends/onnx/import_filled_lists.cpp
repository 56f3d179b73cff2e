// A Loop that appends one tensor to a sequence in each iteration is read as a loop that stacks
// those tensors. The sequence is then split off the stack, and its readers look back through that
// split.
#include <algorithm>
#include <set>

#include "frontends/onnx/importer.h"

namespace reaxis::onnx {
namespace {

/// How many of a loop's inputs, and of its body's, come before the carried values.
constexpr int kLoopControls = 2;

int64_t readsOfName(const GraphForm& graph, const std::string& name) {
  int64_t reads = std::ranges::count(graph.outputs, name, &ValueInfo::name);
  for (const NodeForm& node : graph.nodes) {
    reads += std::ranges::count(node.inputs, name);
    for (const Subgraph& inner : node.subgraphs) reads += readsOfName(inner.graph, name);
  }
  return reads;
}

/// The position of the node that appends to a carried sequence, if nothing else touches that.
std::optional<int64_t> onlyAppendTo(const GraphForm& body, int64_t carried) {
  const std::string& before = body.inputs[kLoopControls + carried].name;
  const std::string& after = body.outputs[1 + carried].name;
  const auto append = std::ranges::find(body.nodes, Strings{after}, &NodeForm::outputs);
  if (append == body.nodes.end() || qualifiedKind(*append) != "SequenceInsert" ||
      append->inputs.size() != 2 || append->inputs[0] != before || readsOfName(body, before) != 1 ||
      readsOfName(body, after) != 1)
    return std::nullopt;
  return append - body.nodes.begin();
}

/// The loop without that carried sequence, and with the stack as its last output.
NodeForm stackingInstead(NodeForm loop, int64_t carried, int64_t append) {
  GraphForm& body = loop.subgraphs[0].graph;
  body.outputs.push_back({body.nodes[append].inputs[1]});
  body.nodes.erase(body.nodes.begin() + append);
  body.inputs.erase(body.inputs.begin() + kLoopControls + carried);
  body.outputs.erase(body.outputs.begin() + 1 + carried);
  loop.inputs.erase(loop.inputs.begin() + kLoopControls + carried);
  std::rotate(loop.outputs.begin() + carried, loop.outputs.begin() + carried + 1,
              loop.outputs.end());
  return loop;
}

/// The stack in the extents of its rows. Declines unless those are known from the first `earlier`
/// values, since the rows could otherwise differ in shape.
ValueId stackOfEqualRows(Builder& builder, ValueId stack, size_t earlier) {
  const Graph& graph = builder.graph();
  const Node* loop = graph.producer(stack, "loop");
  declineUnless(loop != nullptr && graph[stack].type.ranked);
  const int64_t result = std::ranges::find(loop->results, stack) - loop->results.begin();
  Dims shape = graph[graph[loop->regions[0]].results[1 + result]].type.shape;
  std::set<std::string> unknown;
  for (const Dim& extent : shape)
    extent.forEachSymbol([&](const std::string& symbol) { unknown.insert(symbol); });
  for (size_t i = 0; i < earlier && !unknown.empty(); ++i) {
    for (const Dim& extent : graph[static_cast<ValueId>(i)].type.shape)
      extent.forEachSymbol([&](const std::string& symbol) { unknown.erase(symbol); });
  }
  declineUnless(unknown.empty());
  shape.insert(shape.begin(), graph[stack].type.shape[0]);
  return builder.reshape(stack, shape);
}

}  // namespace

ValueIds ModelImporter::importFillingLoop(const Site& site, const GraphForm& body) {
  const int64_t count = std::ssize(site.inputs) - kLoopControls;
  declineUnless(std::ssize(body.outputs) > count && std::ssize(site.node.outputs) >= count);
  for (int64_t carried = 0; carried < count; ++carried) {
    const Node* start = graph_.producer(site.inputs[kLoopControls + carried], "opaque");
    if (start == nullptr || start->origin.kind != "SequenceEmpty") continue;
    const std::optional<int64_t> append = onlyAppendTo(body, carried);
    if (!append) continue;
    ValueIds inputs = site.inputs;
    inputs.erase(inputs.begin() + kLoopControls + carried);
    const size_t earlier = graph_.valueCount();
    const NodeForm stacking = stackingInstead(site.node, carried, *append);
    ValueIds results = importLoop({stacking, inputs, site.scope});
    Builder& builder = site.scope.builder;
    const Node split = {.def = &opNamed("opaque"),
                        .operands = {stackOfEqualRows(builder, results.back(), earlier)},
                        .attributes = {{"keepdims", 0}},
                        .origin = {.kind = "SplitToSequence"}};
    results.pop_back();
    results.insert(results.begin() + carried, builder.insert(split, {Type::unranked()})[0]);
    return results;
  }
  throw Declined{};
}

}  // namespace reaxis::onnx
