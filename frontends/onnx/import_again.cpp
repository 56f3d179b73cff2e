#include "frontends/onnx/import_again.h"

#include <algorithm>
#include <memory>
#include <unordered_set>

#include "core/ir/op_hooks.h"
#include "core/support/check.h"
#include "core/support/permutation.h"
#include "frontends/onnx/codec.h"
#include "frontends/onnx/envelope.h"
#include "frontends/onnx/importer.h"
#include "frontends/onnx/omitted_ports.h"

namespace reaxis::onnx {
namespace {

bool saysMore(const Type& now, const Type& old) {
  const auto addsNothing = [](const Dim& a, const Dim& b) { return a.isUnknown() || a == b; };
  return now.dtype != old.dtype || now.ranked != old.ranked ||
         !std::ranges::equal(now.shape, old.shape, addsNothing);
}

}  // namespace

NodeForm formOfOpaque(const Node& opaque) {
  NodeForm form = nodeFromBytes(opaque.origin.extra);
  form.name = opaque.origin.name;
  form.domain = opaque.origin.domain;
  form.kind = opaque.origin.kind;
  form.rest = opaque.origin.extra;
  form.attributes = opaque.attributes;
  form.attributes.erase(kOmittedAttribute);
  form.outputs.clear();
  for (size_t i = 0; i < opaque.results.size(); ++i)
    form.outputs.emplace_back(isOmitted(opaque, i) ? "" : "named");
  return form;
}

std::optional<ValueIds> ModelImporter::importAgain(Builder& builder, const Node& opaque,
                                                   bool lackedRank) {
  const NodeForm form = formOfOpaque(opaque);
  if (calledFunction(form) != nullptr) return std::nullopt;
  Scope scope{builder};
  const Site site{form, opaque.operands, scope};
  std::vector<NodeId>& added = graph_[builder.region()].nodes;
  const size_t firstNewNode = added.size();
  try {
    ValueIds results = importUnderstood(site);
    results.resize(opaque.results.size(), ValueId::None);
    for (size_t i = 0; i < results.size(); ++i) {
      if (results[i] == ValueId::None) results[i] = opaque.results[i];
    }
    return results;
  } catch (const Declined&) {
    added.resize(firstNewNode);
  } catch (const Error&) {
    // With all its ranks it was kept in spite of this error, so the sizes are not to blame.
    if (lackedRank) throw;
    added.resize(firstNewNode);
  }
  // Runtimes refuse this when they load a model, even in a branch that never runs.
  if (lackedRank && contains(Strings{"GRU", "LSTM", "RNN"}, form.kind) &&
      opaque.operands[0] != ValueId::None) {
    const Type& steps = builder.type(opaque.operands[0]);
    check(!steps.ranked || steps.rank() == 3, "expected an input of rank 3, found {}", steps);
  }
  const std::vector<Type> old = graph_.op(opaque).results;
  const std::vector<Type> types = opaqueTypes(site, old);
  if (std::ranges::equal(types, old, std::not_fn(saysMore))) return std::nullopt;
  return builder.insert(opaque, types);
}

NodeRewrite importingAgain(Graph& graph) {
  struct State {
    explicit State(Graph& graph)
        : model(loadEnvelope(graph).value_or(Model{})), importer(model, graph, rules, true) {}

    Model model;
    OpRules rules;
    ModelImporter importer;
  };
  std::unordered_set<const Node*> lackRank;
  graph.forEachNode([&](NodeId id) {
    for (ValueId operand : graph[id].operands) {
      if (operand != ValueId::None && !graph[operand].type.ranked) lackRank.insert(&graph[id]);
    }
  });
  return [&graph, lackRank, state = std::shared_ptr<State>()](
             Builder& builder, const Node& node) mutable -> Replacement {
    if (!isOpaque(*node.def) || !node.regions.empty() || node.operands.empty() ||
        !isDefaultDomain(node.origin.domain) || !fixedOpset(graph))
      return std::nullopt;
    if (!state) state = std::make_shared<State>(graph);
    return withContext(
        [&] { return describe(graph, node); },
        [&] { return state->importer.importAgain(builder, node, lackRank.contains(&node)); });
  };
}

}  // namespace reaxis::onnx
