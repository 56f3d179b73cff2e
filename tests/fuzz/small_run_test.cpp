// The fuzzer's comparison of values can fail.
#include "tests/support/small_run.h"

#include <gmock/gmock.h>

#include "reaxis/text.h"

namespace reaxis {
namespace {

using testing::HasSubstr;

Graph squareGraph(const std::string& nodes) {
  return parseText("graph(%x: f32[n, n]) {" + nodes + " return %y }");
}

TEST(SmallRun, FindsAPlantedFault) {
  const SmallRun run = runIfSmall(squareGraph("%y = softmax(%x) {axes = [1]}")).value();
  const auto difference = [&](const char* nodes) {
    return differenceFrom(run, squareGraph(nodes));
  };
  EXPECT_EQ(difference("%t = transpose(%x) {perm = [1, 0]} %s = softmax(%t) {axes = [0]}"
                       "%y = transpose(%s) {perm = [1, 0]}"),
            "");
  EXPECT_THAT(difference("%y = softmax(%x) {axes = [0]}"), HasSubstr("4 of 4 elements differ"));
  EXPECT_THAT(difference("%y = cast(%x) {to = f16}"), HasSubstr("found f16[2, 2]"));
  EXPECT_THAT(difference("%i = constant i64[2] [0, 5] %y = gather(%x, %i) {axis = 0}"),
              HasSubstr("gather"));
}

TEST(SmallRun, PassesOverWhatItCannotJudge) {
  EXPECT_FALSE(runIfSmall(squareGraph("%y = tile(%x) {repeats = [100000, 100000]}")));
  EXPECT_FALSE(runIfSmall(squareGraph("%z = sub(%x, %x) %y = div(%z, %z)")));
  const auto onIntegers = [](const std::string& op) {
    return squareGraph("%i = constant i32[2] [-2, 5] %y = " + op);
  };
  EXPECT_FALSE(runIfSmall(onIntegers("erf(%i)")));
  EXPECT_TRUE(runIfSmall(onIntegers("sin(%i)")));
  EXPECT_TRUE(runIfSmall(onIntegers("neg(%i)")));
  EXPECT_FALSE(runIfSmall(squareGraph("%s = constant f32[] inf %y = quantize(%x, %s)")));
  EXPECT_FALSE(runIfSmall(squareGraph("%w = constant f32[2] [1, 1e30] %y = div(%x, %w)")));
  EXPECT_TRUE(runIfSmall(squareGraph("%w = constant f32[] 1e30 %y = min(%x, %w)")));
  const auto onCodes = [](const std::string& alpha) {
    return squareGraph(
        "%c = constant i8[] -3 %s = constant f32[] 1 %z = constant i8[] 0 "
        "%y = qlinear_leaky_relu(%c, %s, %z, %s, %z) {alpha = " +
        alpha + "}");
  };
  EXPECT_FALSE(runIfSmall(onCodes("nan")));
  EXPECT_TRUE(runIfSmall(onCodes("0.25")));
  const auto quantized = [](const std::string& number) {
    return squareGraph("%c = constant f32[] " + number +
                       " %s = constant f32[] 0.1 %y = quantize(%c, %s)");
  };
  EXPECT_FALSE(runIfSmall(quantized("0.15")));
  EXPECT_TRUE(runIfSmall(quantized("0.1501")));
  const auto scatter = [](const std::string& rows) {
    return squareGraph("%i = constant i64[2, 1] " + rows + " %y = scatter_nd(%x, %i, %x)");
  };
  EXPECT_FALSE(runIfSmall(scatter("[1, 1]")));
  EXPECT_TRUE(runIfSmall(scatter("[1, 0]")));
  EXPECT_FALSE(runIfSmall(squareGraph(R"(%y = opaque(%x) : f32[2] from {kind = "A"})")));
}

}  // namespace
}  // namespace reaxis
