// The reasons given for transposes. Each expected sentence was worked out from the graph.
#include "passes/layout/explain.h"

#include <gmock/gmock.h>

#include "core/support/permutation.h"
#include "reaxis/text.h"
#include "tests/support/random_graph.h"

namespace reaxis::layout {
namespace {

/// Softmax only on the last axis, a price on reducing any other, and four axes at most.
class FussyTarget : public Target {
 public:
  int maxRank(const Op& /*op*/) const override { return 4; }
  std::optional<double> penalty(const Op& proposed, const Op& /*current*/,
                                const std::string& /*dataLayout*/) const override {
    if (!proposed.is("softmax") && !proposed.is("reduce")) return 0;
    if (proposed.ints("axes").back() == proposed.rank(0) - 1) return 0;
    return proposed.is("reduce") ? std::optional(100.0) : std::nullopt;
  }
};

Diagnosis convertAndDiagnose(Graph& graph, const LayoutOptions& options) {
  PassManager().add(convertLayout(options)).add(eliminateDeadCode()).run(graph);
  return diagnose(graph, options);
}

Strings reasonsFor(const std::string& text) {
  Graph graph = parseText(text);
  Strings reasons;
  for (const Conflict& conflict :
       convertAndDiagnose(graph, {.target = std::make_shared<FussyTarget>()}).conflicts) {
    std::string& reason = reasons.emplace_back();
    for (const Demand& demand : {conflict.transpose.from, conflict.transpose.to})
      reason +=
          (reason.empty() ? "[" : "; [") + demand.kind + "] " + demand.subject + ' ' + demand.need;
  }
  return reasons;
}

struct Case {
  std::string graph;
  Strings reasons;
};

/// `%p` is f32[1, 4, 6, 8], and written in NHWC with no transpose before it.
std::string afterPool(const std::string& rest) {
  return R"(graph(%x: f32[1, 6, 8, 4]) {
    %t = transpose(%x) {perm = [0, 3, 1, 2]}
    %p = max_pool(%t) {window = [1, 1]}
    )" + rest +
         "\n return %y }";
}

TEST(Explain, SaysWhenOneTransposeWouldBeSlowerThanTwo) {
  struct MovesOneAxis : Target {
    std::optional<double> penalty(const Op& proposed, const Op& /*current*/,
                                  const std::string& /*dataLayout*/) const override {
      return proposed.is("transpose") && !movesOneAxis(proposed.ints("perm")) ? 2 : 0;
    }
  };
  Graph graph = parseText(R"(graph(%x: f32[2, 3, 4, 5]) {
    %t = transpose(%x) {perm = [1, 0, 2, 3]}
    %r = relu(%t)
    %y = transpose(%r) {perm = [0, 1, 3, 2]}
    return %y })");
  const Diagnosis found = convertAndDiagnose(graph, {.target = std::make_shared<MovesOneAxis>()});
  ASSERT_EQ(found.conflicts.size(), 2);
  EXPECT_EQ(found.conflicts[0].transpose.to.need,
            "would make the next transpose one that the target runs slowly");
}

