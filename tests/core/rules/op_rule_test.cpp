#include "core/rules/op_rule.h"

#include <gmock/gmock.h>

#include "reaxis/text.h"

namespace reaxis {
namespace {

/// The message, and after it the rest of the text from the place that it points at.
std::string mistakeIn(const std::string& file) {
  try {
    parseRuleFile(file);
  } catch (const RuleTextError& error) {
    return std::string(error.what()) + " @" + error.place().data();
  }
  return "none";
}

struct RuleMistake {
  std::string text, message, place;
};

void expectMistakes(const std::string& start, const std::vector<RuleMistake>& mistakes) {
  for (const RuleMistake& mistake : mistakes) {
    EXPECT_THAT(
        mistakeIn(start + mistake.text),
        testing::AllOf(testing::HasSubstr(mistake.message), testing::EndsWith('@' + mistake.place)))
        << mistake.text;
  }
}

TEST(OpRule, AFileStartsWithItsVersion) {
  expectMistakes("", {{"", "the line 'reaxis op-rules 1', found the end of the file", ""},
                      {"v.Op: opaque", "the line 'reaxis op-rules 1'", "v.Op: opaque"},
                      {"reaxis op-rules 2", "expected version 1 or older", "2"},
                      {"reaxis op-rules 1 Op", "an op with its domain", "Op"},
                      {"reaxis op-rules 1 reaxis.nhwc.Conv2d", "own", "reaxis.nhwc.Conv2d"}});
}

TEST(OpRule, MistakesArePointedAt) {
  expectMistakes(
      "reaxis op-rules 1\nv.Op: ",
      {{"(...", "expected ',' or ')', found the end of the file", ""},
       {"(...) -> (...) were", "'where' or the end of the line", "were"},
       {"(a, a)", "a letter of its own", "a)"},
       {"(a, b) -> (b, a)", "in the same order", "a)"},
       {"(...)? -> (...)", "cannot be left out", "(...)? -> (...)"},
       {"(...), ()? -> (...) like 2", "never left out", "2"},
       {"(..., c) -> (..., c) where d", "an axis of the first operand", "d"},
       {"(..., c) -> (..., c) where c: pinned", "carried, touched or reduced", "pinned"},
       {"(..., c) -> (..., c) where c: carried last, c", "one note for each axis", "c"}});
}

// After a change of layout, the op could not find the axis that each of these singles out.
TEST(OpRule, RefusesRulesThatLayoutsCouldNotKeep) {
  expectMistakes(
      "reaxis op-rules 1\nv.Op: ",
      {{"(a, b), (b) -> (a, b)", "how the op finds the axis 'b'", "(b) -> (a, b)"},
       {"(..., c) -> (..., c)", "how the op finds the axis 'c'", "c) -> (..., c)"},
       {"(a, b, c) -> (a, b, c) where b: reduced", "how the op finds this axis", ""},
       {"(a, b, c) -> (a, b, c) where b: touched last", "how the op finds this axis", "last"},
       {"(..., k) -> (..., k) where k: touched at axis", "on both sides", "at axis"},
       {"(..., ...) -> (..., ...)", "a second '...'", "...) -> (..., ...)"},
       {"(a, b) -> (a)", "expected 'b' here too", "(a)"},
       {"broadcast, (...) -> (...)", "'broadcast'", "(...) -> (...)"}});
}

TEST(OpRule, AResultKeepsAnExtentOnlyIfTheRuleSaysSo) {
  const auto resultOf = [](const std::string& note) {
    const Graph graph = parseText(R"(graph(%x: f32[2, 3, 4]) { %y = custom(%x) {op = "v.Op", )"
                                  R"(axis = 1, rule = "(..., k, ...) -> (..., k, ...) where k: )" +
                                  note + "\"} return %y }");
    return toString(graph[graph.body().results[0]].type);
  };
  EXPECT_EQ(resultOf("carried at axis"), "f32[2, 3, 4]");
  EXPECT_EQ(resultOf("reduced at axis same"), "f32[2, 3, 4]");
  EXPECT_EQ(resultOf("reduced at axis"), "f32[2, ?0, 4]");
}

}  // namespace
}  // namespace reaxis
