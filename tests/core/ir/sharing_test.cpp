// What nodes share to save time and memory must never show.
#include <gmock/gmock.h>

#include "core/ir/arenas.h"
#include "core/ir/hash.h"
#include "core/ir/signature.h"
#include "reaxis/builder.h"
#include "reaxis/error.h"
#include "reaxis/pass.h"
#include "reaxis/text.h"

namespace reaxis {
namespace {

TEST(Attributes, ACopyChangesAlone) {
  const Attributes original = {{"axis", 1}, {"mode", "edge"}};
  const uint64_t hash = hashOf(original);
  Attributes changed = original;
  changed.set("axis", 2);
  Attributes shortened = original;
  shortened.erase("mode");
  EXPECT_EQ(original, (Attributes{{"axis", 1}, {"mode", "edge"}}));
  EXPECT_EQ(shortened, (Attributes{{"axis", 1}}));
  EXPECT_NE(hashOf(changed), hash);
  changed.set("axis", 1);
  EXPECT_EQ(hashOf(changed), hash);
  shortened.erase("axis");
  EXPECT_EQ(shortened, Attributes());
}

TEST(Signature, TellsApartAllThatAHookCanSee) {
  const Graph graph = parseText(R"(
graph(%x: f32[2, 3], %alike: f32[2, 3], %half: f16[2, 3], %named: f32[rows: 2, 3], %n: f32[n, 3],
      %m: f32[m, 3], %scalar: f32[]) {
  %one = constant f32[] 1
  %two = constant f32[] 2
  %0 = mul(%x, %one)
  %1 = mul(%x, %two)
  %2 = mul(%x, %scalar)
  %3 = add(%x, %one)
  %4 = mul(%named, %one)
  %5 = mul(%n, %one)
  %6 = mul(%m, %one)
  %7 = mul(%half, %half)
  %8 = elu(%x) {alpha = 0.5}
  %9 = elu(%x) {alpha = 0.25}
  %again = mul(%alike, %one)
  return %again
})");
  const std::vector<NodeId> nodes(graph.body().nodes.begin() + 2, graph.body().nodes.end());
  const auto signatureOf = [&](size_t i) { return Signature(graph, graph[nodes[i]], 16); };
  for (size_t i = 0; i + 1 < nodes.size(); ++i) {
    EXPECT_EQ(signatureOf(i), Signature(graph.op(graph[nodes[i]]), 16)) << i;
    for (size_t j = 0; j < i; ++j) EXPECT_NE(signatureOf(i), signatureOf(j)) << i << ", " << j;
  }
  EXPECT_EQ(signatureOf(nodes.size() - 1), signatureOf(0));
}

TEST(Inference, ReadsLongConstantsOfOpsThatLookAlike) {
  constexpr int64_t kLong = 100;
  Graph graph;
  Builder builder(graph);
  const ValueId x = builder.input("x", {DType::F32, {2 * kLong}});
  for (const int64_t first : {1, 3}) {
    Ints sizes(kLong, 2);
    sizes.front() = first;
    sizes.back() = 4 - first;
    const ValueId part = builder.add("split", {x, builder.list(toDims(sizes))}, {{"axis", 0}});
    EXPECT_EQ(builder.type(part).shape, Dims{first});

    Ints mask(2 * kLong);
    std::fill_n(mask.begin(), first, 1);
    const ValueId wanted = builder.constant(Tensor::of(DType::Bool, {2 * kLong}, mask));
    EXPECT_EQ(builder.type(builder.add("compress", {x, wanted}, {{"axis", 0}})).shape, Dims{first});
  }
}

TEST(Inference, ChecksDeclaredTypesOfAnOpThatItHasSeen) {
  Graph graph;
  Builder builder(graph);
  const Node relu = {&opNamed("relu"), {builder.input("x", {DType::F32, {2, 3}})}};
  const ValueId named = builder.insert(relu, {{DType::F32, {2, 3}, {"rows", ""}}})[0];
  EXPECT_EQ(toString(builder.type(named)), "f32[rows: 2, 3]");
  EXPECT_EQ(toString(builder.type(builder.insert(relu)[0])), "f32[2, 3]");
  EXPECT_THROW(builder.insert(relu, {{DType::F32, {3, 2}}}), Error);
}

TEST(Arenas, CompactingKeepsTheProgram) {
  Graph graph = parseText(R"(
graph(%x: f32[4], %c: bool[]) {
  %unread = if(%c) region {
    %dead = exp(%x)
    yield %dead
  } region {
    yield %x
  }
  %a = relu(%x)
  %twin = relu(%x)
  %y = if(%c) region {
    %alsoUnread = abs(%a)
    %inner = add(%a, %twin)
    yield %inner
  } region {
    yield %twin
  }
  return %y
})");
  PassManager().add(eliminateDeadCode()).run(graph);
  const std::string before = toText(graph);
  Arenas::compact(graph);
  EXPECT_EQ(graph.nodeCount(), 7) << "a caller may still hold ids";
  Arenas::forgetPast(graph);
  Arenas::compact(graph);
  EXPECT_EQ(graph.nodeCount(), 3);
  EXPECT_EQ(graph.valueCount(), 5);
  verify(graph);
  EXPECT_EQ(toText(graph), before);
}

}  // namespace
}  // namespace reaxis
