#include "frontends/onnx/node_order.h"

#include <unordered_map>
#include <unordered_set>

#include "core/support/check.h"

namespace reaxis::onnx {
namespace {

void addCaptures(const GraphForm& graph, std::vector<std::string_view>& names) {
  std::unordered_set<std::string_view> own;
  for (const ValueInfo& input : graph.inputs) own.insert(input.name);
  for (const Initializer& initializer : graph.initializers) own.insert(initializer.name);
  for (const NodeForm& node : graph.nodes) own.insert(node.outputs.begin(), node.outputs.end());
  const auto read = [&](std::string_view name) {
    if (own.insert(name).second) names.push_back(name);
  };
  for (const NodeForm& node : graph.nodes) {
    for (std::string_view name : namesReadBy(node)) read(name);
  }
  for (const ValueInfo& output : graph.outputs) read(output.name);
}

}  // namespace

std::vector<std::string_view> namesReadBy(const NodeForm& node) {
  std::vector<std::string_view> names(node.inputs.begin(), node.inputs.end());
  for (const Subgraph& subgraph : node.subgraphs) addCaptures(subgraph.graph, names);
  std::erase(names, "");
  return names;
}

std::vector<const NodeForm*> runningOrder(std::span<const NodeForm> nodes) {
  std::unordered_map<std::string_view, size_t> producers;
  producers.reserve(nodes.size());
  for (size_t i = 0; i < nodes.size(); ++i) {
    for (const std::string& output : nodes[i].outputs) producers.emplace(output, i);
  }
  enum class State : uint8_t { Unseen, Waiting, Placed };
  struct Visit {
    size_t node;
    std::vector<std::string_view> reads;
    size_t next = 0;
  };
  std::vector<State> states(nodes.size());
  std::vector<Visit> stack;
  const auto enter = [&](size_t node) {
    if (states[node] != State::Unseen) return;
    states[node] = State::Waiting;
    stack.push_back({node, namesReadBy(nodes[node])});
  };
  std::vector<const NodeForm*> order;
  for (size_t first = 0; first < nodes.size(); ++first) {
    for (enter(first); !stack.empty();) {
      Visit& visit = stack.back();
      if (visit.next == visit.reads.size()) {
        states[visit.node] = State::Placed;
        order.push_back(&nodes[visit.node]);
        stack.pop_back();
      } else if (const auto found = producers.find(visit.reads[visit.next++]);
                 found != producers.end()) {
        if (states[found->second] == State::Waiting)
          fail("{}: expected a graph without cycles, found one through `{}`",
               describe(nodes[visit.node]), found->first);
        enter(found->second);
      }
    }
  }
  return order;
}

std::string describe(const NodeForm& node) {
  if (node.name.empty() && node.outputs.empty()) return node.kind;
  return fmt::format("{} `{}`", node.kind, node.name.empty() ? node.outputs[0] : node.name);
}

}  // namespace reaxis::onnx
