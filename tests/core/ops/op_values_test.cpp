// What pads, tiles, reductions, norms and pools compute, worked out by hand, and what they refuse.
#include <gmock/gmock.h>

#include "core/ir/op_hooks.h"
#include "core/support/check.h"
#include "reaxis/text.h"
#include "tests/support/same_values.h"

namespace reaxis {
namespace {

/// One op on constants `%x`, `%a` and `%b`.
struct Call {
  const char* op;
  std::vector<const char*> constants;
};

Graph graphOfCall(const Call& call) {
  std::string text = "graph() {\n";
  for (size_t i = 0; i < call.constants.size(); ++i)
    text += fmt::format("%{} = constant {}\n", "xab"[i], call.constants[i]);
  return parseText(fmt::format("{}%y = {}\nreturn %y }}", text, call.op));
}

void expectResults(const std::vector<std::pair<Call, const char*>>& table) {
  for (const auto& [call, result] : table) {
    const Graph expected =
        parseText(fmt::format("graph() {{ %y = constant {} return %y }}", result));
    EXPECT_EQ(valueDifference(evaluate(expected, {}), evaluate(graphOfCall(call), {})), "")
        << call.op;
  }
}

constexpr const char* kRow = "i8[3] [1, 2, 3]";
constexpr const char* kSquare = "i8[2, 2] [1, 2, 3, 4]";

TEST(Pad, HasEveryModeAtAnyWidth) {
  expectResults({
      {{"pad(%x) {low = [1], high = [2], interior = [1]}", {kRow}}, "i8[8] [0,1,0,2,0,3,0,0]"},
      {{"pad(%x) {low = [-1], high = [-1], interior = [2]}", {kRow}}, "i8[5] [0,0,2,0,0]"},
      {{"pad(%x) {low = [-4], high = [3]}", {kRow}}, "i8[2] [0,0]"},
      {{"pad(%x) {low = [5], high = [1], mode = \"reflect\"}", {kRow}},
       "i8[9] [2,1,2,3,2,1,2,3,2]"},
      {{"pad(%x) {low = [1], high = [5], mode = \"symmetric\"}", {kRow}},
       "i8[9] [1,1,2,3,3,2,1,1,2]"},
      {{"pad(%x) {low = [4], high = [1], mode = \"edge\"}", {kRow}}, "i8[8] [1,1,1,1,1,2,3,3]"},
      {{"pad(%x) {low = [4], high = [1], mode = \"wrap\"}", {kRow}}, "i8[8] [3,1,2,3,1,2,3,1]"},
      {{"pad(%x) {low = [-1], high = [3], mode = \"wrap\"}", {kRow}}, "i8[5] [2,3,2,3,2]"},
      {{"pad(%x) {high = [2], mode = \"reflect\"}", {"i8[1] 7"}}, "i8[3] 7"},
      {{"pad(%x) {high = [2]}", {"i8[0] []"}}, "i8[2] 0"},
  });
}

TEST(Pad, TakesItsWidthsInEveryForm) {
  const char* padded = "i8[2, 3] [0, 1, 2, 0, 3, 4]";
  expectResults({
      {{"pad(%x, %a)", {kSquare, "i64[4] [0, 1, 0, 0]"}}, padded},
      {{"pad(%x, %a)", {kSquare, "i32[2, 2] [[0, 0], [1, 0]]"}}, padded},
      {{"pad(%x, %a) {axes = [-1]}", {kSquare, "i64[2] [1, 0]"}}, padded},
      {{"pad(%x, %a) {axes = [1, 0]}", {kSquare, "i64[4] [1, 0, 0, 0]"}}, padded},
  });
}

TEST(Pad, GivesTheValueTheTypeOfTheTensor) {
  expectResults({
      {{"pad(%x, _, %a) {low = [1]}", {kRow, "i64[] 0"}}, "i8[4] [0, 1, 2, 3]"},
      {{"pad(%x, _, %a) {low = [1]}", {kRow, "f32[] -128"}}, "i8[4] [-128, 1, 2, 3]"},
      {{"pad(%x, _, %a) {low = [1]}", {"f16[1] 1", "f32[] 0.1"}}, "f16[2] [0.1, 1]"},
      {{"pad(%x, _, %a) {low = [1]}", {"f16[1] 1", "f32[] -inf"}}, "f16[2] [-inf, 1]"},
  });
}

// In single precision 1 / (2 / 7) is just under 3.5, and 13 / (26 / 11) just over 5.5.
TEST(Resize, RoundsAHalfAsItIsTold) {
  expectResults({
      {{R"(resize(%x) {sizes = [2], coordinates = "asymmetric", rounding = "half_up"})",
        {"i8[7] [0, 1, 2, 3, 4, 5, 6]"}},
       "i8[2] [0, 4]"},
      {{R"(resize(%x) {sizes = [26], coordinates = "asymmetric", rounding = "half_down"})",
        {"i8[11] [0, 1, 2, 3, 4, 5, 6, 7, 8, 9, 10]"}},
       "i8[26] [0,0,1,1,2,2,3,3,3,4,4,5,5,5,6,6,7,7,8,8,8,9,9,10,10,10]"},
  });
}

TEST(Copies, FollowNumPy) {
  expectResults({
      {{"tile(%x) {repeats = [2]}", {kSquare}}, "i8[2, 4] [1,2,1,2, 3,4,3,4]"},
      {{"tile(%x) {repeats = [2, 1]}", {kRow}}, "i8[2, 3] [1,2,3, 1,2,3]"},
      {{"tile(%x, %a)", {kRow, "i64[2] [1, 1]"}}, "i8[1, 3] [1,2,3]"},
      {{"tile(%x) {repeats = [0]}", {kRow}}, "i8[0] []"},
      {{"repeat(%x) {axis = 0, count = 2}", {kSquare}}, "i8[4, 2] [1,2, 1,2, 3,4, 3,4]"},
      {{"repeat(%x) {axis = -1, count = 2}", {kSquare}}, "i8[2, 4] [1,1,2,2, 3,3,4,4]"},
      {{"flip(%x) {axes = [1]}", {kSquare}}, "i8[2, 2] [2,1, 4,3]"},
      {{"expand(%x) {shape = [2, 1]}", {kRow}}, "i8[2, 3] [1,2,3, 1,2,3]"},
  });
}

TEST(Reductions, CombineTheirAxes) {
  const char* signs = "f32[2, 2] [3, -4, 1, 1]";
  expectResults({
      {{"reduce(%x) {kind = \"sum\", axes = [0]}", {kSquare}}, "i8[2] [4, 6]"},
      {{"reduce(%x) {kind = \"prod\", axes = [1], keep_dims = true}", {kSquare}},
       "i8[2, 1] [2, 12]"},
      {{"reduce(%x) {kind = \"mean\", axes = [0, 1]}", {signs}}, "f32[] 0.25"},
      {{"reduce(%x) {kind = \"l1\", axes = []}", {signs}}, "f32[2, 2] [3, 4, 1, 1]"},
      {{"reduce(%x) {kind = \"l2\", axes = [1]}", {signs}}, "f32[2] [5, 1.4142135]"},
      {{"reduce(%x) {kind = \"max\", axes = [0]}", {"i8[0] []"}}, "i8[] -128"},
      {{"reduce(%x) {kind = \"min\", axes = [0]}", {"u8[0] []"}}, "u8[] 255"},
      {{"reduce(%x) {kind = \"log_sum_exp\", axes = [0]}", {"f32[2] 1000"}}, "f32[] 1000.6931"},
      {{"arg_reduce(%x) {kind = \"max\", axis = 1}", {signs}}, "i64[2] [0, 0]"},
      {{"arg_reduce(%x) {kind = \"max\", axis = 1, last = true}", {signs}}, "i64[2] [0, 1]"},
      {{"softmax(%x) {axes = [0, 1]}", {"f32[2, 2] 500"}}, "f32[2, 2] 0.25"},
      {{"hardmax(%x) {axis = 0}", {signs}}, "f32[2, 2] [1, 0, 0, 1]"},
      {{"normalize(%x) {axes = [1]}", {signs}}, "f32[2, 2] [1, -1, 0, 0]"},
      {{"normalize(%x, %a, %b) {kind = \"l1\", axes = [0]}", {signs, "f32[2] [4, 5]", "f32[] 1"}},
       "f32[2, 2] [4, -3, 2, 2]"},
  });
}

TEST(Pools, SlideTheirWindows) {
  const char* line = "f32[1, 1, 5] [1, 5, 2, 4, 3]";
  expectResults({
      {{"max_pool(%x) {window = [2], strides = [2], round_up = true}", {line}},
       "f32[1,1,3] [5, 4, 3]"},
      {{"average_pool(%x) {window = [2], strides = [4], pads = [1, 0]}", {line}},
       "f32[1,1,2] [1, 3.5]"},
      {{"average_pool(%x) {window = [2], strides = [4], pads = [1, 0], count_pads = true}", {line}},
       "f32[1,1,2] [0.5, 3.5]"},
      {{"adaptive_average_pool(%x) {size = [3]}", {line}}, "f32[1,1,3] [3, 3.6666667, 3.5]"},
      {{"max_unpool(%x, %a) {window = [2], strides = [2]}",
        {"f32[1,1,2] [5, 4]", "i64[1,1,2] [1, 2]"}},
       "f32[1,1,4] [0, 5, 4, 0]"},
  });
}

TEST(Pad, SaysWhatItExpectedAndFound) {
  const std::vector<std::pair<Call, const char*>> table = {
      {{"pad(%x) {low = [1]}", {kSquare}}, "expected a width for each of 2 axes, found 1"},
      {{"pad(%x, %a)", {kSquare, "i64[6] 1"}},
       "expected 4 widths, two for each of 2 axes, found 6"},
      {{"pad(%x, %a)", {kSquare, "i64[3, 2] 1"}}, "a row of widths for each of 2 axes, found 3"},
      {{"pad(%x, %a)", {kSquare, "i64[2, 3] 1"}}, "a matrix of widths with 2 columns, found 3"},
      {{"pad(%x, %a)", {kRow, "f32[2] 1"}}, "expected integer widths, found f32[2]"},
      {{"pad(%x, _, %a)", {kRow, "i8[2] 1"}}, "expected a scalar pad value, found i8[2]"},
      {{"pad(%x, _, %a)", {kRow, "i32[] 300"}}, "that fits i8, found 300 of type i32"},
      {{"pad(%x, _, %a)", {kRow, "f32[] 0.5"}}, "that fits i8, found 0.5 of type f32"},
      {{"pad(%x, _, %a)", {"u8[1] 1", "i8[] -1"}}, "that fits u8, found -1 of type i8"},
      {{"pad(%x, _, %a)", {"f16[1] 1", "f32[] 70000"}}, "that fits f16, found 70000 of type f32"},
      {{"pad(%x) {interior = [-1]}", {kRow}}, "expected interior widths of 0 or more, found [-1]"},
      {{"pad(%x) {interior = [1], mode = \"edge\"}", {kRow}}, "expected mode 'constant' with"},
      {{"pad(%x) {low = [-4]}", {kRow}}, "expected extents of 0 or more, found i8[-1]"},
      {{"pad(%x) {low = [-3], high = [1], mode = \"edge\"}", {kRow}},
       "expected an element to copy"},
      {{"tile(%x) {repeats = [-1]}", {kRow}}, "expected repeats of 0 or more, found [-1]"},
  };
  for (const auto& entry : table) {
    EXPECT_THAT([&] { graphOfCall(entry.first); },
                testing::ThrowsMessage<Error>(testing::HasSubstr(entry.second)));
  }
}

TEST(Recurrent, ClipsAsTheOpClipDoes) {
  for (const auto& [bound, result] : {std::pair("2", "2"), {"4", "3"}, {"nan", "nan"}}) {
    const Graph layer = parseText(fmt::format(
        R"(graph() {{ %x = constant f32[1, 1, 1] 3  %w = constant f32[1, 1, 1] 1
           %y, %last = rnn(%x, %w, %w) {{activations = "clip", betas = [{}]}} return %last }})",
        bound));
    const Graph expected =
        parseText(fmt::format("graph() {{ %y = constant f32[1, 1, 1] {} return %y }}", result));
    EXPECT_EQ(valueDifference(evaluate(expected, {}), evaluate(layer, {})), "") << bound;
  }
}

TEST(AxisRules, GiveTouchedAxesTheirGrain) {
  const auto ruleOf = [](const char* op) {
    const Graph graph = graphOfCall({op, {"f32[2, 8] 0"}});
    return toString(axisRuleOf(graph.op(graph[graph.body().nodes.back()])).value());
  };
  EXPECT_EQ(ruleOf("pad(%x) {low = [0, 4]}"), "(a, b) -> (a, b) where b: touched by 4");
  EXPECT_EQ(ruleOf("pad(%x) {low = [0, 4], mode = \"edge\"}"), "(a, b) -> (a, b) where b: touched");
  EXPECT_EQ(ruleOf("tile(%x) {repeats = [3, 1, 5]}"),
            "(b, c) -> (a, b, c) where a: touched, c: touched by 8");
}

}  // namespace
}  // namespace reaxis
