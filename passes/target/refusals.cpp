#include "passes/target/refusals.h"

#include <algorithm>
#include <map>

#include "core/ir/op_traits.h"
#include "core/support/check.h"

namespace reaxis {
namespace {

/// A node from text IR has no origin, but its result has a name. A layout's views may have one too.
bool isOfSource(const Graph& graph, const Node& node) {
  if (!node.origin.kind.empty()) return true;
  return !node.def->isView && !isConstant(node) && !node.results.empty() &&
         !graph[node.results[0]].name.empty();
}

/// For each value, a node of the source that it serves: the first that it reaches or, if it
/// reaches none, the last that it comes from.
std::vector<const Node*> sourceNodes(const Graph& graph) {
  std::vector<const Node*> nodes;
  graph.forEachNode([&](NodeId id) { nodes.push_back(&graph[id]); });
  std::vector<const Node*> served(graph.valueCount());
  const auto sourceOf = [&](const Node& node, const ValueIds& neighbours) -> const Node* {
    if (isOfSource(graph, node) && !isConstant(node)) return &node;
    for (ValueId value : neighbours) {
      if (value != ValueId::None && served[indexOf(value)] != nullptr)
        return served[indexOf(value)];
    }
    return nullptr;
  };
  for (auto node = nodes.rbegin(); node != nodes.rend(); ++node) {
    const Node* source = sourceOf(**node, (*node)->results);
    for (ValueId operand : (*node)->operands) {
      if (operand != ValueId::None && source != nullptr) served[indexOf(operand)] = source;
    }
  }
  for (const Node* node : nodes) {
    for (ValueId result : node->results) {
      if (served[indexOf(result)] == nullptr || isOfSource(graph, *node))
        served[indexOf(result)] = sourceOf(*node, node->operands);
    }
  }
  return served;
}

}  // namespace

struct Refusals::Part {
  /// Such as "Conv `stem`".
  std::string subject;
  std::string reason;
  int others = 0;
};

void Refusals::add(const Node& node, std::string reason) {
  const bool follows = std::ranges::any_of(node.operands, [&](ValueId operand) {
    return refusedValues_.contains(operand) &&
           (!graph_[operand].type.ranked || graph_[operand].type.dtype == DType::Unknown);
  });
  refusedValues_.insert(node.results.begin(), node.results.end());
  if (!follows) entries_.push_back({&node, "", std::move(reason)});
}

void Refusals::addInput(const std::string& name, ValueId value, std::string reason) {
  refusedValues_.insert(value);
  entries_.push_back({nullptr, name, std::move(reason)});
}

std::vector<Refusals::Part> Refusals::parts() const {
  if (entries_.empty()) return {};
  const std::vector<const Node*> sources = sourceNodes(graph_);
  std::vector<Part> parts;
  std::map<std::string, size_t> partOf;
  for (const auto& [node, input, reason] : entries_) {
    const Node* source = node != nullptr ? sources[indexOf(node->results.at(0))] : nullptr;
    if (source == nullptr) source = node;
    const std::string subject =
        source != nullptr ? describe(graph_, *source) : fmt::format("input `{}`", input);
    const auto [part, isNew] = partOf.try_emplace(subject, parts.size());
    if (isNew) parts.push_back({subject, reason});
    // An op's own reason says more than that of a transpose which was added for it.
    if (source == node) parts[part->second].reason = reason;
  }
  return parts;
}

Strings Refusals::lines() const {
  std::vector<Part> groups;
  std::map<std::pair<std::string, std::string>, size_t> groupOf;
  for (const Part& part : parts()) {
    const std::string kind = part.subject.substr(0, part.subject.find(' '));
    const auto [group, isNew] = groupOf.try_emplace({kind, part.reason}, groups.size());
    if (isNew) groups.push_back(part);
    if (!isNew) ++groups[group->second].others;
  }
  Strings lines;
  for (const auto& [subject, reason, others] : groups) {
    lines.push_back(fmt::format("{}{}: {}", subject,
                                others > 0 ? fmt::format(" and {} more", others) : "", reason));
  }
  return lines;
}

void Refusals::throwIfAny(std::string_view format) const {
  const auto count = static_cast<int>(parts().size());
  if (count == 0) return;
  throw RefusedModel(fmt::format("cannot write {} {} of the model as {}:\n  {}", count,
                                 count == 1 ? "part" : "parts", format, fmt::join(lines(), "\n  ")),
                     count);
}

}  // namespace reaxis
