#include "passes/interface/retrace.h"

#include <algorithm>
#include <utility>

#include "core/ir/node_types.h"
#include "core/ir/op_hooks.h"
#include "core/shape/polynomial.h"
#include "core/support/check.h"

namespace reaxis {
namespace {

class Retracer {
 public:
  Retracer(Graph& graph, ExtentMap extents, const RetraceHooks& hooks)
      : graph_(graph), extents_(std::move(extents)), hooks_(hooks) {}

  void retraceRegion(RegionId region) {
    Builder builder(graph_, region);
    for (NodeId id : std::exchange(graph_[region].nodes, {})) {
      withContext([&] { return describe(graph_, graph_[id]); }, [&] { retraceNode(builder, id); });
      graph_[region].nodes.push_back(id);
    }
  }

 private:
  void retraceNode(Builder& builder, NodeId id) {
    Node& node = graph_[id];
    node.attributes = withChangedDims(node, [&](Dims dims) {
      for (Dim& dim : dims) {
        const std::optional<Dim> now = extents_.translated(dim);
        check(now.has_value(), "it needs the extent {}, which does not follow from the inputs",
              dim);
        dim = *now;
      }
      return dims;
    });
    if (hooks_.before) hooks_.before(builder, id);
    for (RegionId region : node.regions) {
      for (ValueId argument : graph_[region].arguments) settle(argument, Type::unranked());
      retraceRegion(region);
    }
    const Op op = inferNode(graph_, node);
    for (size_t i = 0; i < node.results.size(); ++i) {
      const bool isInferred = !isOpaque(*node.def);
      settle(node.results[i], isInferred ? op.results.at(i) : Type::unranked());
      if (isInferred) graph_[node.results[i]].contents = trackResult(graph_.op(node), i);
    }
    if (hooks_.after) hooks_.after(id);
  }

  /// What inference leaves open is taken from the old type.
  void settle(ValueId value, Type type) {
    const Type old = graph_[value].type;
    if (type.dtype == DType::Unknown) type.dtype = old.dtype;
    if (!type.ranked && old.ranked) type = {type.dtype, Dims(old.rank(), Dim::unknown())};
    for (int axis = 0; axis < type.rank(); ++axis) {
      if (!type.shape[axis].isUnknown()) continue;
      const Dim was = old.rank() == type.rank() ? old.shape[axis] : graph_.freshSymbol();
      type.shape[axis] =
          extents_.translated(was).value_or(was.symbolName() ? was : graph_.freshSymbol());
    }
    extents_.learn(old, type);
    graph_[value].type = std::move(type);
  }

  Graph& graph_;
  ExtentMap extents_;
  const RetraceHooks& hooks_;
};

Dim combined(Atom::Kind kind, const Dim& left, const Dim& right) {
  if (kind == Atom::Kind::FloorDiv) return floorDiv(left, right);
  return kind == Atom::Kind::Min ? min(left, right) : max(left, right);
}

}  // namespace

void ExtentMap::learn(const Dim& old, const Dim& now) {
  if (old.isUnknown() || translated(old)) return;
  known_.emplace(toString(old), now);
  // An atom plus a number, as a window leaves it, gives the atom too.
  const Term first = termsOf(old).front();
  if (first.atoms.size() != 1) return;
  const Dim rest = old - dimOf(first.atoms[0]);
  if (rest.isStatic()) known_.emplace(first.atoms[0]->text, now - rest);
}

void ExtentMap::learn(const Type& old, const Type& now) {
  for (int axis = 0; old.rank() == now.rank() && axis < old.rank(); ++axis)
    learn(old.shape[axis], now.shape[axis]);
}

std::optional<Dim> ExtentMap::translated(const Dim& old) const {
  if (old.isStatic() || old.isUnknown()) return old;
  const auto whole = known_.find(toString(old));
  return whole != known_.end() ? whole->second : translatedByAtoms(old);
}

std::optional<Dim> ExtentMap::translatedByAtoms(const Dim& old) const {
  Dim sum;
  for (const Term& term : termsOf(old)) {
    Dim part = term.coefficient;
    for (const AtomPtr& atom : term.atoms) {
      if (const auto found = known_.find(atom->text); found != known_.end()) {
        part = part * found->second;
        continue;
      }
      if (atom->kind == Atom::Kind::Symbol) return std::nullopt;
      const std::optional<Dim> left = translated(atom->left);
      const std::optional<Dim> right = translated(atom->right);
      if (!left || !right) return std::nullopt;
      part = part * combined(atom->kind, *left, *right);
    }
    sum = sum + part;
  }
  return sum;
}

void retrace(Graph& graph, ExtentMap extents, const RetraceHooks& hooks) {
  Retracer(graph, std::move(extents), hooks).retraceRegion(RegionId::Body);
}

void replaceUses(Graph& graph, ValueId old, ValueId now) {
  std::ranges::replace(graph.body().results, old, now);
  graph.forEachNode([&](NodeId id) {
    std::ranges::replace(graph[id].operands, old, now);
    for (RegionId region : graph[id].regions) std::ranges::replace(graph[region].results, old, now);
  });
}

}  // namespace reaxis
