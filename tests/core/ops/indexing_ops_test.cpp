// Symbolic extents and refusals of the indexing, resampling and quantizing ops. Their values are
// checked against ONNX's node tests.
#include <gmock/gmock.h>

#include "reaxis/error.h"
#include "reaxis/evaluate.h"
#include "reaxis/text.h"

namespace reaxis {
namespace {

using ::testing::HasSubstr;
using ::testing::ThrowsMessage;

/// A graph that returns `%y = line`.
Graph graphOf(const std::string& line) {
  return parseText(R"(graph(%x: f32[n, 8, h, 10], %i: i64[k, 2], %v: f32[4], %one: i64[1]) {
    %zero = constant i64[] 0
    %two = constant i64[] 2
    %far = constant i64[] 8
    %extents = shape(%x)
    %height = gather(%extents, %two)
    %y = )" + line +
                   "\n return %y }");
}

TEST(IndexingOps, InferSymbolicExtents) {
  const std::vector<std::pair<std::string, std::string>> cases = {
      {"resize(%x) {scales = [1, 1, 2, 0.7]}", "f32[n, 8, 2*h, 7]"},
      {"resize(%x) {scales = [1, 1, 0.5, 1.25]}", "f32[n, 8, floordiv(h, 2), 12]"},
      {"resize(%x) {scales = [1, 1, 0.3, 1]}", "f32[n, 8, ?0, 10]"},
      // The nearest 32-bit float is 2^24.
      {"resize(%x) {scales = [1, 1, 1, 16777217]}", "f32[n, 8, h, 167772160]"},
      {"resize(%x) {sizes = [n, -1, h + 1, 3]}", "f32[n, 8, h + 1, 3]"},
      {"resize(%x) {sizes = [-1, 4, -1, 20], aspect = \"not_larger\"}", "f32[n, 4, h, 5]"},
      {"resize(%x, _, %one) {axes = [3]}", "f32[n, 8, h, ?0]"},
      {"gather(%x, %i) {axis = -3}", "f32[n, k, 2, h, 10]"},
      {"gather_nd(%x, %i)", "f32[k, h, 10]"},
      {"range(%zero, %height, %two)", "i64[floordiv(h + 1, 2)]"},
      {"depth_to_space(%x) {block = 2}", "f32[n, 2, 2*h, 20]"},
      {"einsum(%x, %x) {equation = \"...aw,...bw\"}", "f32[n, 8, h, h]"},
      {"einsum(%x) {equation = \"ncHw\"}", "f32[h, 8, n, 10]"},
  };
  for (const auto& [line, type] : cases) {
    const Graph graph = graphOf(line);
    EXPECT_EQ(toString(graph[graph.body().results[0]].type), type) << line;
  }
}

TEST(IndexingOps, RefuseWithExpectedAndFound) {
  const std::vector<std::pair<std::string, std::string>> cases = {
      {"resize(%x) {scales = [1, 2]}", "expected an entry for each of 4 axes, found 2"},
      {"resize(%x) {scales = [1, 1, 0, 1]}",
       "expected scales above 0 and below 2^31 as 32-bit floats, found 0"},
      {"resize(%x) {scales = [1, 1, 1, 2147483647]}", "as 32-bit floats, found 2147483647"},
      {"resize(%x, %v) {sizes = [1, 1, 1, 1]}", "expected either scales or sizes"},
      {"resize(%x, _, %one)", "expected the length of 'sizes' to be 4, found 1"},
      {"gather(%x, %v)", "expected integer indices, found f32[4]"},
      {"gather(%x, %far) {axis = 1}", "expected an index from -8 to 7, found 8"},
      {"gather_nd(%v, %i)", "expected at most 1 columns, found 2"},
      {"scatter_nd(%x, %i, %v)", "expected operand 'updates' to have rank 3"},
      {"range(%zero, %two, %zero)", "expected a step other than 0"},
      {"depth_to_space(%x) {block = 3}", "expected a multiple of 9, found 8"},
      {"einsum(%x) {equation = \"abc->a\"}", "expected a letter for each axis"},
      {"einsum(%x) {equation = \"abcd->aa\"}", "expected distinct letters"},
      {"einsum(%x) {equation = \"abcd,a\"}", "expected 1 terms in 'abcd,a', found 2"},
      {"quantize(%x, %v)", "expected operand 'scale' to broadcast"},
      {"qlinear_add(%x, %two, %zero, %two)", "expected a scale and a zero point for each value"},
  };
  for (const auto& entry : cases) {
    const auto run = [&] {
      const Graph graph = graphOf(entry.first);
      evaluate(graph, seededInputs(graph, 0));
    };
    EXPECT_THAT(run, ThrowsMessage<Error>(HasSubstr(entry.second))) << entry.first;
  }
}

}  // namespace
}  // namespace reaxis