TEST(Explain, NamesTheDemandsThatConflict) {
  const std::string pool = "[pinned] max_pool `p` writes NHWC; ";
  const std::vector<Case> cases = {
      {R"(graph(%image: f32[1, 3, 8, 8]) {
          %a = relu(%image)
          %b = pad(%a) {high = [0, 0, 1, 1]}
          %c = max_pool(%b) {window = [2, 2]} from {name = "stem/pool", kind = "MaxPool"}
          %y = neg(%c)
          return %y })",
       {"[input] input `image` is fixed as NCHW; [pinned] MaxPool `stem/pool` needs NHWC",
        "[pinned] MaxPool `stem/pool` writes NHWC; [output] output `y` is fixed as NCHW"}},
      {afterPool(R"(%r = relu(%p)
          %y = opaque(%r) : f32[1, 4, 6, 8] from {name = "act", domain = "v", kind = "Fancy"})"),
       {pool + "[opaque] Fancy `act` is unknown to Reaxis, so it keeps its layout"}},
      {afterPool("%y = softmax(%p) {axes = [3]}"),
       {pool + "[target] softmax `y` cannot run on the target with axes = [2]"}},
      {afterPool(R"(%y = reduce(%p) {kind = "sum", axes = [3]})"),
       {pool + "[target] reduce `y` would cost the target 9.6 kB more with axes = [2]"}},
      {afterPool(R"(%f = reshape(%p) {shape = [3, 64]}
          %y = cumulative(%f) {axis = 1})"),
       {pool + "[axes] cumulative `y` sees it as [3, 64], whose axes the other order cuts across"}},
      {afterPool(R"(%f = reshape(%p) {shape = [1, 192]}
          %y = cumulative(%f) {axis = 1})"),
       {pool + "[axes] cumulative `y` works along an axis that the other order would split"}},
      {R"(graph(%a: f32[2, 3, 4], %b: f32[3, 4, 5]) {
          %t = transpose(%a) {perm = [1, 0, 2]}
          %y = matmul(%t, %b)
          return %y })",
       {"[input] input `a` is fixed as f32[2, 3, 4]; "
        "[axes] matmul `y` needs the axes of its matrices last, each in one piece"}},
      {R"(graph(%x: f32[4, 4]) {
          %t = transpose(%x) {perm = [1, 0]}
          %r = relu(%x)
          %y = add(%r, %t)
          %z = reduce(%y) {kind = "sum", axes = [0, 1]}
          return %z })",
       {"[input] input `x` is fixed as f32[4, 4]; [both] add `y` meets the same data in both "
        "orders"}},
      {R"(graph(%x: f32[1, 6, 8, 4], %w: f32[1, 4, 2, 2] default f32[1, 4, 2, 2] seeded(1)) {
          %t = transpose(%x) {perm = [0, 3, 1, 2]}
          %y = conv(%t, %w)
          return %y })",
       {"[initializer] input `w` has a default value that a caller may override; "
        "[pinned] conv `y` needs its kernel as OHWI"}},
      {R"(graph(%x: f32[2, 3]) {
          %t = transpose(%x) {perm = [1, 0]}
          %r = reshape(%t) {shape = [2, 3]}
          %y = transpose(%r) {perm = [1, 0]}
          return %y })",
       {"[input] input `x` is fixed as f32[2, 3]; "
        "[axes] transpose `y` sees it as [2, 3], whose axes the other order cuts across",
        "[axes] reshape `r` has axes that cut across those of the data; "
        "[axes] transpose `y` then gives an order that no layout describes"}},
      {R"(graph(%x: f32[2, 3]) {
          %y = call(%x) region(%a: f32[2, 3]) {
            %t = transpose(%a) {perm = [1, 0]}
            yield %t
          } from {kind = "Flip"}
          return %y })",
       {"[region] Flip `y` calls a function that it does not pay to inline; "
        "[region] transpose `t` is part of that function"}},
      {R"(graph(%x: f32[1, 2, 16, 16]) {
          %a, %b = split(%x) {axis = 1, sizes = [1, 1]}
          %j = concat(%b, %a) {axis = 1}
          %p = max_pool(%j) {window = [16, 16]}
          return %p })",
       {"[copies] concat `j` would copy short runs with axis = 3, as slow as moving 3.1 kB; "
        "[pinned] max_pool `p` needs NHWC"}},
  };
  for (const Case& c : cases) EXPECT_EQ(reasonsFor(c.graph), c.reasons) << c.graph;
}

TEST(Explain, GroupsRepeatsAndPutsTheMostBytesFirst) {
  Graph graph = parseText(R"(graph(%big: f32[3, 5], %a: f32[2, 4], %b: f32[2, 4]) {
    %x = transpose(%big) {perm = [1, 0]}
    %y = transpose(%a) {perm = [1, 0]}
    %z = transpose(%b) {perm = [1, 0]}
    return %x, %y, %z })");
  std::vector<std::tuple<std::string, int64_t, int>> found;
  for (const Conflict& conflict : convertAndDiagnose(graph, {}).conflicts)
    found.emplace_back(conflict.transpose.tensor, conflict.transpose.bytes,
                       conflict.transpose.group);
  EXPECT_EQ(found, (decltype(found){{"a", 32, 0}, {"b", 32, 0}, {"big", 60, 1}}));
}

TEST(Explain, ReportsTheGapOfAGraphThatIsNotOptimal) {
  const Graph graph = parseText(R"(graph(%x: f32[30, 50]) {
    %t = transpose(%x) {perm = [1, 0]}
    %r = relu(%t)
    %y = transpose(%r) {perm = [1, 0]}
    return %y })");
  // Both transposes could go. Each is 6,000 bytes, and the solver charges a few more for an op.
  EXPECT_NEAR(diagnose(graph, {}).gapBytes, 2 * 6000, 200);
}

TEST(Explain, AccountsForEveryTransposeOfRandomGraphs) {
  int demands = 0;
  int unexplained = 0;
  for (uint64_t seed = 0; seed < 90; ++seed) {
    Graph graph = randomGraph(seed);
    const LayoutOptions options{.to = std::array{"NHWC", "NCHW", "NCHW2c"}[seed % 3]};
    Movement total;
    for (const Conflict& conflict : convertAndDiagnose(graph, options).conflicts) {
      total = {total.transposes + 1, total.bytes + conflict.transpose.bytes};
      for (const Demand& demand : {conflict.transpose.from, conflict.transpose.to}) {
        ++demands;
        unexplained += demand.kind == "search" ? 1 : 0;
      }
    }
    ASSERT_EQ(total, measureMovement(graph)) << "seed " << seed;
  }
  EXPECT_LT(unexplained, demands / 100);
}

}  // namespace
}  // namespace reaxis::layout
