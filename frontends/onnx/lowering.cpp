#include "frontends/onnx/lowering.h"

#include <algorithm>

#include "core/ir/arenas.h"
#include "core/ir/op_hooks.h"
#include "core/support/check.h"
#include "frontends/onnx/codec.h"
#include "frontends/onnx/custom_ops.h"
#include "frontends/onnx/mapping.h"
#include "frontends/onnx/omitted_ports.h"

namespace reaxis::onnx {
namespace {

/// The call as the source had it.
ValueIds lowerCall(Builder& builder, const Node& node) {
  const Graph& graph = builder.graph();
  const NodeForm call = nodeFromBytes(graph[node.regions[0]].origin.extra);
  return insertWithGaps(builder,
                        {&opNamed("opaque"),
                         node.operands,
                         call.attributes,
                         {node.origin.name, call.domain, call.kind, call.rest}},
                        graph.op(node).results, namedPortsOf(call));
}

}  // namespace

void Opset::require(int needed) const {
  if (version >= needed) return;
  check(!fixed, "it takes opset {} to write this, and the model has opset {}", needed, version);
  throw NeedsOpset{needed};
}

Lowering::Lowering(Graph& graph, Opset opset, const OnnxWriteOptions& options,
                   const std::vector<Function>& kept)
    : graph_(graph), opset_(opset), options_(options) {
  for (const Function& function : kept) {
    if (isLayoutDomain(function.domain)) takenNames_.insert(function.name);
  }
}

std::vector<Function> Lowering::run() {
  rewriteNodes(graph_, [this](Builder& builder, const Node& node) {
    const size_t nodesBefore = graph_.nodeCount();
    const Replacement results =
        withContext([&] { return describe(graph_, node); }, [&] { return lower(builder, node); });
    const bool isInPlace = results && graph_.nodeCount() > nodesBefore &&
                           takeOverNewest(node, *results, builder.region());
    return isInPlace ? std::nullopt : results;
  });
  return defineFunctions();
}

bool Lowering::takeOverNewest(const Node& old, const ValueIds& results, RegionId region) {
  const auto newestId = static_cast<NodeId>(graph_.nodeCount() - 1);
  Node& newest = graph_[newestId];
  std::vector<NodeId>& nodes = graph_[region].nodes;
  const auto isAlike = [&](ValueId a, ValueId b) {
    return graph_[a].type == graph_[b].type && !graph_[a].contents && graph_[b].name.empty();
  };
  if (nodes.empty() || nodes.back() != newestId || !isOpaque(*newest.def) || results.empty() ||
      newest.results != results || indexOf(results.back()) + 1 != graph_.valueCount() ||
      !newest.regions.empty() || !old.regions.empty() || newest.origin.kind.empty() ||
      !std::ranges::equal(old.results, results, isAlike)) {
    return false;
  }
  const NodeId id = graph_[old.results[0]].producer;
  Node& node = graph_[id];
  node.def = newest.def;
  node.operands = std::move(newest.operands);
  node.attributes = std::move(newest.attributes);
  node.origin = std::move(newest.origin);
  for (Callee& callee : callees_) {
    if (callee.calls.back() == newestId) callee.calls.back() = id;
  }
  nodes.pop_back();
  Arenas::dropNewestNode(graph_);
  return true;
}

std::vector<Function> Lowering::defineFunctions() {
  const bool channelsLast = std::ranges::all_of(
      callees_, [](const Callee& callee) { return callee.form.isChannelsLast(); });
  const std::string_view domain = channelsLast ? kChannelsLastDomain : kOtherLayoutsDomain;
  std::vector<Function> functions;
  for (const auto& [form, calls] : callees_) {
    std::string stem = form.suggestedName();
    const auto takesMore = [&, inputs = form.inputs](const Callee& other) {
      return other.form.inputs > inputs && other.form.suggestedName() == stem;
    };
    if (std::ranges::any_of(callees_, takesMore)) stem += fmt::format("_{}inputs", form.inputs);
    std::string name = stem;
    for (int number = 2; !takenNames_.insert(name).second; ++number)
      name = fmt::format("{}_{}", stem, number);
    functions.push_back(form.define(name, domain, opset_.version));
    for (NodeId call : calls) {
      graph_[call].origin.domain = domain;
      graph_[call].origin.kind = name;
    }
  }
  return functions;
}

Replacement Lowering::lower(Builder& builder, const Node& node) {
  if (isOpaque(*node.def) || isViewOrConstant(node)) return std::nullopt;
  if (node.is("call")) return lowerCall(builder, node);
  if (node.is("custom")) return lowerCustom(builder, node);
  const Spelling* spelling = spellingOf(*node.def);
  ensure(spelling != nullptr && spelling->write != nullptr, "the graph is legal for ONNX");
  opset_.require(spelling->sinceOpset);
  NodeExport out(*this, builder, node);
  return spelling->write(out);
}

// Calls with different numbers of inputs share no function: inlined, the shorter one would end in
// an empty input, on which ONNX Runtime's WebGPU provider crashes.
void Lowering::callFunction(NodeId id, const PortLayouts& layouts) {
  const Node& node = graph_[id];
  auto callee = std::ranges::find_if(callees_, [&](const Callee& other) {
    return other.form.kind == node.origin.kind && other.form.inputs == node.operands.size() &&
           other.form.results == node.results.size() && other.form.layouts == layouts;
  });
  if (callee == callees_.end()) {
    callee = callees_.insert(
        callee, Callee{{node.origin.kind, layouts, node.operands.size(), node.results.size()}});
  }
  for (const auto& [name, value] : node.attributes)
    callee->form.attributes[name] = attributeTypeOf(value);
  callee->calls.push_back(id);
}

}  // namespace reaxis::onnx
