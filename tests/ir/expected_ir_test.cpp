// Runs every .rx file below this folder, and tests the runner itself.
#include <gmock/gmock.h>

#include <algorithm>

#include "core/ops/families.h"
#include "core/support/quoting.h"
#include "frontends/common/files.h"
#include "passes/recognise/recognise.h"
#include "reaxis/pass.h"
#include "reaxis/text.h"
#include "tests/support/golden.h"
#include "tests/support/ir_case.h"

namespace reaxis {
namespace {

namespace fs = std::filesystem;
using testing::HasSubstr;

/// Paths from this folder.
Strings caseFiles() {
  Strings files;
  for (const auto& entry : fs::recursive_directory_iterator(sourcePath("tests/ir"))) {
    const fs::path& path = entry.path();
    if (path.extension() == ".rx") files.push_back(path.lexically_relative(sourcePath("tests/ir")));
  }
  std::ranges::sort(files);
  return files;
}

std::string caseName(const testing::TestParamInfo<std::string>& file) {
  std::string name = fs::path(file.param).replace_extension();
  std::ranges::replace_if(name, std::not_fn(isWordCharacter), '_');
  return name;
}

using ExpectedIr = testing::TestWithParam<std::string>;

TEST_P(ExpectedIr, Matches) {
  const fs::path file = fs::path("tests/ir") / GetParam();
  const std::string text(mapFile(sourcePath(file)).text());
  const IrCaseResult result = runIrCase(text, file);
  ASSERT_TRUE(result.fault.empty()) << result.fault;
  if (result.blessed == text) return;
  ASSERT_TRUE(isBlessing()) << file << '\n' << textDifference(text, result.blessed);
  writeFile(sourcePath(file), result.blessed);
}

INSTANTIATE_TEST_SUITE_P(, ExpectedIr, testing::ValuesIn(caseFiles()), caseName);

TEST(ExpectedIrCases, MoveEveryOpThatHasAnAxisRule) {
  std::set<std::string> moved;
  for (const std::string& file : caseFiles()) {
    if (!file.starts_with("ops/")) continue;
    moved.merge(opsMovedByCase(std::string(mapFile(sourcePath("tests/ir") / file).text()), file));
  }
  for (const OpDef& def : builtinOps()) {
    EXPECT_TRUE(!def.axes || moved.contains(def.name))
        << def.name << " needs a case in tests/ir/ops in which its axis moves";
  }
}

TEST(ExpectedIrCases, ShowEveryIdiomFiringAndHoldingBack) {
  for (const std::string& idiom : idiomNames()) {
    std::set<bool> outcomes;
    for (const std::string& file : caseFiles()) {
      if (!file.starts_with("recognise/" + idiom + "_")) continue;
      Graph graph = parseText(mapFile(sourcePath("tests/ir") / file).text(), file);
      outcomes.insert(recognise({idiom}).run(graph));
    }
    EXPECT_TRUE(outcomes.contains(true)) << idiom << " needs a case in tests/ir/recognise";
    EXPECT_TRUE(outcomes.contains(false)) << idiom << " needs a near miss in tests/ir/recognise";
  }
}

TEST(IrRunner, CountsAnOpAsMovedOnlyIfItsOwnAxisMoves) {
  const auto moved = [](const std::string& layout, const std::string& axis) {
    return opsMovedByCase("// passes: convert-layout{to=NHWC input-layout=x=" + layout +
                              " output-layout=y=" + layout + "}\n" +
                              "graph(%x: f32[2, 3, 4, 5]) { %y = flip(%x) {axes = [" + axis +
                              "]} return %y }",
                          "a.rx")
        .contains("flip");
  };
  EXPECT_TRUE(moved("NHWC", "1"));
  EXPECT_FALSE(moved("NHWC", "0"));
  EXPECT_FALSE(moved("NCHW", "1"));
}

TEST(IrRunner, OffersNoWrongValuesForBlessing) {
  const auto dropLastNode = [](Graph& graph) {
    graph.body().results = graph[graph.body().nodes.back()].operands;
    return true;
  };
  registerPass({.name = "drop-last-node", .create = [=](const PassOptions&) {
                  return Pass{"drop-last-node", dropLastNode};
                }});
  const IrCaseResult result = runIrCase(R"(// passes: drop-last-node
      graph(%x: f32[3, 3]) { %y = transpose(%x) {perm = [1, 0]} return %y })",
                                        "wrong.rx");
  EXPECT_THAT(result.fault, HasSubstr("changed the values: output 0: 6 of 9 elements differ"));
  EXPECT_EQ(result.blessed, "");
}

/// The fault of a case whose pass gives the last node the graph's input for its first operand.
std::string faultAfterBypass(const std::string& nodes) {
  const auto bypass = [](Graph& graph) {
    graph[graph.body().nodes.back()].operands[0] = graph.body().arguments[0];
    return true;
  };
  [[maybe_unused]] static const bool kRegistered = [&] {
    registerPass({.name = "bypass", .create = [=](const PassOptions&) {
                    return Pass{"bypass", bypass};
                  }});
    return true;
  }();
  return runIrCase("// passes: bypass\ngraph(%x: f32[3, 3]) {" + nodes + " return %y }", "a.rx")
      .fault;
}

TEST(IrRunner, SeesWhatAnOpWithoutEvaluationIsGiven) {
  const std::string transposed = "%t = transpose(%x) {perm = [1, 0]}";
  const std::string oneChanged =
      "%c = constant f32[3, 3] [0, 0, 0, 0, 0, 0, 0, 0, 1] %t = add(%x, %c)";
  for (const std::string reader :
       {R"( %y = opaque(%t) : f32[2] from {kind = "A"})",
        R"( %y = opaque(%t) : i64[?, 4] from {kind = "A"})",
        R"( %y = opaque(%t) : f32[*] from {kind = "A"})",
        R"ir( %y = custom(%t) {op = "a.B", rule = "(...) -> (...)"})ir",
        R"ir( %y = custom(%t) {op = "a.B", rule = "(a, b) -> (a) where b: touched last"})ir"}) {
    EXPECT_THAT(faultAfterBypass(transposed + reader), HasSubstr("changed the values")) << reader;
    EXPECT_THAT(faultAfterBypass(oneChanged + reader), HasSubstr("changed the values")) << reader;
    EXPECT_EQ(faultAfterBypass("%t = max(%x, %x)" + reader), "") << reader;
  }
}

TEST(IrRunner, HoldsAnErrorToItsMessageAndLine) {
  const auto fault = [](const std::string& text) { return runIrCase(text, "a.rx").fault; };
  EXPECT_EQ(fault("graph() { return %y } // expected-error: not defined"), "");
  EXPECT_EQ(fault("// expected-error: not defined\ngraph() { return %y }"), "");
  EXPECT_NE(fault("// expected-error: not defined\ngraph() {\nreturn %y }"), "");
  EXPECT_NE(fault("graph() { return %y } // expected-error: another"), "");
  EXPECT_NE(fault("graph() { return } // expected-error: no error"), "");
}

TEST(IrRunner, HoldsAnOutputToItsStatedValue) {
  const auto fault = [](const std::string& value) {
    return runIrCase("// value: " + value +
                         "\ngraph() { %x = constant i8[2] [1, 2] %y = neg(%x) return %x, %y }",
                     "a.rx")
        .fault;
  };
  EXPECT_EQ(fault("y = i8[2] [-1, -2]"), "");
  EXPECT_THAT(fault("y = i8[2] [1, 2]"), HasSubstr("`y` does not have its stated value"));
  EXPECT_THAT(fault("z = i8[2] [1, 2]"), HasSubstr("found 'z'"));
  EXPECT_THAT(fault("y i8[2] [-1, -2]"), HasSubstr("NAME = TENSOR"));
}

TEST(IrRunner, ShowsADiffAndTheBlessCommand) {
  EXPECT_EQ(textDifference("a\nb\nc\n", "a\nB\nc\n"),
            "--- expected\n+++ found\n a\n-b\n+B\n c\nIf the change is right, run: make bless\n");
}

}  // namespace
}  // namespace reaxis
