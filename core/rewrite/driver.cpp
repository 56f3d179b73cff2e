// applyRewrites, and the Match that it shows to each rewrite.
#include <algorithm>
#include <span>
#include <unordered_map>

#include "core/ir/node_types.h"
#include "core/ir/references.h"
#include "core/rewrite/dead_nodes.h"
#include "core/rewrite/reader_table.h"
#include "core/rewrite/walk.h"
#include "core/support/check.h"
#include "core/support/permutation.h"
#include "reaxis/rewrite.h"

namespace reaxis {
namespace {

constexpr int kMostWalks = 16;
constexpr int64_t kReplacementsPerNode = 64;
/// So that one op of a small graph may still become many.
constexpr int64_t kSpareReplacements = 100'000;

class RewriteDriver {
 public:
  RewriteDriver(Graph& graph, const std::vector<Rewrite>& rewrites)
      : graph_(graph), rewrites_(rewrites) {}

  bool run() {
    bool anyIsOffered = false;
    graph_.forEachNode([&](NodeId id) {
      budget_ += kReplacementsPerNode;
      anyIsOffered = anyIsOffered || !rewritesOf(*graph_[id].def).empty();
    });
    bool changed = false;
    if (anyIsOffered) checkReferences(graph_);
    for (int walks = 0; anyIsOffered && walks < kMostWalks && walk(); ++walks) {
      changed = true;
      withContext([] { return "after the rewrites"; }, [&] { checkReferences(graph_); });
      removeDeadNodes(graph_);
      if (!dependedOnReaders_) break;
    }
    return changed;
  }

 private:
  const std::vector<const Rewrite*>& rewritesOf(const OpDef& def) {
    const auto [entry, isNew] = byOp_.try_emplace(&def);
    if (!isNew) return entry->second;
    for (const Rewrite& rewrite : rewrites_) {
      if (rewrite.ops.empty() || contains(rewrite.ops, def.name)) entry->second.push_back(&rewrite);
    }
    return entry->second;
  }

  bool walk() {
    ReaderTable readers(graph_);
    dependedOnReaders_ = false;
    const auto enter = [&](NodeId old, std::span<const NodeId> added, const ValueIds& values) {
      for (NodeId node : added) readers.add(node, readers.regionOf(old));
      readers.replace(old, values);
      readers.dropUnread(added);
    };
    return rewriteNodesFully(
        graph_, [&](Builder& builder, const Node& node) { return offer(builder, node, readers); },
        enter);
  }

  Replacement offer(Builder& builder, const Node& node, ReaderTable& readers) {
    const Match match(builder, node, readers);
    std::vector<NodeId>& nodes = graph_[builder.region()].nodes;
    const size_t firstNew = nodes.size();
    for (const Rewrite* rewrite : rewritesOf(*node.def)) {
      Replacement replacement = rewrite->apply(match);
      const bool askedForReaders = readers.wasAsked();
      if (replacement && *replacement != node.results) {
        checkFits(*rewrite, node, *replacement);
        checkStandsAlone(*rewrite, node, std::span(nodes).subspan(firstNew), *replacement);
        if (--budget_ >= 0) return replacement;
        throw InternalError(
            fmt::format("the rewrites do not come to an end: `{}` still applies to {}",
                        rewrite->name, describe(graph_, node)));
      }
      dependedOnReaders_ = dependedOnReaders_ || askedForReaders;
      nodes.resize(firstNew);
    }
    return std::nullopt;
  }

  void checkFits(const Rewrite& rewrite, const Node& old, const ValueIds& values) const {
    const auto standsIn = [&](ValueId value, ValueId result) {
      if (indexOf(value) >= graph_.valueCount()) return false;
      const Type& found = graph_[value].type;
      const Type& expected = graph_[result].type;
      const bool isOpen = !found.ranked || !expected.ranked || expected.dtype == DType::Unknown ||
                          found.dtype == DType::Unknown;
      return isOpen || fitsType(found, expected);
    };
    if (std::ranges::equal(values, old.results, standsIn)) return;
    throw InternalError(fmt::format(
        "the rewrite `{}` must give a value of this graph for each result of {}, with its type: {}",
        rewrite.name, describe(graph_, old), fmt::join(graph_.op(old).results, ", ")));
  }

  /// The old node goes, so its replacement cannot be made from its results.
  void checkStandsAlone(const Rewrite& rewrite, const Node& old, std::span<const NodeId> added,
                        const ValueIds& values) const {
    const auto isOld = [&](ValueId value) {
      return value != ValueId::None && graph_[value].producer == graph_[old.results[0]].producer;
    };
    const auto readsOld = [&](NodeId id) {
      return std::ranges::any_of(graph_[id].operands, isOld);
    };
    if (std::ranges::none_of(values, isOld) && std::ranges::none_of(added, readsOld)) return;
    throw InternalError(fmt::format("the rewrite `{}` uses a result of {}, which it replaces",
                                    rewrite.name, describe(graph_, old)));
  }

  Graph& graph_;
  const std::vector<Rewrite>& rewrites_;
  std::unordered_map<const OpDef*, std::vector<const Rewrite*>> byOp_;
  int64_t budget_ = kSpareReplacements;
  /// Whether a rewrite declined after it had asked for readers, which may have changed since.
  bool dependedOnReaders_ = false;
};

}  // namespace

const Op& Match::op() const {
  if (!op_) op_ = graph().op(node_);
  return *op_;
}

ValueId Match::operand(int index) const {
  return static_cast<size_t>(index) < node_.operands.size() ? node_.operands[index] : ValueId::None;
}

const Node* Match::producer(int index, std::string_view opName) const {
  return graph().producer(operand(index), opName);
}

std::vector<Match::Reader> Match::readers(ValueId value) const { return readers_.list(value); }

int Match::readerCount(ValueId value) const { return readers_.count(value); }

bool Match::isInSameRegion(ValueId value) const {
  const NodeId producer = value == ValueId::None ? NodeId::None : graph()[value].producer;
  if (producer == NodeId::None) return false;
  // What the rewrite has just built is not in the table yet.
  return readers_.regionOf(producer, builder_.region()) == builder_.region();
}

bool applyRewrites(Graph& graph, const std::vector<Rewrite>& rewrites) {
  for (const Rewrite& rewrite : rewrites)
    check(rewrite.apply != nullptr, "the rewrite `{}` needs an `apply` function", rewrite.name);
  return RewriteDriver(graph, rewrites).run();
}

}  // namespace reaxis
