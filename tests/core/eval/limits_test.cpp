// Small graphs that ask for vast or senseless things: each is refused, or handled quickly.
#include <gmock/gmock.h>

#include "core/support/check.h"
#include "reaxis/evaluate.h"
#include "reaxis/pass.h"
#include "reaxis/text.h"

namespace reaxis {
namespace {

/// A graph of constants that returns `%y`.
Graph graphReturningY(const std::string& nodes) {
  return parseText(fmt::format(R"(graph() {{
    %image = constant f32[1, 1, 2, 2] [1, 2, 3, 4]
    %row = constant f32[2] [1, 2]
    %scale = constant f32[] 1
    %zero = constant u8[] 0
    %codes = constant u8[2] 1
    %hollow = constant f32[1099511627776, 0] []
    {} return %y }})",
                               nodes));
}

bool foldsAway(const std::string& nodes) {
  Graph graph = graphReturningY(nodes);
  PassManager().add(foldConstants()).run(graph);
  return graph.constant(graph.body().results[0]) != nullptr;
}

TEST(Limits, BadNodesAreRefusedWithExpectedAndFound) {
  const std::vector<std::pair<std::string, std::string>> cases = {
      {"%y = max_pool(%image) {window = [1, 1], strides = [1, 4294967296]}",
       "'strides': expected an integer that fits in 32 bits, found 4294967296"},
      {"%y = lrn(%image) {size = 9223372036854775807, alpha = 1, beta = 1, bias = 1}",
       "'size': expected an integer that fits in 32 bits"},
      {"%y = tile(%row) {repeats = [281474976710656]}", "expected at most 2^48 elements"},
      {"%y = tile(%hollow) {repeats = [1024, 1]}", "expected at most 2^48 elements"},
      {"%y = opaque() : f32[4294967296, 4294967296]", "expected at most 2^48 elements"},
      {"%y = pad(%row) {low = [-9223372036854775807], high = [9223372036854775807]}",
       "expected widths of at most 2^48"},
      {"%sizes = constant i64[65537] 0  %y = split(%row, %sizes) {axis = 0}",
       "expected 1 to 65536 parts, found 65537"},
      {"%one = constant i64[1] 1  %bare = constant i64[] 1  %y = slice(%row, %one, %one, %bare)",
       "expected operand 'steps' to have rank 1, found i64[]"},
      {R"(%none = constant f32[0] []  %y = resize(%none) {mode = "linear", sizes = [3]})",
       "expected elements to sample, found f32[0]"},
      {"%y = qlinear_mul(%codes, %scale, %zero, %scale, %zero)", "missing operand 'b'"},
      {"%y = qlinear_sigmoid(%zero, %scale, %zero, %codes, %scale, %zero, %scale, %zero)",
       "expected at most 1 operands, found 2"},
      {"%y = scan(%image) {scanned = 1} region(%s: f32[1, 2, 3]) { yield %s }",
       "expected each extent of a slice to be 2, found 3"},
      {"%y = loop(_, _, %row) region(%i: i64[], %go: bool[], %s: i8[2]) { yield %go, %row }",
       "expected elements of type f32, found i8[2]"},
      {R"(%odd = constant unknown[1] hex "00000000"  %wide = constant f64[1] 0
          %y = concat(%wide, %odd) {axis = 0})",
       "cannot compute with elements of type unknown"},
      {R"(%y = resize(%image) {sizes = [1, 1, 2, 3], coordinates = "crop",
                               roi_start = [0, 0, 0, 3e38], roi_end = [1, 1, 1, -3e38]})",
       "cannot sample at position"},
  };
  for (const auto& entry : cases) {
    EXPECT_THAT([&] { evaluate(graphReturningY(entry.first), {}); },
                testing::ThrowsMessage<Error>(testing::HasSubstr(entry.second)))
        << entry.first;
  }
}

TEST(Limits, EmptyResultsTakeNoTime) {
  for (const char* node :
       {"%y = softmax(%hollow) {axes = [1]}", "%y = cumulative(%hollow) {axis = 1}",
        "%y = concat(%hollow, %hollow) {axis = 1}", "%y = resize(%hollow) {scales = [1, 2]}"}) {
    EXPECT_EQ(evaluate(graphReturningY(node), {})[0].shape(), (Ints{int64_t{1} << 40, 0})) << node;
  }
}

TEST(Limits, NoDataIsMadeUpForANegativeExtent) {
  const Graph graph = parseText("graph(%x: f32[n], %y: f32[n - 3]) { return %y }");
  EXPECT_THAT(
      [&] {
        seededInputs(graph, 0, {{"n", 2}});
      },
      testing::ThrowsMessage<Error>(testing::HasSubstr("input `y`: expected")));
}

TEST(Limits, AnAxisThatIsEmptyOnlyAtRunTimeIsNotSampled) {
  const Graph graph = parseText(
      R"(graph(%x: f32[n]) { %y = resize(%x) {mode = "linear", sizes = [3]} return %y })");
  EXPECT_THAT(
      [&] {
        evaluate(graph, seededInputs(graph, 0, {{"n", 0}}));
      },
      testing::ThrowsMessage<Error>(testing::HasSubstr("expected elements to sample")));
}

TEST(Limits, AFoldedConstantGrowsByAtMost256KiB) {
  EXPECT_TRUE(foldsAway("%y = tile(%row) {repeats = [32769]}"));
  EXPECT_FALSE(foldsAway("%y = tile(%row) {repeats = [32770]}"));
}

TEST(Limits, SlowNodesAreNotFolded) {
  const auto pool = [](int window) {
    return fmt::format(
        "%y = average_pool(%image) {{window = [{0}, {0}], strides = [{0}, {0}], "
        "pads = [0, 0, {0}, {0}]}}",
        window);
  };
  EXPECT_TRUE(foldsAway(pool(3)));
  EXPECT_FALSE(foldsAway(pool(1 << 20)));
  EXPECT_FALSE(foldsAway(
      R"(%long = constant f32[4096] 1  %y = einsum(%long, %long, %long) {equation = "a,b,c->"})"));
}

TEST(Limits, AVastExpressionBecomesUnknown) {
  Dim sum;
  for (int i = 0; i < 64; ++i) sum = sum + Dim::symbol(fmt::format("s{}", i));
  EXPECT_FALSE(sum.isUnknown());
  EXPECT_TRUE((sum + 1).isUnknown());

  Dim nested = Dim::symbol("n");
  for (int i = 0; i < 100; ++i) nested = max(nested * nested, Dim::symbol(fmt::format("s{}", i)));
  EXPECT_TRUE(nested.isUnknown());
}

}  // namespace
}  // namespace reaxis
