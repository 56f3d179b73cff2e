// The solvers against brute force on small random problems, and against a planted optimum on large
// ones.
#include <gtest/gtest.h>

#include <numeric>
#include <random>

#include "passes/solver/problem.h"

namespace reaxis::solver {
namespace {

struct Sizes {
  int variables, maxCandidates, layouts, maxReaders;
  /// Two candidates that each buffer labels consistently, as a minimum cut needs.
  bool twoWay = false;
};

Problem randomProblem(unsigned seed, const Sizes& sizes) {
  std::mt19937 random(seed);
  const auto below = [&](int limit) { return static_cast<int>(random() % limit); };
  Problem problem;
  std::vector<int> flipped;
  for (int v = 0; v < sizes.variables; ++v) {
    problem.candidates.emplace_back(sizes.twoWay ? 2 : 1 + below(sizes.maxCandidates));
    for (Cost& cost : problem.candidates.back()) cost = below(8);
    flipped.push_back(below(2));
  }
  for (int b = 0; b < sizes.variables; ++b) {
    const int bufferFlipped = below(2);
    const auto randomAccess = [&] {
      Access access{below(sizes.variables + 1) - 1};
      const bool fixed = access.variable == Access::kFixed;
      for (int c = 0; c < (fixed ? 1 : std::ssize(problem.candidates[access.variable])); ++c) {
        access.layouts.push_back(sizes.twoWay && !fixed
                                     ? c ^ flipped[access.variable] ^ bufferFlipped
                                     : below(sizes.layouts));
      }
      return access;
    };
    Buffer& buffer = problem.buffers.emplace_back(Buffer{randomAccess()});
    for (int r = below(sizes.maxReaders); r >= 0; --r) buffer.readers.push_back(randomAccess());
    for (int from = 0; from < sizes.layouts; ++from) {
      std::vector<Cost>& row = buffer.conversions.emplace_back();
      for (int to = 0; to < sizes.layouts; ++to) row.push_back(from == to ? 0 : 1 + below(20));
    }
  }
  return problem;
}

Cost bruteForce(const Problem& problem) {
  Cost best = kInfinite;
  Choices choices(problem.variableCount());
  for (int v = 0; v < problem.variableCount();) {
    best = std::min(best, problem.costUnder(choices));
    for (v = 0; v < problem.variableCount() && ++choices[v] == std::ssize(problem.candidates[v]);
         ++v)
      choices[v] = 0;
  }
  return best;
}

constexpr Steps kUnlimited = Steps{1} << 60;

Solution eliminate(const Problem& problem, int64_t tableLimit = kTableLimit) {
  Budget budget(kUnlimited);
  return solveByElimination(problem, tableLimit, kUnlimited, budget).value();
}

/// Adds a square grid of ops with 6 layouts, in which each reads the one before and the one above.
/// Each numbers its candidates in its own way and pays 1, or 2 for layout 0, so the least cost is 1
/// for each op and takes the same layout everywhere.
void addGrid(Problem& problem, int side) {
  constexpr int kLayouts = 6;
  std::mt19937 random(side);
  std::vector conversions(kLayouts, std::vector<Cost>(kLayouts, 1000));
  for (int layout = 0; layout < kLayouts; ++layout) conversions[layout][layout] = 0;
  const size_t first = problem.buffers.size();
  for (int op = 0; op < side * side; ++op) {
    Access access{problem.variableCount(), std::vector<int>(kLayouts)};
    std::iota(access.layouts.begin(), access.layouts.end(), 0);
    std::rotate(access.layouts.begin(),
                access.layouts.begin() + static_cast<int>(random() % kLayouts),
                access.layouts.end());
    std::vector<Cost>& costs = problem.candidates.emplace_back();
    for (int layout : access.layouts) costs.push_back(layout == 0 ? 2 : 1);
    problem.buffers.push_back({access, {}, conversions});
    if (op % side > 0) problem.buffers[first + op - 1].readers.push_back(access);
    if (op >= side) problem.buffers[first + op - side].readers.push_back(access);
  }
}

TEST(Solver, ReadersShareOneConversion) {
  const Buffer buffer{{Access::kFixed, {0}}, {{0, {0, 1}}, {1, {0, 1}}}, {{0, 10}, {10, 0}}};
  // Neither reader gains enough alone to pay for the conversion; together they do.
  const Problem problem{{{7, 0}, {7, 0}}, {buffer}};
  EXPECT_EQ(solveByMinimumCut(problem).value().cost, 10);
  EXPECT_EQ(eliminate(problem).choices, (Choices{1, 1}));
}

TEST(Solver, MinimumCutIsExact) {
  for (unsigned seed = 0; seed < 200; ++seed) {
    const Problem problem = randomProblem(seed, {7, 2, 2, 4, true});
    ASSERT_EQ(solveByMinimumCut(problem).value().cost, bruteForce(problem)) << "seed " << seed;
  }
}

TEST(Solver, MinimumCutRefusesInconsistentLabels) {
  const std::vector<std::vector<Cost>> conversions = {{0, 1}, {1, 0}};
  const Problem problem{
      {{0, 0}, {0, 0}},
      {{{0, {0, 1}}, {{1, {0, 1}}}, conversions}, {{0, {0, 1}}, {{1, {1, 0}}}, conversions}}};
  EXPECT_FALSE(solveByMinimumCut(problem).has_value());
  EXPECT_EQ(solve(problem).cost, 1);
}

TEST(Solver, EliminationIsExact) {
  for (unsigned seed = 0; seed < 200; ++seed) {
    const Problem problem = randomProblem(seed, {6, 4, 4, 4});
    const Cost best = bruteForce(problem);
    const Solution solution = eliminate(problem);
    ASSERT_EQ(solution.cost, best) << "seed " << seed;
    ASSERT_EQ(solution.lowerBound, best) << "seed " << seed;
    ASSERT_EQ(solve(problem).cost, best) << "seed " << seed;
  }
}

TEST(Solver, ManyReadersStayExact) {
  constexpr int kReaders = 2000;
  Problem problem{{}, {{{Access::kFixed, {0}}, {}, {{0, 50, 70}, {50, 0, 50}, {70, 50, 0}}}}};
  for (int v = 0; v < kReaders; ++v) {
    problem.candidates.push_back({2, 1, v == 0 ? 0 : 3});
    problem.buffers[0].readers.push_back({v, {0, 1, 2}});
  }
  const Solution solution = solve(problem);
  EXPECT_EQ(solution.cost, 50 + kReaders);
  EXPECT_EQ(solution.lowerBound, solution.cost);
}

TEST(Solver, LongChainsConvertAtTheirCheapestLink) {
  constexpr int kOps = 3000;
  Problem problem{std::vector<std::vector<Cost>>(kOps, {0, 0})};
  problem.candidates.front() = {0, 100};
  problem.candidates.back() = {100, 0};
  for (int v = 0; v + 1 < kOps; ++v) {
    const Cost cost = v == 1234 ? 3 : 10;
    problem.buffers.push_back({{v, {0, 1}}, {{v + 1, {0, 1}}}, {{0, cost}, {cost, 0}}});
  }
  EXPECT_EQ(solve(problem).cost, 3);
}

TEST(Solver, BracketsTheOptimumPastTheTableLimit) {
  int inexact = 0;
  for (unsigned seed = 0; seed < 60; ++seed) {
    const Problem problem = randomProblem(seed, {6, 4, seed % 2 == 0 ? 4 : 18, 5});
    const Cost best = bruteForce(problem);
    const Solution solution = eliminate(problem, 8);
    ASSERT_EQ(solution.cost, problem.costUnder(solution.choices));
    ASSERT_LE(solution.lowerBound, best) << "seed " << seed;
    inexact += solution.lowerBound < solution.cost ? 1 : 0;
  }
  EXPECT_GT(inexact, 0);
}

TEST(Solver, BracketsTheOptimumOnAnyBudget) {
  int inexact = 0;
  for (unsigned seed = 0; seed < 60; ++seed) {
    const Problem problem = randomProblem(seed, {6, 4, seed % 2 == 0 ? 4 : 18, 5});
    Budget budget(Steps{seed} * seed * 50);
    const Solution solution = solve(problem, budget);
    ASSERT_EQ(solution.cost, problem.costUnder(solution.choices)) << "seed " << seed;
    ASSERT_LE(solution.lowerBound, bruteForce(problem)) << "seed " << seed;
    ASSERT_LE(solution.cost, problem.costUnder(Choices(6))) << "seed " << seed;
    inexact += solution.lowerBound < solution.cost ? 1 : 0;
  }
  EXPECT_GT(inexact, 0);
}

TEST(Solver, EliminationDeclinesBeforeItFillsTables) {
  Problem problem;
  addGrid(problem, 20);
  Budget budget(kUnlimited);
  EXPECT_FALSE(solveByElimination(problem, kTableLimit, 100'000'000, budget).has_value());
  EXPECT_LT(budget.spent(), 5'000'000);
}

TEST(Solver, AnnealingFindsAPlantedOptimum) {
  Problem problem;
  addGrid(problem, 12);
  Budget budget(kUnlimited);
  const Choices scrambled(144);
  ASSERT_GT(problem.costUnder(scrambled), 100'000);
  EXPECT_EQ(problem.costUnder(anneal(problem, scrambled, 25, 10'000'000, budget)), 144);
}

TEST(Solver, AllRegionsShareOneBudget) {
  constexpr Steps kLimit = 40'000'000;
  Problem problem;
  for (int region = 0; region < 4; ++region) addGrid(problem, 10);
  Budget budget(kLimit);
  const Solution solution = solve(problem, budget);
  EXPECT_LE(budget.spent(), kLimit + kLimit / 100);
  EXPECT_EQ(solution.cost, 400);
  EXPECT_EQ(solution.lowerBound, 400);
}

}  // namespace
}  // namespace reaxis::solver
