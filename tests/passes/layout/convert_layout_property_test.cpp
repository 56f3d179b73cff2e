// Random graphs keep their values, get no costlier, and are stable. REAXIS_GRAPHS says how many to
// try, and REAXIS_FIRST_GRAPH the first seed.
#include <gmock/gmock.h>
#include <gtest/gtest.h>

#include <array>
#include <cstdlib>
#include <map>

#include "core/ir/op_hooks.h"
#include "core/layout/named_layout.h"
#include "reaxis/convert_layout.h"
#include "reaxis/error.h"
#include "reaxis/text.h"
#include "tests/support/random_graph.h"
#include "tests/support/same_values.h"

namespace reaxis {
namespace {

/// Low ranks, and no flags on matrix products.
class NarrowTarget : public Target {
 public:
  int maxRank(const Op& /*op*/) const override { return 4; }
  int maxTransposeRank() const override { return 4; }
  std::optional<double> penalty(const Op& proposed, const Op& /*current*/,
                                const std::string& /*dataLayout*/) const override {
    if (proposed.is("matmul") && !proposed.attributes.empty()) return std::nullopt;
    return 0;
  }
};

uint64_t fromEnvironment(const char* name, uint64_t fallback) {
  const char* text = std::getenv(name);
  return text == nullptr ? fallback : std::stoull(text);
}

bool anyNode(const Graph& graph, const std::function<bool(const Node&)>& test) {
  bool found = false;
  graph.forEachNode([&](NodeId id) { found = found || test(graph[id]); });
  return found;
}

/// For each kind of op, the highest rank of an operand or result. Constants and reshapes only hold
/// what others read.
std::map<std::string, int> highestRanks(const Graph& graph) {
  std::map<std::string, int> ranks;
  graph.forEachNode([&](NodeId id) {
    const Node& node = graph[id];
    if (node.is("constant") || node.is("reshape")) return;
    int& rank = ranks[node.def->name];
    for (const ValueIds& values : {node.operands, node.results}) {
      for (ValueId value : values) {
        if (value != ValueId::None) rank = std::max(rank, graph[value].type.rank());
      }
    }
  });
  return ranks;
}

/// What the pass minimises, where there are no loops.
int64_t costOf(const Graph& graph, const SymbolSizes& sizes) {
  const Movement movement = measureMovement(graph, sizes);
  return movement.bytes + 4 * movement.transposes;
}

void checkGraph(uint64_t seed) {
  const Graph source = randomGraph(seed);
  LayoutOptions options{.to = std::array{"NHWC", "NCHW", "NHWC", "NCHW2c"}[seed % 4],
                        .assumedSizes = {{"n", 2}, {"h", 5}}};
  if (seed % 3 == 0) options.target = std::make_shared<NarrowTarget>();
  const auto place = [&] {
    return "seed " + std::to_string(seed) + " to " + options.to + "\n" + toText(source);
  };

  Graph graph = source;
  try {
    PassManager().add(convertLayout(options)).run(graph);
  } catch (const Error& error) {
    // Blocks take further axes, and the pass must say so rather than exceed the limit.
    ASSERT_TRUE(options.target && options.to == "NCHW2c") << error.what() << place();
    ASSERT_THAT(error.what(), testing::HasSubstr("axes, and the target allows 4")) << place();
    return;
  }
  ASSERT_EQ(valueDifference(source, graph, options.assumedSizes, seed), "") << place();
  if (!source[source.body().arguments[0]].type.isStatic()) {
    ASSERT_EQ(valueDifference(source, graph, {{"n", 1 + seed % 3}, {"h", 1}}, seed), "") << place();
  }
  ASSERT_FALSE(convertLayout(options).run(graph)) << "a second run changed " << place();

  if (options.to == "NHWC") {
    ASSERT_FALSE(anyNode(graph, [&](const Node& node) {
      return isSpatial(*node.def) && !graph.op(node).text("layout").ends_with('C');
    })) << place();
  }
  if (options.target) {
    ASSERT_FALSE(anyNode(graph, [&](const Node& node) {
      return node.is("matmul") && !node.attributes.empty();
    })) << place();
    std::map<std::string, int> ranksBefore = highestRanks(source);
    for (const auto& [op, rank] : highestRanks(graph))
      ASSERT_LE(rank, std::max(ranksBefore[op], 4)) << op << " in " << place();
  }
  const bool hasLoops =
      anyNode(source, [](const Node& node) { return node.is("loop") || node.is("scan"); });
  if (options.to == "NCHW" && !options.target && !hasLoops) {
    ASSERT_LE(costOf(graph, options.assumedSizes), costOf(source, options.assumedSizes)) << place();
  }
}

/// Only an op on a single channel of an input may stay out of these small blocks.
void checkPadding(const Graph& source, uint64_t seed) {
  const int64_t block = 2 + static_cast<int64_t>(seed % 3);
  const LayoutOptions options{.to = "NCHW" + std::to_string(block) + "c",
                              .assumedSizes = {{"n", 2}, {"h", 5}},
                              .padChannels = true};
  const auto place = [&] {
    return "seed " + std::to_string(seed) + " to " + options.to + "\n" + toText(source);
  };
  Graph graph = source;
  ASSERT_NO_THROW(PassManager().add(convertLayout(options)).run(graph)) << place();
  ASSERT_EQ(valueDifference(source, graph, options.assumedSizes, seed), "") << place();
  ASSERT_FALSE(anyNode(graph,
                       [&](const Node& node) {
                         if (!isSpatial(*node.def)) return false;
                         const Op op = graph.op(node);
                         const Dim channels = asChannelsFirst(op).shape(0)[1];
                         return !op.text("layout").ends_with('c') && !(channels == 1 && block > 2);
                       }))
      << "an op is not blocked in " << place();
  ASSERT_FALSE(convertLayout(options).run(graph)) << "a second run changed " << place();
}

void forEachSeed(uint64_t usualCount, const std::function<void(uint64_t)>& check) {
  const uint64_t first = fromEnvironment("REAXIS_FIRST_GRAPH", 0);
  const uint64_t end = first + fromEnvironment("REAXIS_GRAPHS", usualCount);
  for (uint64_t seed = first; seed < end && !testing::Test::HasFailure(); ++seed) check(seed);
}

TEST(ConvertLayoutProperty, RandomGraphs) { forEachSeed(400, checkGraph); }

TEST(ConvertLayoutProperty, PaddedGraphs) {
  forEachSeed(60, [](uint64_t seed) { checkPadding(randomGraph(seed), seed); });
}

TEST(ConvertLayoutProperty, PaddedNetworks) {
  forEachSeed(150, [](uint64_t seed) { checkPadding(randomNetwork(seed), seed); });
}

}  // namespace
}  // namespace reaxis
