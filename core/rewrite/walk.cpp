#include "core/rewrite/walk.h"

#include <algorithm>
#include <span>
#include <unordered_set>
#include <utility>

#include "core/ir/extent_bounds.h"
#include "core/ir/journal.h"
#include "core/ir/node_types.h"
#include "core/ir/op_hooks.h"
#include "core/ir/op_traits.h"
#include "core/shape/completed_shape.h"
#include "core/support/check.h"
#include "core/support/permutation.h"

namespace reaxis {
namespace {

/// Whether `dim` is unknown or mentions one of `symbols`.
bool dependsOn(const Dim& dim, const Strings& symbols) {
  bool depends = dim.isUnknown();
  if (!symbols.empty())
    dim.forEachSymbol([&](const std::string& symbol) { depends |= contains(symbols, symbol); });
  return depends;
}

class Rewriter {
 public:
  Rewriter(Graph& graph, NodeRewrite rewrite, std::unordered_map<std::string, Dim> symbols = {})
      : graph_(graph), rewrite_(std::move(rewrite)), substitutions_(std::move(symbols)) {}

  /// Makes it infer every node again, and replace an `if` of which only one branch can run.
  void settleBranches(std::function<void(const std::string&)> warn) { warn_ = std::move(warn); }

  /// Makes it offer the nodes of each replacement too.
  void revisit(ReplacementListener listener) { listener_ = std::move(listener); }

  bool replacedAny() const { return replacedAny_; }

  void rewriteRegion(RegionId id, bool sealed) {
    for (ValueId argument : graph_[id].arguments) {
      substitute(graph_[argument].type.shape);
      noteSymbols(argument);
    }
    Builder builder(graph_, id);
    std::vector<NodeId> pending = std::exchange(graph_[id].nodes, {});
    graph_[id].nodes.reserve(pending.capacity());
    std::ranges::reverse(pending);
    while (!pending.empty()) {
      const NodeId node = pending.back();
      pending.pop_back();
      const std::optional<RegionId> onlyBranch =
          withContext([&] { return describe(graph_, graph_[node]); },
                      [&] { return update(graph_[node], sealed); });
      if (onlyBranch) {
        takeBranch(id, graph_[node], *onlyBranch);
      } else {
        offer(builder, node, sealed, pending);
      }
    }
    redirect(graph_[id].results);
  }

 private:
  /// Returns the region that is to take the node's place, if there is one.
  std::optional<RegionId> update(Node& node, bool sealed) {
    const bool operandsChanged = redirect(node.operands);
    if (warn_ && traitsOf(*node.def).isBranch) {
      if (const std::optional<RegionId> only = rewriteBranches(node, sealed)) return only;
    } else {
      if (warn_ && node.def->groupsNodes) passTypes(node);
      // What is learnt of a call's results comes from its region, even if no writer reads that.
      for (RegionId region : node.regions)
        rewriteRegion(region, !warn_ && (sealed || node.def->groupsNodes));
    }
    if (operandsChanged || !rewrite_ || warn_ || !substitutions_.empty() || !node.regions.empty())
      inferAgain(node);
    return std::nullopt;
  }

  void passTypes(const Node& call) {
    const ValueIds& arguments = graph_[call.regions[0]].arguments;
    for (size_t i = 0; i < arguments.size(); ++i)
      graph_[arguments[i]].type = graph_[call.operands[i]].type;
  }

  /// A branch that is not taken need not suit the extents, so it is not looked at.
  std::optional<RegionId> rewriteBranches(const Node& node, bool sealed) {
    const std::optional<Dims>& condition = graph_[node.operands[0]].contents;
    if (condition && condition->size() == 1 && allStatic(*condition)) {
      const RegionId taken = node.regions[condition->front() != 0 ? 0 : 1];
      rewriteRegion(taken, sealed);
      return taken;
    }
    std::optional<RegionId> other;
    for (size_t i = 0; i < 2; ++i) {
      try {
        rewriteRegion(node.regions[i], sealed);
      } catch (const Error& error) {
        if (other) throw;
        other = node.regions[1 - i];
        warn_(
            fmt::format("{} always takes its {} branch, since the other cannot run at these "
                        "sizes: {}",
                        describe(graph_, node), i == 0 ? "else" : "then", error.what()));
      }
    }
    return other;
  }

