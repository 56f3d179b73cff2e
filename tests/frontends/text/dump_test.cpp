#include <gmock/gmock.h>

#include "reaxis/builder.h"
#include "reaxis/text.h"

namespace reaxis {
namespace {

using testing::HasSubstr;

std::string dumpOf(const std::string& text) { return dump(parseText(text)); }

TEST(Dump, PutsEachConstantBeforeItsFirstReader) {
  EXPECT_EQ(dumpOf(R"(graph(%x: f32[], %flag: bool[]) {
    %unread = constant f32[] 4
    %out = constant f32[] 3
    %inner = constant f32[] 2
    %one = constant f32[] 1
    %a = relu(%x)
    %b = add(%a, %one)
    %y = if(%flag) region { yield %inner } region { yield %one }
    return %y, %b, %out
  })"),
            R"(graph(%x: f32[], %flag: bool[]) {
  %a = relu(%x) : f32[]
  %one = constant f32[] 1
  %b = add(%a, %one) : f32[]
  %inner = constant f32[] 2
  %y = if(%flag) region {
    yield %inner
  } region {
    yield %one
  } : f32[]
  %out = constant f32[] 3
  %unread = constant f32[] 4
  return %y, %b, %out
}
)");
}

TEST(Dump, ShowsABrokenGraphAsItIs) {
  Graph graph = parseText("graph(%x: f32[]) { %c = constant f32[] 1 %y = add(%x, %c) return %y }");
  std::swap(graph.body().nodes[0], graph.body().nodes[1]);
  graph[graph.body().nodes[0]].operands[0] = static_cast<ValueId>(99);
  EXPECT_THAT(dump(graph), HasSubstr("%y = add(_, %c) : f32[]\n  %c = constant"));
}

TEST(Dump, KeepsTheOtherNamesWhenANodeIsAdded) {
  const std::string rest = "%a = relu(%0) %1 = neg(%a) %2 = neg(%1) %b = exp(%2) %3 = neg(%b)";
  const std::string expected = R"(
  %b/neg = neg(%a) : f32[]
  %b/neg#2 = neg(%b/neg) : f32[]
  %b = exp(%b/neg#2) : f32[]
  %y/neg = neg(%b) : f32[]
  return %y/neg as y
)";
  for (const char* start : {"%0 = neg(%x) ", "%9 = neg(%x) %0 = neg(%9) "}) {
    const std::string text = dumpOf("graph(%x: f32[]) {" + (start + rest) + " return %3 as y }");
    EXPECT_THAT(text, HasSubstr(expected));
    EXPECT_EQ(dumpOf(text), text);
  }
}

TEST(Dump, NumbersFreshSymbolsInOrderAndKeepsThoseOfInputs) {
  EXPECT_EQ(dumpOf(R"(graph(%x: f32[?1]) {
    %a = opaque(%x) : f32[?9 <= 5, ?4]
    %y = reshape(%a) {shape = [?9*?4]}
    return %y
  })"),
            R"(graph(%x: f32[?1]) {
  %a = opaque(%x) : f32[?0 <= 5, ?2]
  %y = reshape(%a) {shape = [?0*?2]} : f32[?0*?2]
  return %y
}
)");
}

TEST(Dump, SpellsTheOpenEndsOfASlice) {
  const std::string text = dumpOf(R"(graph(%x: f32[n, 4, 5]) {
    %y = slice(%x) {start = [1, 0, -1], stop = [n, 2, -9223372036854775808], step = [1, 1, -1]}
    return %y
  })");
  EXPECT_THAT(text, HasSubstr("stop = [end, 2, -end]"));
  EXPECT_EQ(dumpOf(text), text);
  EXPECT_THAT(toText(parseText(text)), HasSubstr("stop = [9223372036854775807, 2, -92233"));
}

TEST(Dump, LeavesASymbolNamedEndItsMeaning) {
  EXPECT_THAT(dumpOf(R"(graph(%x: f32[9, 4], %part: f32[end <= 8]) {
    %y = slice(%x) {start = [0, 1], stop = [end, 4]}
    return %y
  })"),
              HasSubstr("stop = [end, 9223372036854775807]} : f32[end <= 8, 3]"));
}

// The checksums are those of Python's zlib.crc32.
TEST(Dump, GivesTheChecksumOfElidedData) {
  Ints counted(18);
  for (size_t i = 0; i < counted.size(); ++i) counted[i] = static_cast<int64_t>(i);
  const Tensor data = Tensor::of(DType::U8, {3, 6}, counted);
  Graph graph;
  Builder builder(graph);
  builder.constant(data);
  builder.constant(data.transposed({1, 0}));
  EXPECT_THAT(dump(graph), HasSubstr("u8[3, 6] elided(dcf57f85)"));
  EXPECT_THAT(dump(graph), HasSubstr("u8[6, 3] elided(6a1b944f)"));
}

}  // namespace
}  // namespace reaxis
