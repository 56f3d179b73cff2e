// Local rewrites: each matches a node, with its producers and readers, and builds a replacement.
//
//     Rewrite doubleNegation = {"double-negation", {"neg"}, [](const Match& match) -> Replacement {
//       const Node* inner = match.producer(0, "neg");
//       if (inner == nullptr) return std::nullopt;
//       return ValueIds{inner->operands[0]};
//     }};
//     applyRewrites(graph, {doubleNegation});
#pragma once

#include <functional>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "reaxis/builder.h"

namespace reaxis {

/// Values that stand in for the results of a node, or nothing to keep the node.
using Replacement = std::optional<ValueIds>;

class ReaderTable;

/// The node that a rewrite is offered. It and all nodes before it have their final operands and
/// types; later nodes get theirs when their turn comes.
class Match {
 public:
  /// A node that reads a value, and the operand as which it does.
  struct Reader {
    const Node* node;
    int operand;
  };

  Match(Builder& builder, const Node& node, ReaderTable& readers)
      : builder_(builder), node_(node), readers_(readers) {}

  const Graph& graph() const { return builder_.graph(); }
  const Node& node() const { return node_; }
  /// The node with its attributes' defaults, and with what is known of its operands.
  const Op& op() const;

  /// ValueId::None if it is omitted.
  ValueId operand(int index) const;
  /// The node that makes that operand if it is an `opName`, or else null.
  const Node* producer(int index, std::string_view opName) const;

  /// Of any value, in no order. Nodes that earlier rewrites have left unread do not count.
  std::vector<Reader> readers(ValueId value) const;
  /// How often it is an operand, or the result of a region or of the graph.
  int readerCount(ValueId value) const;
  bool hasOneReader(ValueId value) const { return readerCount(value) == 1; }
  /// Whether a node of the matched one's region makes it. Taking over the work of a node from
  /// further out would move that work into a loop or a branch.
  bool isInSameRegion(ValueId value) const;

  /// It adds nodes just before the matched one. They are dropped if the rewrite gives nothing.
  Builder& builder() const { return builder_; }

 private:
  Builder& builder_;
  const Node& node_;
  ReaderTable& readers_;
  mutable std::optional<Op> op_;
};

struct Rewrite {
  /// For messages.
  std::string name;
  /// The ops that it is offered; all of them if this is empty.
  Strings ops;
  std::function<Replacement(const Match&)> apply;
};

/// Offers each node to the rewrites in order, until none applies, and removes the nodes that are
/// left unread. Returns whether it changed the graph.
///
/// The nodes of a replacement are offered next, so one walk settles a chain of any length. Only a
/// rewrite that asks for readers can need another, and there are at most 16. A new value inherits
/// the name of the one that it replaces. The regions of `call` and `fused` are left alone.
///
/// Throws InternalError, naming the rewrite, once there have been many times more replacements than
/// the graph had nodes, as when two rewrites undo each other.
bool applyRewrites(Graph& graph, const std::vector<Rewrite>& rewrites);

}  // namespace reaxis