  void takeBranch(RegionId around, const Node& node, RegionId branch) {
    for (NodeId id : std::exchange(graph_[branch].nodes, {})) graph_[around].nodes.push_back(id);
    for (size_t i = 0; i < node.results.size(); ++i)
      replace(node.results[i], graph_[branch].results[i], false);
  }

  void offer(Builder& builder, NodeId id, bool sealed, std::vector<NodeId>& pending) {
    const Node& node = graph_[id];
    const size_t firstNewValue = graph_.valueCount();
    std::vector<NodeId>& nodes = graph_[builder.region()].nodes;
    const size_t firstNewNode = nodes.size();
    Replacement replacement = rewrite_ && !sealed ? rewrite_(builder, node) : std::nullopt;
    if (replacement && !groundExtents(node, std::span(nodes).subspan(firstNewNode))) {
      nodes.resize(firstNewNode);
      replacement.reset();
    }
    if (!replacement) nodes.push_back(id);
    ensure(!replacement || replacement->size() == node.results.size(),
           "a replacement has one value per result");
    for (size_t i = 0; i < node.results.size(); ++i) {
      const ValueId value = replacement ? (*replacement)[i] : node.results[i];
      if (replacement) replace(node.results[i], value, indexOf(value) >= firstNewValue);
      if (!replacement || !listener_) noteSymbols(value);
    }
    if (!replacement || !listener_) return;
    const auto added = std::span(nodes).subspan(firstNewNode);
    listener_(id, added, *replacement);
    pending.insert(pending.end(), added.rbegin(), added.rend());
    nodes.resize(firstNewNode);
  }

  /// The symbols that `old` defines go with it, so the nodes that replace it cannot name them.
  /// Where a reshape does, its operand tells what they stand for. Returns whether that settles them
  /// all.
  bool groundExtents(const Node& old, std::span<const NodeId> added) {
    Strings own;
    for (ValueId result : old.results) {
      for (const Dim& extent : graph_[result].type.shape) {
        const std::string* symbol = extent.symbolName();
        if (symbol != nullptr && !defined_.contains(*symbol)) own.push_back(*symbol);
      }
    }
    Strings open = own;
    bool solvedAny = false;
    for (NodeId id : added) {
      Node& node = graph_[id];
      if (solvedAny) inferAgain(node);
      if (node.is("reshape") && solveReshape(node, open)) {
        solvedAny = true;
        inferAgain(node);
      }
      bool grounded = true;
      forEachSymbolicDim(node.attributes,
                         [&](const Dim& dim) { grounded &= !dependsOn(dim, open); });
      if (!grounded) {
        for (const std::string& symbol : own) substitutions_.erase(symbol);
        return false;
      }
      // A node that is added with declared types defines the symbols in the old one's place.
      for (ValueId result : node.results) {
        for (const Dim& extent : graph_[result].type.shape) {
          if (const std::string* symbol = extent.symbolName()) std::erase(open, *symbol);
        }
      }
    }
    return true;
  }

  /// Returns whether it has found what any of the `open` symbols stand for.
  bool solveReshape(const Node& node, const Strings& open) {
    const Attribute* attribute = node.attributes.find("shape");
    const Type& from = graph_[node.operands[0]].type;
    if (open.empty() || attribute == nullptr || !from.ranked) return false;
    const Dims& named = attribute->get<Dims>();
    Dims shape = named;
    std::ranges::replace_if(
        shape, [&](const Dim& extent) { return dependsOn(extent, open); }, Dim::unknown());
    shape = completedShape(from.shape, shape);
    bool solved = false;
    for (size_t axis = 0; axis < shape.size(); ++axis) {
      const std::string* symbol = named[axis].symbolName();
      if (symbol == nullptr || !contains(open, *symbol) || shape[axis].isUnknown()) continue;
      substitutions_.emplace(*symbol, shape[axis]);
      solved = true;
    }
    return solved;
  }

