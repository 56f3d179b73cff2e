#include "passes/solver/elimination_order.h"

#include <algorithm>
#include <cmath>

#include "core/support/permutation.h"

namespace reaxis::solver {

EliminationOrder::EliminationOrder(const std::vector<int>& domains) : variables_(domains.size()) {
  for (size_t v = 0; v < domains.size(); ++v)
    variables_[v].weight = std::lround(64 * std::log2(domains[v]));
}

void EliminationOrder::connect(const Scope& scope) {
  const auto link = [&](int from, int to) {
    variables_[from].neighbours.push_back(to);
    variables_[from].width += variables_[to].weight;
  };
  for (size_t i = 1; i < scope.size(); ++i) {
    for (size_t j = 0; j < i; ++j) {
      if (areNeighbours(scope[j], scope[i])) continue;
      link(scope[i], scope[j]);
      link(scope[j], scope[i]);
    }
  }
}

bool EliminationOrder::areNeighbours(int a, int b) {
  constexpr size_t kMany = 64;
  const Scope& ofA = variables_[a].neighbours;
  const Scope& ofB = variables_[b].neighbours;
  // If they are not yet, they are about to be.
  if (std::min(ofA.size(), ofB.size()) > kMany && !busyPairs_.emplace(a, b).second) return true;
  return ofA.size() < ofB.size() ? contains(ofA, b) : contains(ofB, a);
}

void EliminationOrder::sortAll() {
  std::vector<Entry>& entries = first_.emplace();
  entries.reserve(variables_.size());
  for (auto v = static_cast<int>(variables_.size()); v-- > 0;) {
    variables_[v].queuedWidth = variables_[v].width;
    entries.emplace_back(variables_[v].width, v);
  }
  std::ranges::stable_sort(entries, std::greater(), &Entry::first);
}

std::optional<int> EliminationOrder::narrowest() {
  if (!first_) sortAll();
  std::vector<Entry>& first = first_.value();
  while (!first.empty() || !later_.empty()) {
    const bool takesFirst = later_.empty() || (!first.empty() && first.back() < later_.top());
    const auto [width, v] = takesFirst ? first.back() : later_.top();
    takesFirst ? first.pop_back() : later_.pop();
    if (!variables_[v].isRemoved && width == variables_[v].width) return v;
  }
  return std::nullopt;
}

void EliminationOrder::remove(int variable) {
  variables_[variable].isRemoved = true;
  for (int v : variables_[variable].neighbours) {
    Variable& other = variables_[v];
    if (other.isRemoved) continue;
    other.width -= variables_[variable].weight;
    if (std::exchange(other.queuedWidth, other.width) != other.width)
      later_.emplace(other.width, v);
  }
}

}  // namespace reaxis::solver
