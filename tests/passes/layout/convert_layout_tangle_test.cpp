// Graphs too tangled to solve exactly: the work stays within its count, and the answer is good.
#include <fmt/ranges.h>
#include <gtest/gtest.h>

#include <random>

#include "core/support/permutation.h"
#include "passes/layout/explain.h"
#include "passes/layout/plan.h"
#include "reaxis/text.h"
#include "tests/support/same_values.h"

namespace reaxis::layout {
namespace {

Ints shuffledAxes(int rank, std::mt19937& random) {
  Ints order = countUp(0, rank);
  for (int i = 1; i < rank; ++i) std::swap(order[i], order[random() % (i + 1)]);
  return order;
}

/// A grid of adds, each of which works in an order of its own, so that nearly every edge has a
/// transpose that is not needed. Each of the `twists` adds a value to its own transpose, which no
/// choice of layouts avoids.
Graph scrambledGrid(int side, int rank, int twists) {
  std::mt19937 random(side);
  std::vector<Ints> orders = {countUp(0, rank)};
  std::string text = fmt::format("graph(%v0: f32[{}]) {{\n", fmt::join(Ints(rank, 2), ", "));
  const int last = side * side;
  for (int op = 1; op <= last; ++op) {
    orders.push_back(op == last ? orders[0] : shuffledAxes(rank, random));
    const auto read = [&](char name, int from, const Ints& order) {
      text += fmt::format("%{}{} = transpose(%v{}) {{perm = [{}]}}\n", name, op, from,
                          fmt::join(permuted(inverted(orders[from]), order), ", "));
    };
    const bool isTwist = op % side == 0 && op / side <= twists;
    Ints farOrder = orders[op];
    if (isTwist) std::swap(farOrder[0], farOrder[1]);
    read('a', op - 1, orders[op]);
    read('b', isTwist ? op - 1 : std::max(op - side, 0), farOrder);
    text += fmt::format("%v{0} = add(%a{0}, %b{0})\n", op);
  }
  return parseText(text + fmt::format("return %v{}\n}}\n", last));
}

TEST(ConvertLayoutTangle, KeepsOnlyTheTransposesThatAreNeeded) {
  const Graph source = scrambledGrid(8, 4, 3);
  Graph graph = source;
  PassManager().add(convertLayout()).run(graph);
  EXPECT_EQ(measureMovement(graph).transposes, 3);
  EXPECT_EQ(valueDifference(source, graph), "");
  EXPECT_FALSE(convertLayout().run(graph));
}

TEST(ConvertLayoutTangle, CandidatesAndSolverStayWithinTheAllowance) {
  const Graph graph = scrambledGrid(12, 6, 3);
  const LayoutOptions options{.target = std::make_shared<Target>()};
  Context context(graph, options);
  Menus menus(context);
  const Plan plan(graph, context, menus, {});
  EXPECT_TRUE(plan.lacksCandidates());
  EXPECT_LT(plan.solution().lowerBound, plan.solution().cost);
  EXPECT_TRUE(plan.improves());
  const solver::Steps allowance = planAllowance(plan.sites().all.size());
  EXPECT_LE(context.work, allowance + allowance / 10);
}

}  // namespace
}  // namespace reaxis::layout