  void replace(ValueId oldId, ValueId newId, bool isNew) {
    const Value& old = graph_[oldId];
    Value& value = graph_[newId];
    if (oldId != newId && fateOf(oldId).replacement == ValueId::None) {
      const bool looksAlike = value.type == old.type && value.contents == old.contents &&
                              value.type.axisNames == old.type.axisNames &&
                              graph_.constant(oldId) == nullptr &&
                              graph_.constant(newId) == nullptr;
      fateOf(oldId).replacement = newId;
      fateOf(oldId).hasChanged |= !looksAlike;
      replacedAny_ = true;
    }
    Journal::note(graph_, oldId, newId);
    learnSymbols(old.type, value.type);
    if (!isNew) return;
    if (value.name.empty()) value.name = old.name;
    if (value.type.axisNames.empty() && value.type == old.type) value.type = old.type;
    Node& producer = graph_[value.producer];
    if (producer.origin == Origin{} && !isConstant(producer))
      producer.origin = graph_[old.producer].origin;
  }

  void inferAgain(Node& node) {
    if (!substitutions_.empty()) {
      node.attributes = withChangedDims(node, [&](Dims dims) {
        substitute(dims);
        return dims;
      });
      for (ValueId result : node.results) substitute(graph_[result].type.shape);
    }
    if (isOpaque(*node.def)) return;
    Op op = inferNode(graph_, node);
    for (size_t i = 0; i < node.results.size(); ++i) {
      Value& value = graph_[node.results[i]];
      Type& type = op.results.at(i);
      // Only what inference leaves open is taken from the old type.
      Type open = value.type;
      for (int axis = 0; axis < std::min(type.rank(), open.rank()); ++axis) {
        if (!type.shape[axis].isUnknown() || isBetterBounded(type.shape[axis], open.shape[axis]))
          open.shape[axis] = Dim::unknown();
      }
      mergeDeclared(type, open);
      for (Dim& extent : type.shape) {
        if (extent.isUnknown()) extent = freshSymbolFor(graph_, extent);
      }
      learnSymbols(value.type, type);
      std::optional<Dims> contents = trackResult(op, i);
      if (value.type != type || value.contents != contents)
        fateOf(node.results[i]).hasChanged = true;
      value.type = type;
      value.contents = std::move(contents);
    }
  }

  /// Whether `old` is a fresh symbol that its node defines, and `unknown` has a tighter bound.
  bool isBetterBounded(const Dim& unknown, const Dim& old) const {
    const std::string* symbol = old.symbolName();
    return symbol != nullptr && symbol->starts_with('?') && !defined_.contains(*symbol) &&
           unknown.upperBound().value_or(INT64_MAX) < old.upperBound().value_or(INT64_MAX);
  }

  /// A symbol that `old` would have defined takes the meaning that `now` gives it.
  void learnSymbols(const Type& old, const Type& now) {
    for (int axis = 0; axis < std::min(old.rank(), now.rank()); ++axis) {
      const std::string* symbol = old.shape[axis].symbolName();
      if (symbol != nullptr && !defined_.contains(*symbol) &&
          !dependsOn(now.shape[axis], {*symbol})) {
        substitutions_.emplace(*symbol, now.shape[axis]);
      }
    }
  }

  void noteSymbols(ValueId value) {
    for (const Dim& extent : graph_[value].type.shape) {
      if (const std::string* symbol = extent.symbolName()) defined_.insert(*symbol);
    }
  }

  void substitute(Dims& dims) const {
    if (substitutions_.empty()) return;
    for (Dim& dim : dims) {
      dim = dim.substitute([&](const std::string& symbol) {
        const auto found = substitutions_.find(symbol);
        if (found == substitutions_.end()) return std::optional<Dim>();
        // What stood in for the symbol may have been replaced since.
        Dims meaning = {found->second};
        if (listener_) substitute(meaning);
        return std::optional(meaning[0]);
      });
    }
  }

