#include "passes/solver/tables.h"

#include <numeric>

#include "core/support/permutation.h"

namespace reaxis::solver {
namespace {

void keepOnlyDistinctVariables(Scope& scope) {
  scope.erase(std::remove(scope.begin(), scope.end(), Access::kFixed), scope.end());
  std::sort(scope.begin(), scope.end());
  scope.erase(std::unique(scope.begin(), scope.end()), scope.end());
}

Scope usersOf(const Buffer& buffer) {
  Scope scope;
  forEachAccess(buffer, [&](const Access& access) { scope.push_back(access.variable); });
  keepOnlyDistinctVariables(scope);
  return scope;
}

/// Every set of `layouts` up to a size, by rising size. The size is the largest that keeps them
/// few.
std::vector<std::vector<int>> smallSets(const std::vector<int>& layouts, size_t maxSize) {
  constexpr size_t kMaxSets = 128;
  std::vector<std::vector<int>> sets = {{}};
  for (size_t size = 1, first = 0; size <= maxSize; ++size) {
    const size_t end = sets.size();
    const size_t ofThisSize = (end - first) * (layouts.size() + 1 - size) / size;
    if (end + ofThisSize > kMaxSets && size > 1) break;
    for (size_t i = first; i < end; ++i) {
      for (int layout : layouts) {
        if (!sets[i].empty() && layout <= sets[i].back()) continue;
        std::vector<int> larger = sets[i];
        larger.push_back(layout);
        sets.push_back(std::move(larger));
      }
    }
    first = end;
  }
  return sets;
}

}  // namespace

bool TableSum::HeldSets::holds(int value, int layout) const {
  return isLarger(value) || contains(sets[value], layout) || contains(alwaysRead, layout);
}

Cost TableSum::HeldSets::cost(int value, const std::vector<Cost>& fromWritten) const {
  Cost sum = 0;
  for (int layout : alwaysRead) sum = plus(sum, fromWritten[layout]);
  if (!isLarger(value)) {
    for (int layout : sets[value]) sum = plus(sum, fromWritten[layout]);
    return sum;
  }
  std::vector<Cost> paid;
  paid.reserve(optional.size());
  for (int layout : optional) paid.push_back(fromWritten[layout]);
  std::ranges::sort(paid);
  paid.resize(tooLarge());
  return std::accumulate(paid.begin(), paid.end(), sum, plus);
}

TableSum::TableSum(const Problem& problem, int64_t tableLimit) : problem_(problem) {
  const double directLimit = std::min<double>(static_cast<double>(tableLimit), 1 << 14);
  for (int v = 0; v < problem.variableCount(); ++v) {
    domains_.push_back(static_cast<int>(problem.candidates[v].size()));
    tables_.push_back({Table::Of::Variable, v});
  }
  for (int number = 0; number < std::ssize(problem.buffers); ++number) {
    const Scope scope = usersOf(problem.buffers[number]);
    if (scope.size() <= 2 || assignmentCount(scope, domains_) <= directLimit) {
      tables_.push_back({Table::Of::Buffer, number});
    } else {
      addThroughHeldSet(problem.buffers[number]);
    }
  }
}

// One table over many readers would be huge. A helper variable, the set of layouts that the buffer
// is read in, stands between them.
void TableSum::addThroughHeldSet(const Buffer& buffer) {
  std::vector<bool> alwaysRead(buffer.layoutCount());
  for (const Access& reader : buffer.readers) {
    if (reader.variable == Access::kFixed) alwaysRead[reader.layouts[0]] = true;
  }
  const auto number = static_cast<int>(held_.size());
  HeldSets& held = held_.emplace_back(HeldSets{&buffer, static_cast<int>(domains_.size())});
  for (int layout = 0; layout < buffer.layoutCount(); ++layout)
    (alwaysRead[layout] ? held.alwaysRead : held.optional).push_back(layout);
  const size_t largestNeeded = std::min(held.optional.size(), buffer.readers.size());
  held.sets = smallSets(held.optional, largestNeeded);
  domains_.push_back(static_cast<int>(held.sets.size()) +
                     (held.tooLarge() <= largestNeeded ? 1 : 0));

  tables_.push_back({Table::Of::HeldWriter, number});
  for (int reader = 0; reader < std::ssize(buffer.readers); ++reader) {
    if (buffer.readers[reader].variable != Access::kFixed)
      tables_.push_back({Table::Of::HeldReader, number, reader});
  }
}

Scope TableSum::scopeOf(int table) const {
  const auto [kind, number, reader] = tables_[table];
  if (kind == Table::Of::Variable) return {number};
  if (kind == Table::Of::Buffer) return usersOf(problem_.buffers[number]);
  const Buffer& buffer = *held_[number].buffer;
  const Access& access = kind == Table::Of::HeldWriter ? buffer.writer : buffer.readers[reader];
  if (access.variable == Access::kFixed) return {held_[number].variable};
  return {access.variable, held_[number].variable};
}

Cost TableSum::entryOf(int table, const Choices& values) const {
  const auto [kind, number, reader] = tables_[table];
  if (kind == Table::Of::Variable) return problem_.candidates[number][values[number]];
  if (kind == Table::Of::Buffer) return problem_.buffers[number].costUnder(values);
  const HeldSets& held = held_[number];
  const Buffer& buffer = *held.buffer;
  if (kind == Table::Of::HeldWriter)
    return held.cost(values[held.variable], buffer.conversions[buffer.writer.layoutUnder(values)]);
  return held.holds(values[held.variable], buffer.readers[reader].layoutUnder(values)) ? 0
                                                                                       : kInfinite;
}

Steps TableSum::stepsPerEntry(int table) const {
  constexpr Steps kStepsPerReader = 4;
  if (tables_[table].kind != Table::Of::Buffer) return 0;
  return kStepsPerReader * std::ssize(problem_.buffers[tables_[table].number].readers);
}

bool nextAssignment(std::span<const int> scope, const std::vector<int>& domains, Choices& values) {
  for (auto variable = scope.rbegin(); variable != scope.rend(); ++variable) {
    if (++values[*variable] < domains[*variable]) return true;
    values[*variable] = 0;
  }
  return false;
}

double assignmentCount(const Scope& scope, const std::vector<int>& domains) {
  double count = 1;
  for (int variable : scope) count *= domains[variable];
  return count;
}

}  // namespace reaxis::solver
