// Variables on the source's side of the cut take label 0, and the others label 1.
#include <array>
#include <boost/graph/adjacency_list.hpp>
#include <boost/graph/boykov_kolmogorov_max_flow.hpp>

#include "passes/solver/problem.h"

namespace reaxis::solver {
namespace {

using Traits = boost::adjacency_list_traits<boost::vecS, boost::vecS, boost::directedS>;

struct Arc {
  Cost capacity = 0;
  Cost residual = 0;
  Traits::edge_descriptor reverse;
};

using Network =
    boost::adjacency_list<boost::vecS, boost::vecS, boost::directedS, boost::no_property, Arc>;

/// For each variable and then each buffer, whether its candidate or layout 0 has label 1.
std::optional<std::vector<int>> findLabels(const Problem& problem) {
  const size_t count = problem.candidates.size() + problem.buffers.size();
  std::vector<std::vector<std::pair<size_t, int>>> links(count);
  for (size_t i = 0; i < problem.buffers.size(); ++i) {
    const auto link = [&, buffer = problem.candidates.size() + i](const Access& access) {
      if (!access.varies()) return;
      links[buffer].emplace_back(access.variable, access.layouts[0]);
      links[access.variable].emplace_back(buffer, access.layouts[0]);
    };
    link(problem.buffers[i].writer);
    std::ranges::for_each(problem.buffers[i].readers, link);
  }
  std::vector<int> flipped(count, -1);
  for (size_t start = 0; start < count; ++start) {
    if (flipped[start] >= 0) continue;
    flipped[start] = 0;
    for (std::vector<size_t> stack = {start}; !stack.empty();) {
      const size_t at = stack.back();
      stack.pop_back();
      for (const auto& [next, differs] : links[at]) {
        if (flipped[next] == (flipped[at] ^ differs ^ 1)) return std::nullopt;
        if (flipped[next] < 0) stack.push_back(next);
        flipped[next] = flipped[at] ^ differs;
      }
    }
  }
  return flipped;
}

class CutBuilder {
 public:
  explicit CutBuilder(size_t variables)
      : network_(variables + 2), terminals_{variables, variables + 1} {}

  void addVariable(size_t variable, Cost ofLabel0, Cost ofLabel1) {
    addArc(terminals_[0], variable, ofLabel1);
    addArc(variable, terminals_[1], ofLabel0);
  }

  // Each direction of conversion has a helper vertex, so that it is paid once for all readers.
  void addBuffer(const Buffer& buffer, int flipped) {
    const auto vertexOf = [&](const Access& access) {
      return access.varies() ? static_cast<size_t>(access.variable)
                             : terminals_[access.layouts[0] ^ flipped];
    };
    const auto conversionFrom = [&](int layout) {
      return layout < std::ssize(buffer.conversions) ? buffer.conversions[layout][layout ^ 1] : 0;
    };
    const size_t someReadAs1 = boost::add_vertex(network_);
    const size_t someReadAs0 = boost::add_vertex(network_);
    addArc(vertexOf(buffer.writer), someReadAs1, conversionFrom(flipped));
    addArc(someReadAs0, vertexOf(buffer.writer), conversionFrom(flipped ^ 1));
    for (const Access& reader : buffer.readers) {
      addArc(someReadAs1, vertexOf(reader), kInfinite);
      addArc(vertexOf(reader), someReadAs0, kInfinite);
    }
  }

  /// The label of each vertex.
  std::vector<int> cut() {
    const size_t count = boost::num_vertices(network_);
    std::vector<boost::default_color_type> colors(count);
    const auto index = boost::get(boost::vertex_index, network_);
    boost::boykov_kolmogorov_max_flow(network_, boost::get(&Arc::capacity, network_),
                                      boost::get(&Arc::residual, network_),
                                      boost::get(&Arc::reverse, network_),
                                      boost::make_iterator_property_map(colors.begin(), index),
                                      index, terminals_[0], terminals_[1]);
    std::vector<int> labels(count);
    std::ranges::transform(colors, labels.begin(),
                           [](auto color) { return color == boost::black_color ? 0 : 1; });
    return labels;
  }

 private:
  void addArc(size_t from, size_t to, Cost capacity) {
    if (capacity == 0 || from == terminals_[1] || to == terminals_[0]) return;
    const auto forward = boost::add_edge(from, to, Arc{capacity}, network_).first;
    const auto backward = boost::add_edge(to, from, Arc{0, 0, forward}, network_).first;
    network_[forward].reverse = backward;
  }

  Network network_;
  std::array<size_t, 2> terminals_;
};

}  // namespace

std::optional<Solution> solveByMinimumCut(const Problem& problem) {
  if (std::ranges::any_of(problem.candidates,
                          [](const auto& costs) { return costs.size() != 2; }) ||
      std::ranges::any_of(problem.buffers,
                          [](const Buffer& buffer) { return buffer.layoutCount() != 2; })) {
    return std::nullopt;
  }
  const std::optional<std::vector<int>> flipped = findLabels(problem);
  if (!flipped) return std::nullopt;

  const size_t variables = problem.candidates.size();
  CutBuilder builder(variables);
  for (size_t v = 0; v < variables; ++v) {
    builder.addVariable(v, problem.candidates[v][(*flipped)[v]],
                        problem.candidates[v][(*flipped)[v] ^ 1]);
  }
  for (size_t i = 0; i < problem.buffers.size(); ++i)
    builder.addBuffer(problem.buffers[i], (*flipped)[variables + i]);

  Choices choices = builder.cut();
  choices.resize(variables);
  for (size_t v = 0; v < variables; ++v) choices[v] ^= (*flipped)[v];
  const Cost cost = problem.costUnder(choices);
  return Solution{std::move(choices), cost, cost};
}

}  // namespace reaxis::solver
