#include "passes/layout/padding_strands.h"

#include <algorithm>

#include "core/shape/bounds.h"

namespace reaxis::layout {
namespace {

std::optional<Strand::Kind> strandKindOf(const PaddingRule& rule, int label) {
  const auto& groups = rule.groups;
  if (groups && (label == groups->input || label == groups->output || label == groups->single))
    return Strand::Kind::Grouped;
  if (rule.joined == label) return Strand::Kind::Joined;
  const Role role = rule.axes.labels[label].role;
  if (role == Role::Contracted && !rule.factors.empty()) return Strand::Kind::Summed;
  if (role == Role::Carried || role == Role::Row || role == Role::Column)
    return Strand::Kind::Carried;
  return std::nullopt;
}

/// Returns whether each port has the label at most once, and with an extent that can be listed.
bool addEnds(const Graph& graph, const ValueIds& values, const std::vector<PortAxes>& ports,
             int firstPort, int label, std::vector<StrandEnd>& ends) {
  for (int i = 0; i < std::ssize(values); ++i) {
    if (!ports[i].labels) continue;
    const std::vector<int>& labels = *ports[i].labels;
    const auto count = std::ranges::count(labels, label);
    if (count == 0) continue;
    const auto axis = static_cast<int>(std::ranges::find(labels, label) - labels.begin());
    const Dim& extent = graph[values[i]].type.shape[axis];
    if (count > 1 || !extent.isStatic() || extent == 0 || extent.value() > kMaxListedExtent)
      return false;
    ends.push_back({firstPort + i, axis, values[i], extent.value()});
  }
  return true;
}

/// Where the results have one index too, only a constant parameter is taken to be broadcast.
void dropBroadcastReads(const Graph& graph, const PaddingRule& rule, Strand& strand) {
  std::erase_if(strand.reads, [&](const StrandEnd& end) {
    const bool isParameter = end.port > 0 && graph.constant(end.value) != nullptr;
    return end.extent == 1 && rule.axes.operands[end.port].broadcasts &&
           (strand.writes[0].extent > 1 || isParameter);
  });
}

bool hasOneExtent(const Strand& strand) {
  const auto isSame = [&](const StrandEnd& end) { return end.extent == strand.reads[0].extent; };
  return !strand.reads.empty() && std::ranges::all_of(strand.reads, isSame) &&
         std::ranges::all_of(strand.writes, isSame);
}

}  // namespace

std::vector<Strand> strandsOf(const Graph& graph, const Node& node, const PaddingRule& rule) {
  std::vector<Strand> strands;
  const auto operands = static_cast<int>(node.operands.size());
  for (int label = 0; label < std::ssize(rule.axes.labels); ++label) {
    const std::optional<Strand::Kind> kind = strandKindOf(rule, label);
    if (!kind) continue;
    Strand strand{*kind, label};
    if (!addEnds(graph, node.operands, rule.axes.operands, 0, label, strand.reads) ||
        !addEnds(graph, node.results, rule.axes.results, operands, label, strand.writes))
      continue;
    if (*kind == Strand::Kind::Joined && strand.parts().size() == 1)
      strand.kind = Strand::Kind::Carried;
    // A result without the label may depend on all of its indices.
    if (strand.kind == Strand::Kind::Carried && strand.writes.size() < node.results.size())
      continue;
    if (!strand.writes.empty()) dropBroadcastReads(graph, rule, strand);
    if (strand.kind == Strand::Kind::Joined || strand.kind == Strand::Kind::Grouped ||
        hasOneExtent(strand))
      strands.push_back(std::move(strand));
  }
  return strands;
}

}  // namespace reaxis::layout
