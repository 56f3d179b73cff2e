// ConvertLayout's options and notes. What it does to graphs is tested in tests/ir/layout.
#include "reaxis/convert_layout.h"

#include <gmock/gmock.h>

#include "reaxis/builder.h"
#include "reaxis/error.h"
#include "reaxis/text.h"
#include "tests/support/same_values.h"

namespace reaxis {
namespace {

using testing::ElementsAre;
using testing::HasSubstr;
using testing::ThrowsMessage;

constexpr std::string_view kTwoPools = R"(
graph(%image: f32[n, 3, 5, 7], %gain: f32[3, 1, 1]) {
  %scaled = mul(%image, %gain)
  %a = max_pool(%scaled) {window = [2, 2]}
  %y = max_pool(%a) {window = [2, 1]}
  %mean = reduce(%y) {kind = "mean", axes = [2, 3]}
  return %y, %mean
})";

Strings convert(Graph& graph, LayoutOptions options) {
  const auto report = std::make_shared<LayoutReport>();
  PassManager().add(convertLayout(std::move(options), report)).run(graph);
  return report->notes;
}

TEST(ConvertLayout, KeepsTheInterfaceUnlessAsked) {
  Graph graph = parseText(kTwoPools);
  EXPECT_THAT(convert(graph, {}), ElementsAre());
  EXPECT_EQ(measureMovement(graph), (Movement{2, int64_t{4} * (3 * 5 * 7 + 3 * 3 * 6)}));
}

TEST(ConvertLayout, OpsThatShareAMenuKeepTheirCoefficients) {
  Graph source;
  Builder builder(source);
  const Attributes window = {{"window", Ints{2, 2}}};
  ValueId x = builder.add("max_pool", {builder.input("x", {DType::F32, {1, 3, 5, 7}})}, window);
  Floats alphas;
  for (int i = 0; i < 100; ++i)
    x = builder.add("leaky_relu", {x}, {{"alpha", alphas.emplace_back(2 + i)}});
  builder.output("y", builder.add("max_pool", {x}, window));

  Graph graph = source;
  convert(graph, {});
  EXPECT_EQ(measureMovement(graph).transposes, 2);
  Floats found;
  graph.forEachNode([&](NodeId id) {
    if (graph[id].is("leaky_relu")) found.push_back(graph.op(graph[id]).real("alpha"));
  });
  EXPECT_EQ(found, alphas);
}

TEST(ConvertLayout, ChangesEveryImageLikePort) {
  const Graph source = parseText(kTwoPools);
  for (const std::string layout : {"nhwc", "auto"}) {
    Graph graph = source;
    EXPECT_THAT(convert(graph, {.inputs = {{"", layout}}, .outputs = {{"", layout}}}),
                ElementsAre("Input `image` is now NHWC: f32[n, 5, 7, 3].",
                            "Output `y` is now NHWC: f32[n, 3, 6, 3]."));
    EXPECT_EQ(measureMovement(graph).transposes, 0);

    NamedTensors inputs = testInputs(source);
    std::vector<Tensor> expected = evaluate(source, inputs);
    expected[0] = expected[0].transposed({0, 2, 3, 1});
    inputs.at("image") = inputs.at("image").transposed({0, 2, 3, 1});
    EXPECT_EQ(valueDifference(expected, evaluate(graph, inputs)), "");
  }
}

TEST(ConvertLayout, SeesThatAPortIsAlreadyChannelsLast) {
  Graph graph = parseText(R"(
graph(%x: f32[1, 4, 4, 4]) {
  %t = transpose(%x) {perm = [0, 3, 1, 2]}
  %y = max_pool(%t) {window = [2, 2]}
  return %y
})");
  EXPECT_THAT(convert(graph, {.inputs = {{"x", "NHWC"}}}), ElementsAre(HasSubstr("still NHWC")));
  EXPECT_EQ(measureMovement(graph).transposes, 1);
}

TEST(ConvertLayout, AsksTheCallbackFirst) {
  Graph graph = parseText(kTwoPools);
  convert(graph,
          {.perOp = {{"max_pool", {"NHWC"}}}, .perNode = [](const Graph& g, const Node& node) {
             return g[node.results[0]].name == "a" ? std::optional(OpLayouts{"NCHW"})
                                                   : std::nullopt;
           }});
  Strings layouts;
  graph.forEachNode([&](NodeId id) {
    if (graph[id].is("max_pool")) layouts.push_back(graph.op(graph[id]).text("layout"));
  });
  EXPECT_THAT(layouts, ElementsAre("NCHW", "NHWC"));
}

TEST(ConvertLayout, SaysWhatStaysUnblocked) {
  Graph graph = parseText(kTwoPools);
  EXPECT_THAT(convert(graph, {.to = "NCHW8c"}),
              ElementsAre(HasSubstr("channels: max_pool `a`, max_pool `y`.")));
}

TEST(ConvertLayout, AssumedSizesDecideWhereATransposeGoes) {
  const auto transposedType = [](int64_t rows) {
    Graph graph = parseText(R"(
graph(%x: f32[rows, 6], %indices: i64[4]) {
  %t = transpose(%x) {perm = [1, 0]}
  %y = gather(%t, %indices) {axis = 1}
  return %y
})");
    convert(graph, {.assumedSizes = {{"rows", rows}}});
    std::string type;
    graph.forEachNode([&](NodeId id) {
      if (graph[id].is("transpose")) type = toString(graph[graph[id].results[0]].type);
    });
    return type;
  };
  EXPECT_EQ(transposedType(2), "f32[6, rows]");
  EXPECT_EQ(transposedType(100), "f32[6, 4]");
}

TEST(ConvertLayout, ATargetPricesTransposes) {
  struct SlowOnBytes : Target {
    std::optional<double> penalty(const Op& proposed, const Op& /*current*/,
                                  const std::string& /*dataLayout*/) const override {
      return proposed.is("transpose") && proposed.type(0).dtype == DType::U8 ? 4 : 0;
    }
  };
  const auto movedBytes = [](std::shared_ptr<const Target> target) {
    Graph graph = parseText(R"(
graph(%x: u8[5, 6]) {
  %t = transpose(%x) {perm = [1, 0]}
  %y = cast(%t) {to = f32}
  return %y
})");
    convert(graph, {.target = std::move(target)});
    return measureMovement(graph).bytes;
  };
  // 30 bytes at five times the price cost more than the 120 after the cast.
  EXPECT_EQ(movedBytes(std::make_shared<Target>()), 30);
  EXPECT_EQ(movedBytes(std::make_shared<SlowOnBytes>()), 120);
}

TEST(ConvertLayout, RefusesNamesThatMatchNothing) {
  const auto converting = [](const LayoutOptions& options) {
    return [options] {
      Graph graph = parseText(kTwoPools);
      convert(graph, options);
    };
  };
  EXPECT_THAT(converting({.inputs = {{"img", "NHWC"}}}),
              ThrowsMessage<Error>(HasSubstr("the inputs are: image, gain")));
  EXPECT_THAT(converting({.outputs = {{"mean", "NHWC"}}}),
              ThrowsMessage<Error>(HasSubstr("rank 3 to 5")));
  EXPECT_THAT(converting({.perOp = {{"Convolution", {"NHWC"}}}}),
              ThrowsMessage<Error>(HasSubstr("conv, ")));
  EXPECT_THAT(converting({.to = "NHW"}), ThrowsMessage<Error>(HasSubstr("found 'NHW'")));
}

}  // namespace
}  // namespace reaxis