  /// Returns whether anything about the values has changed.
  bool redirect(ValueIds& values) const {
    bool changed = false;
    for (ValueId& value : values) {
      while (indexOf(value) < fates_.size()) {
        const Fate& fate = fates_[indexOf(value)];
        changed = changed || fate.hasChanged;
        if (fate.replacement == ValueId::None) break;
        value = fate.replacement;
      }
    }
    return changed;
  }

  struct Fate {
    ValueId replacement = ValueId::None;
    /// Whether its readers have to be inferred again.
    bool hasChanged = false;
  };

  Fate& fateOf(ValueId value) {
    if (indexOf(value) >= fates_.size()) fates_.resize(graph_.valueCount());
    return fates_[indexOf(value)];
  }

  Graph& graph_;
  NodeRewrite rewrite_;
  /// Set if replacements are offered too.
  ReplacementListener listener_;
  /// Set if branches are settled.
  std::function<void(const std::string&)> warn_;
  std::unordered_map<std::string, Dim> substitutions_;
  std::vector<Fate> fates_;
  bool replacedAny_ = false;
  std::unordered_set<std::string> defined_;
};

class RegionCopier {
 public:
  explicit RegionCopier(Graph& graph) : graph_(graph) {}

  ValueIds copyInto(RegionId target, RegionId source, const ValueIds& arguments) {
    for (size_t i = 0; i < arguments.size(); ++i)
      copies_[graph_[source].arguments.at(i)] = arguments[i];
    for (NodeId id : graph_[source].nodes) {
      Node node = graph_[id];
      node.operands = mapped(node.operands);
      for (RegionId& region : node.regions) region = copyRegion(region);
      for (ValueId& result : node.results)
        result = copies_[result] = graph_.addValue(graph_[result]);
      graph_[target].nodes.push_back(graph_.addNode(std::move(node)));
    }
    return mapped(graph_[source].results);
  }

 private:
  RegionId copyRegion(RegionId source) {
    const RegionId copy = graph_.addRegion();
    graph_[copy].origin = graph_[source].origin;
    for (ValueId argument : graph_[source].arguments)
      graph_[copy].arguments.push_back(graph_.addValue(graph_[argument]));
    graph_[copy].results = copyInto(copy, source, graph_[copy].arguments);
    return copy;
  }

  ValueIds mapped(ValueIds values) const {
    for (ValueId& value : values) {
      if (const auto found = copies_.find(value); found != copies_.end()) value = found->second;
    }
    return values;
  }

  Graph& graph_;
  std::unordered_map<ValueId, ValueId> copies_;
};

}  // namespace

bool rewriteNodes(Graph& graph, const NodeRewrite& rewrite) {
  Rewriter rewriter(graph, rewrite);
  rewriter.rewriteRegion(RegionId::Body, false);
  return rewriter.replacedAny();
}

bool rewriteNodesFully(Graph& graph, const NodeRewrite& rewrite, ReplacementListener listener) {
  Rewriter rewriter(graph, rewrite);
  rewriter.revisit(std::move(listener));
  rewriter.rewriteRegion(RegionId::Body, false);
  return rewriter.replacedAny();
}

void inferAllTypes(Graph& graph, std::unordered_map<std::string, Dim> symbols) {
  Rewriter(graph, nullptr, std::move(symbols)).rewriteRegion(RegionId::Body, false);
}

bool fixSymbols(Graph& graph, std::unordered_map<std::string, Dim> symbols,
                const NodeRewrite& rewrite, std::function<void(const std::string&)> warn) {
  Rewriter rewriter(graph, rewrite, std::move(symbols));
  rewriter.settleBranches(std::move(warn));
  rewriter.rewriteRegion(RegionId::Body, false);
  return rewriter.replacedAny();
}

ValueIds inlineRegion(Builder& builder, RegionId region, const ValueIds& arguments) {
  return RegionCopier(builder.graph()).copyInto(builder.region(), region, arguments);
}

}  // namespace reaxis
