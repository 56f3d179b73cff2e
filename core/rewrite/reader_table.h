// The readers of each value, kept up to date while nodes are added and replaced.
#pragma once

#include <optional>
#include <span>
#include <unordered_map>
#include <vector>

#include "reaxis/rewrite.h"

namespace reaxis {

class ReaderTable {
 public:
  explicit ReaderTable(const Graph& graph);

  int count(ValueId value);
  std::vector<Match::Reader> list(ValueId value);
  /// Whether either was called since this last was.
  bool wasAsked();

  /// Enters a new node, and those in its regions.
  void add(NodeId id, RegionId region);
  /// `otherwise` is for a node that has not been entered yet.
  RegionId regionOf(NodeId node, RegionId otherwise = RegionId::Body);
  /// Hands the readers of the node's results to `values`. The node no longer counts as a reader,
  /// and neither do the nodes that only it needed.
  void replace(NodeId node, const ValueIds& values);
  /// Stops counting those of the nodes that nothing reads.
  void dropUnread(std::span<const NodeId> nodes);

 private:
  static constexpr int kEnd = -1;
  /// A link in the list of one value's readers.
  struct Link {
    NodeId node;
    int operand;
    int next = kEnd;
  };
  struct Entry {
    int count = 0;
    int first = kEnd, last = kEnd;
  };

  /// Most walks ask nothing and replace nothing, so the table is filled when it is first used.
  void fill();
  Entry& entryOf(ValueId value);
  void append(Entry& entry, int first, int last);
  bool isUnread(const Node& node);
  /// Counts the node as a reader or stops doing so, and goes on with the producers that this needs
  /// again or leaves unread.
  void setCounted(NodeId first, bool isCounted);

  const Graph& graph_;
  /// The nodes of the body before the walk, until they have been entered.
  std::optional<std::vector<NodeId>> waiting_;
  std::vector<Entry> entries_;
  std::vector<Link> links_;
  std::vector<bool> isCounted_;
  std::vector<RegionId> regions_;
  /// A replacement may take over the regions of the node that it replaces.
  std::unordered_map<RegionId, NodeId> owners_;
  std::vector<NodeId> pending_;
  bool wasAsked_ = false;
};

}  // namespace reaxis
