#include "core/rewrite/reader_table.h"

#include <algorithm>
#include <utility>

#include "core/ir/op_hooks.h"

#include "core/support/check.h"

namespace reaxis {

ReaderTable::ReaderTable(const Graph& graph) : graph_(graph), waiting_(graph.body().nodes) {
  // The walk empties each region that it enters.
  if (graph.regionCount() > 1) fill();
}

void ReaderTable::fill() {
  if (!waiting_) return;
  const std::vector<NodeId> nodes = *std::exchange(waiting_, std::nullopt);
  entries_.resize(graph_.valueCount());
  links_.reserve(2 * nodes.size());
  for (NodeId node : nodes) add(node, RegionId::Body);
  for (ValueId result : graph_.body().results) ++entryOf(result).count;
}

RegionId ReaderTable::regionOf(NodeId node, RegionId otherwise) {
  if (graph_.regionCount() == 1) return RegionId::Body;
  fill();
  return indexOf(node) < regions_.size() ? regions_[indexOf(node)] : otherwise;
}

int ReaderTable::count(ValueId value) {
  fill();
  wasAsked_ = true;
  return value == ValueId::None ? 0 : entryOf(value).count;
}

std::vector<Match::Reader> ReaderTable::list(ValueId value) {
  fill();
  wasAsked_ = true;
  std::vector<Match::Reader> readers;
  if (value == ValueId::None) return readers;
  for (int at = entryOf(value).first; at != kEnd; at = links_[at].next) {
    const Link& link = links_[at];
    if (isCounted_[indexOf(link.node)]) readers.push_back({&graph_[link.node], link.operand});
  }
  return readers;
}

bool ReaderTable::wasAsked() { return std::exchange(wasAsked_, false); }

void ReaderTable::add(NodeId id, RegionId region) {
  fill();
  const Node& node = graph_[id];
  if (regions_.size() < graph_.nodeCount()) {
    isCounted_.resize(graph_.nodeCount());
    regions_.resize(graph_.nodeCount());
  }
  regions_[indexOf(id)] = region;
  for (int i = 0; i < std::ssize(node.operands); ++i) {
    if (node.operands[i] == ValueId::None) continue;
    const auto link = static_cast<int>(links_.size());
    links_.push_back({id, i});
    append(entryOf(node.operands[i]), link, link);
  }
  setCounted(id, true);
  for (RegionId own : node.regions) {
    if (!owners_.insert_or_assign(own, id).second) continue;
    for (NodeId inner : graph_[own].nodes) add(inner, own);
    for (ValueId result : graph_[own].results) ++entryOf(result).count;
  }
}

void ReaderTable::replace(NodeId node, const ValueIds& values) {
  fill();
  for (size_t i = 0; i < values.size(); ++i) {
    const Entry moved = std::exchange(entryOf(graph_[node].results[i]), {});
    Entry& entry = entryOf(values[i]);
    entry.count += moved.count;
    if (moved.first != kEnd) append(entry, moved.first, moved.last);
    if (graph_[values[i]].producer != NodeId::None) setCounted(graph_[values[i]].producer, true);
  }
  setCounted(node, false);
}

void ReaderTable::dropUnread(std::span<const NodeId> nodes) {
  for (NodeId id : nodes) {
    if (isUnread(graph_[id])) setCounted(id, false);
  }
}

ReaderTable::Entry& ReaderTable::entryOf(ValueId value) {
  if (indexOf(value) >= entries_.size()) {
    check(indexOf(value) < graph_.valueCount(),
          "the graph has no value {}; ask only for the readers of its own", indexOf(value));
    entries_.resize(graph_.valueCount());
  }
  return entries_[indexOf(value)];
}

void ReaderTable::append(Entry& entry, int first, int last) {
  (entry.first == kEnd ? entry.first : links_[entry.last].next) = first;
  entry.last = last;
}

bool ReaderTable::isUnread(const Node& node) {
  return !isOpaque(*node.def) && node.regions.empty() &&
         std::ranges::all_of(node.results, [&](ValueId id) { return entryOf(id).count == 0; });
}

void ReaderTable::setCounted(NodeId first, bool isCounted) {
  const auto countRead = [&](ValueId value) {
    if (value == ValueId::None) return;
    entryOf(value).count += isCounted ? 1 : -1;
    const NodeId producer = graph_[value].producer;
    if (producer == NodeId::None || isCounted_[indexOf(producer)] == isCounted) return;
    if (isCounted || isUnread(graph_[producer])) pending_.push_back(producer);
  };
  pending_.push_back(first);
  while (!pending_.empty()) {
    const NodeId id = pending_.back();
    pending_.pop_back();
    if (isCounted_[indexOf(id)] == isCounted) continue;
    isCounted_[indexOf(id)] = isCounted;
    for (RegionId region : graph_[id].regions) {
      if (isCounted || owners_.at(region) != id) continue;
      pending_.insert(pending_.end(), graph_[region].nodes.begin(), graph_[region].nodes.end());
      std::ranges::for_each(graph_[region].results, countRead);
    }
    std::ranges::for_each(graph_[id].operands, countRead);
  }
}

}  // namespace reaxis
