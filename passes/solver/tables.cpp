#include "passes/solver/tables.h"

#include <memory>
#include <numeric>

#include "core/support/permutation.h"

namespace reaxis::solver {
namespace {

using LayoutSet = std::vector<int>;

/// The values of a helper variable: the sets of layouts that a buffer may be read in.
struct HeldSets {
  LayoutSet alwaysRead;
  LayoutSet optional;
  /// Sets of optional layouts, by rising size. The value after them stands for all larger sets, at
  /// no more than any of those costs.
  std::vector<LayoutSet> sets;

  size_t tooLarge() const { return sets.back().size() + 1; }
  bool isLarger(int value) const { return value == std::ssize(sets); }

  bool holds(int value, int layout) const {
    return isLarger(value) || contains(sets[value], layout) || contains(alwaysRead, layout);
  }

  Cost cost(int value, const std::vector<Cost>& fromWritten) const {
    Cost sum = 0;
    for (int layout : alwaysRead) sum = plus(sum, fromWritten[layout]);
    if (!isLarger(value)) {
      for (int layout : sets[value]) sum = plus(sum, fromWritten[layout]);
      return sum;
    }
    std::vector<Cost> paid;
    for (int layout : optional) paid.push_back(fromWritten[layout]);
    std::ranges::sort(paid);
    paid.resize(tooLarge());
    return std::accumulate(paid.begin(), paid.end(), sum, plus);
  }
};

class TableMaker {
 public:
  TableMaker(const Problem& problem, int64_t tableLimit)
      : directLimit_(std::min<double>(static_cast<double>(tableLimit), 1 << 14)) {
    size_t mostTables = problem.candidates.size();
    for (const Buffer& buffer : problem.buffers)
      mostTables += buffer.readers.size() > 2 ? 1 + buffer.readers.size() : 1;
    sum_.tables.reserve(mostTables);
    for (int v = 0; v < problem.variableCount(); ++v) {
      addVariable(problem.candidates[v].size());
      sum_.tables.push_back(
          {{v}, [&problem, v](const Choices& values) { return problem.candidates[v][values[v]]; }});
    }
    for (const Buffer& buffer : problem.buffers) addBuffer(buffer);
  }

  TableSum take() { return std::move(sum_); }

 private:
  int addVariable(size_t domain) {
    sum_.domains.push_back(static_cast<int>(domain));
    return static_cast<int>(sum_.domains.size()) - 1;
  }

  static Scope scopeOf(Scope variables) {
    variables.erase(std::remove(variables.begin(), variables.end(), Access::kFixed),
                    variables.end());
    std::sort(variables.begin(), variables.end());
    variables.erase(std::unique(variables.begin(), variables.end()), variables.end());
    return variables;
  }

  void addBuffer(const Buffer& buffer) {
    Scope variables = {buffer.writer.variable};
    for (const Access& reader : buffer.readers) variables.push_back(reader.variable);
    Scope scope = scopeOf(std::move(variables));
    if (scope.size() <= 2 || assignmentCount(scope, sum_.domains) <= directLimit_) {
      constexpr Steps kStepsPerReader = 4;
      sum_.tables.push_back({std::move(scope),
                             [&buffer](const Choices& values) { return buffer.costUnder(values); },
                             kStepsPerReader * std::ssize(buffer.readers)});
    } else {
      addThroughHeldSet(buffer);
    }
  }

  /// Every set of `layouts` up to a size, by rising size. The size is the largest that keeps them
  /// few.
  static std::vector<LayoutSet> smallSets(const LayoutSet& layouts, size_t maxSize) {
    constexpr size_t kMaxSets = 128;
    std::vector<LayoutSet> sets = {{}};
    for (size_t size = 1, first = 0; size <= maxSize; ++size) {
      const size_t end = sets.size();
      const size_t ofThisSize = (end - first) * (layouts.size() + 1 - size) / size;
      if (end + ofThisSize > kMaxSets && size > 1) break;
      for (size_t i = first; i < end; ++i) {
        for (int layout : layouts) {
          if (!sets[i].empty() && layout <= sets[i].back()) continue;
          LayoutSet larger = sets[i];
          larger.push_back(layout);
          sets.push_back(std::move(larger));
        }
      }
      first = end;
    }
    return sets;
  }

  // One table over many readers would be huge. A helper variable, the set of layouts that the
  // buffer is read in, stands between them.
  void addThroughHeldSet(const Buffer& buffer) {
    std::vector<bool> alwaysRead(buffer.layoutCount());
    for (const Access& reader : buffer.readers) {
      if (reader.variable == Access::kFixed) alwaysRead[reader.layouts[0]] = true;
    }
    const auto held = std::make_shared<HeldSets>();
    for (int layout = 0; layout < buffer.layoutCount(); ++layout)
      (alwaysRead[layout] ? held->alwaysRead : held->optional).push_back(layout);
    const size_t largestNeeded = std::min(held->optional.size(), buffer.readers.size());
    held->sets = smallSets(held->optional, largestNeeded);
    const int helper = addVariable(held->sets.size() + (held->tooLarge() <= largestNeeded ? 1 : 0));

    const auto ofWriter = [&buffer, held, helper](const Choices& values) {
      return held->cost(values[helper], buffer.conversions[buffer.writer.layoutUnder(values)]);
    };
    sum_.tables.push_back({scopeOf({buffer.writer.variable, helper}), ofWriter});
    for (const Access& reader : buffer.readers) {
      if (reader.variable == Access::kFixed) continue;
      const auto ofReader = [&reader, held, helper](const Choices& values) {
        return held->holds(values[helper], reader.layoutUnder(values)) ? 0 : kInfinite;
      };
      sum_.tables.push_back({{reader.variable, helper}, ofReader});
    }
  }

  double directLimit_;
  TableSum sum_;
};

}  // namespace

TableSum toTables(const Problem& problem, int64_t tableLimit) {
  return TableMaker(problem, tableLimit).take();
}

bool nextAssignment(const Scope& scope, const std::vector<int>& domains, Choices& values) {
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
