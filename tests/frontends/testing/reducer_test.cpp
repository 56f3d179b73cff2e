#include "frontends/testing/reducer.h"

#include <gmock/gmock.h>

#include <array>
#include <filesystem>

#include "frontends/common/files.h"
#include "frontends/testing/graph_edits.h"
#include "reaxis/driver.h"
#include "reaxis/error.h"
#include "reaxis/pass.h"
#include "reaxis/text.h"
#include "tests/support/random_graph.h"

namespace reaxis {
namespace {

using testing::HasSubstr;

/// Whether a node of the op `reader` reads one of the op `writer`, or anything if that is empty.
bool hasPair(const Graph& graph, const std::string& writer, const std::string& reader) {
  bool found = false;
  graph.forEachNode([&](NodeId id) {
    found |= graph[id].is(reader) &&
             (writer.empty() || graph.producer(graph[id].operands[0], writer) != nullptr);
  });
  return found;
}

std::string reducedText(const std::string& text, const std::function<bool(const Graph&)>& fails) {
  return toText(
      reduceGraph(parseText(text), [&](const Graph& graph, auto) { return fails(graph); }));
}

TEST(Reducer, LeavesThePairAtFaultWithTheLeastExtents) {
  const std::string text = reducedText(R"(graph(%x: f32[n, 6, 9, 9], %other: f32[5]) {
    %a = relu(%x)
    %w = constant f32[12, 6, 3, 3] seeded(1)
    %c = conv(%a, %w)
    %y = tanh(%c) from {name = "t"}
    %z = exp(%y)
    %side = neg(%other)
    return %z, %side
  })",
                                       [](const Graph& g) { return hasPair(g, "conv", "tanh"); });
  EXPECT_THAT(text, HasSubstr("graph(%a: f32[1, 1, 1, 1]) {\n  %w = constant f32[1, 1, 1, 1] "));
  EXPECT_THAT(text, HasSubstr("%y = tanh(%c) : f32[1, 1, 1, 1]\n  return %y\n"));
}

TEST(Reducer, JoinsTheNodesAroundOneThatDoesNotMatter) {
  const auto expFeedsTanh = [](const Graph& graph) {
    const Node* node = graph.producer(graph.body().results.at(0), "tanh");
    while (node != nullptr && !node->is("exp")) {
      const NodeId producer = graph[node->operands[0]].producer;
      node = producer == NodeId::None ? nullptr : &graph[producer];
    }
    return node != nullptr;
  };
  EXPECT_THAT(reducedText("graph(%x: f32[]) { %a = exp(%x) %b = neg(%a) %c = abs(%b) "
                          "%y = tanh(%c) return %y }",
                          expFeedsTanh),
              HasSubstr("%a = exp(%x) : f32[]\n  %y = tanh(%a)"));
}

TEST(Reducer, TakesANodeOutOfALoop) {
  EXPECT_EQ(reducedText(R"(graph(%x: f32[2]) {
    %trips = constant i64[] 3
    %y = loop(%trips, _, %x) region(%i: i64[], %go: bool[], %sum: f32[2]) {
      %a = erf(%sum)
      %next = add(%a, %x)
      yield %go, %next
    }
    return %y
  })",
                        [](const Graph& graph) { return hasPair(graph, "", "erf"); }),
            "reaxis 1\ngraph(%sum: f32[1]) {\n  %a = erf(%sum) : f32[1]\n  return %a\n}\n");
}

TEST(Reducer, LevelsAConstantThatMustStayLarge) {
  const auto isLarge = [](const Graph& graph) {
    return hasPair(graph, "constant", "neg") &&
           graph[graph.body().results.at(0)].type.shape == Dims{1000};
  };
  EXPECT_THAT(
      reducedText("graph() { %w = constant i8[1000] seeded(1, 5, 7) %y = neg(%w) return %y }",
                  isLarge),
      testing::ContainsRegex("%w = constant i8.1000. [56]\n"));
}

TEST(Reducer, OffersOnlyGraphsThatReadBack) {
  for (uint64_t seed = 0; seed < 20; ++seed) {
    const Graph graph = randomGraph(seed);
    const std::string op = graph[graph.body().nodes.back()].def->name;
    const Graph reduced = reduceGraph(graph, [&](const Graph& candidate, auto) {
      return hasPair(parseText(toText(candidate)), "", op);
    });
    EXPECT_EQ(countOps(reduced), 1) << dump(reduced);
  }
}

TEST(Reducer, IsSuggestedByAnInternalError) {
  const auto breakDown = [](Graph&) -> bool { throw InternalError("no room for `y`"); };
  registerPass({.name = "break-down", .create = [=](const PassOptions&) {
                  return Pass{"break-down", breakDown};
                }});
  const std::string model = testing::TempDir() + "reaxis-suggested.rx";
  writeFile(model, "graph() { return }");
  const std::array words = {"my opt",     "opt",      model.c_str(),          "-p",
                            "break-down", "--timing", "--freeze-initializers"};
  testing::internal::CaptureStderr();
  EXPECT_EQ(runDriver(words.size(), words.data()), 1);
  EXPECT_THAT(testing::internal::GetCapturedStderr(),
              HasSubstr("-o small.rx --freeze-initializers --match 'no room for ' "
                        R"(--test ''\''my opt'\'' opt "$1" --passes=break-down')"));
  std::filesystem::remove(model);
}

}  // namespace
}  // namespace reaxis
