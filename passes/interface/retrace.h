// Deriving a graph's types again after its inputs have been exchanged. infer-shapes only learns
// more of the same values, so it may keep what it knew; here any extent may turn out otherwise.
#pragma once

#include <functional>
#include <map>
#include <optional>
#include <string>

#include "reaxis/builder.h"

namespace reaxis {

/// What the dynamic extents of a graph have become.
class ExtentMap {
 public:
  /// Does nothing if `old` can already be translated.
  void learn(const Dim& old, const Dim& now);
  void learn(const Type& old, const Type& now);
  /// Nothing if `old` does not follow from what has been learnt.
  std::optional<Dim> translated(const Dim& old) const;

 private:
  std::optional<Dim> translatedByAtoms(const Dim& old) const;

  /// By the printed form of an extent, or of an atom in one.
  std::map<std::string, Dim> known_;
};

struct RetraceHooks {
  /// Sees a node whose operands have their new types, and may change it or add nodes before it.
  std::function<void(Builder&, NodeId)> before;
  /// Sees it again with its new result types.
  std::function<void(NodeId)> after;
};

/// Throws Error, naming the node, if one does not suit its new operands or has an attribute that
/// cannot be translated. The graph is then of no use.
void retrace(Graph& graph, ExtentMap extents, const RetraceHooks& hooks = {});

/// Makes every node and region read `now` in the place of `old`.
void replaceUses(Graph& graph, ValueId old, ValueId now);

}  // namespace reaxis
