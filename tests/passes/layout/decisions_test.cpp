#include "reaxis/decisions.h"

#include <gmock/gmock.h>

#include <filesystem>

#include "core/support/check.h"
#include "reaxis/io.h"
#include "reaxis/text.h"
#include "tests/support/golden.h"
#include "tests/support/random_graph.h"
#include "tests/support/same_values.h"

namespace reaxis {
namespace {

struct Decided {
  Graph source, result;
  Decisions decisions;

  Decided(Graph graph, const std::string& pipeline) : source(std::move(graph)), result(source) {
    PassManager().add(pipeline).run(result);
    decisions = findDecisions(source, result);
  }

  const ValuePlace& operator[](const std::string& name) const {
    return *std::ranges::find(decisions.values, name, &ValuePlace::name);
  }
};

/// Runs both graphs, and follows each recipe. Returns how many values it has compared.
int expectTruePlaces(const Decided& decided) {
  const NamedTensors inputs = testInputs(decided.source, {{"h", 4}, {"w", 6}});
  const auto valuesOf = [&](const Graph& graph) {
    std::map<ValueId, Tensor> values;
    evaluate(graph, inputs,
             [&](ValueId id, const Tensor& data) { values.insert_or_assign(id, data); });
    return values;
  };
  const auto before = valuesOf(decided.source);
  const auto after = valuesOf(decided.result);
  int compared = 0;
  for (const ValuePlace& place : decided.decisions.values) {
    if (!before.contains(place.source) || !after.contains(place.holder)) continue;
    if (!allStatic(place.shape) || !place.padded.empty()) continue;
    const Tensor& held = after.at(place.holder);
    const Tensor expected =
        before.at(place.source).reshaped(toInts(place.shape)).transposed(place.perm);
    EXPECT_EQ(valueDifference({expected.reshaped(held.shape())}, {held}), "") << place.name;
    ++compared;
  }
  return compared;
}

constexpr std::string_view kPoolAndRelu = R"(graph(%x: f32[1, 16, 4, 6]) {
  %pooled = max_pool(%x) {window = [2, 2]}
  %unread = neg(%pooled)
  %active = relu(%pooled)
  %last = transpose(%active) {perm = [0, 2, 3, 1]}
  return %last
})";

TEST(Decisions, NameTheHolderAndItsOrder) {
  const Decided decided(parseText(kPoolAndRelu), "convert-layout");
  EXPECT_EQ(decided["x"].layout, "abcd");
  EXPECT_EQ(decided["pooled"].layout, "acdb");
  EXPECT_EQ(decided["pooled"].perm, (Ints{0, 2, 3, 1}));
  EXPECT_EQ(toString(decided["pooled"].holderType), "f32[1, 3, 5, 16]");
  EXPECT_EQ(decided["unread"].holder, ValueId::None);
  // The transpose has dissolved: the relu writes its result.
  EXPECT_EQ(decided["last"].holder, decided["active"].holder);
  EXPECT_EQ(decided["last"].layout, "abcd");
  EXPECT_EQ(decided["active"].holderName, "last");

  Strings ops;
  for (const OpDecision& op : decided.decisions.ops)
    ops.push_back(fmt::format("{} {} {}", op.name, op.computedBy, op.layout));
  EXPECT_EQ(ops, (Strings{"pooled max_pool NHWC", "unread  ", "active relu acdb"}));
}

TEST(Decisions, SpellOutBlocks) {
  const Decided decided(parseText(kPoolAndRelu), "convert-layout{to=NCHW8c}");
  EXPECT_EQ(decided["pooled"].layout, "abcd8b");
  EXPECT_EQ(decided["pooled"].shape, (Dims{1, 2, 8, 3, 5}));
  EXPECT_EQ(decided["pooled"].perm, (Ints{0, 1, 3, 4, 2}));
}

TEST(Decisions, AreTrueOfRandomGraphs) {
  int compared = 0;
  for (uint64_t seed = 0; seed < 40; ++seed) {
    SCOPED_TRACE(seed);
    compared += expectTruePlaces({randomGraph(seed),
                                  "convert-layout,channels-first,simplify,narrow,"
                                  "convert-layout{to=NCHW2c},fold-constants,simplify,dce"});
  }
  EXPECT_GT(compared, 200);
}

TEST(Decisions, AreTrueOfFormsAndRestructurings) {
  for (const std::string folder : {"forms", "restructure", "fuse"}) {
    for (const auto& file : std::filesystem::directory_iterator(sourcePath("tests/ir") / folder)) {
      if (folder == "fuse" && !file.path().filename().string().starts_with("fold_")) continue;
      SCOPED_TRACE(file.path());
      const Decided decided(load(file.path()),
                            "restructure{target=xnnpack},fold-into-weights,"
                            "convert-layout{target=xnnpack},simplify,dce");
      expectTruePlaces(decided);
    }
  }
}

TEST(Decisions, FollowPaddedChannels) {
  const auto padded = [](const std::string& name) {
    return Decided(load(sourcePath("tests/ir/layout/padding") / name),
                   "convert-layout{to=NCHW4c pad-channels=true}");
  };
  const Decided chain = padded("no_nan_from_padding.rx");
  EXPECT_EQ(chain["log"].padded, (Dims{1, 8, 2, 2}));
  EXPECT_EQ(chain["log"].layout, "abcd4b");
  // No shape tells of padding in the middle of an axis.
  EXPECT_EQ(padded("concat_and_split.rx")["a"].holder, ValueId::None);
}

}  // namespace
}  // namespace reaxis
