#include "frontends/testing/ir_case.h"

#include <gmock/gmock.h>

#include "frontends/testing/line_diff.h"
#include "reaxis/pass.h"

namespace reaxis {
namespace {

using testing::HasSubstr;

void addPass(const std::string& name, const std::function<bool(Graph&)>& run) {
  registerPass({.name = name, .create = [=](const PassOptions&) { return Pass{name, run}; }});
}

TEST(IrRunner, OffersNoWrongValuesForBlessing) {
  const auto dropLastNode = [](Graph& graph) {
    graph.body().results = graph[graph.body().nodes.back()].operands;
    return true;
  };
  addPass("drop-last-node", dropLastNode);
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
    addPass("bypass", bypass);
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

TEST(IrRunner, AllowsOnlyTheStatedTolerance) {
  addPass("coarsen", [](Graph& graph) {
    graph[graph.body().nodes[0]].attributes.set("value", Tensor::scalar(DType::F32, 1));
    return true;
  });
  const auto fault = [](const std::string& comment) {
    return runIrCase("// passes: coarsen\ngraph() { %y = constant f32[] 1.1 return %y } " + comment,
                     "a.rx")
        .fault;
  };
  EXPECT_THAT(fault(""), HasSubstr("changed the values"));
  EXPECT_THAT(fault("// tolerance: rtol=0.05"), HasSubstr("changed the values"));
  EXPECT_EQ(fault("// tolerance: rtol=0.05 atol=0.05"), "");
  EXPECT_THAT(fault("// tolerance: 0.5"), HasSubstr("expected rtol=X or atol=X"));
}

TEST(IrRunner, SkipsTheValuesOnlyIfToldWhy) {
  OpDef def = opNamed("relu");
  def.name = "npu.secret";
  def.evaluate = nullptr;
  registerOp(def);
  const std::string graph = "graph(%x: f32[2]) { %y = npu.secret(%x) return %y }";
  EXPECT_THAT(runIrCase(graph, "a.rx").fault, HasSubstr("`// no-evaluation:`"));
  EXPECT_THAT(runIrCase(graph + "// no-evaluation:", "a.rx").fault, HasSubstr("REASON"));
  EXPECT_EQ(runIrCase(graph + "// no-evaluation: only the chip knows", "a.rx").fault, "");
}

TEST(IrRunner, ReportsAPassThatBreaksTheGraph) {
  addPass("lose-nodes", [](Graph& graph) {
    graph.body().nodes.clear();
    return true;
  });
  EXPECT_THAT(
      runIrCase("// passes: lose-nodes\ngraph(%x: f32[]) { %y = neg(%x) return %y }", "a.rx").fault,
      HasSubstr("internal error: pass lose-nodes broke the graph"));
}

TEST(IrRunner, NamesACommentThatIsNearlyOneOfItsOwn) {
  const auto fault = [](const std::string& comment) {
    return runIrCase("graph() { return }\n// " + comment, "a.rx").fault;
  };
  for (const char* key : {"pass", "Passes", "pases", "size", "ports", "values", "expected_error"})
    EXPECT_THAT(fault(key + std::string(": x")), HasSubstr("a.rx:2: unknown comment")) << key;
  for (const char* prose : {"Note: x", "see https://example.org", "the passes: none", "part: 1"})
    EXPECT_EQ(fault(prose), "") << prose;
}

TEST(IrRunner, TakesNoStringForAComment) {
  EXPECT_EQ(runIrCase(R"(graph "\" // passes: none"() { return })", "a.rx").fault, "");
}

TEST(IrRunner, BlessesOnlyTheBlock) {
  const std::string start = "// expected:\n// graph(%x: f32[]) {\n";
  const std::string end =
      "// }\n// A remark.\ngraph(%x: f32[]) { %unread = neg(%x) return %x }\n// passes: dce\n";
  const IrCaseResult result = runIrCase(start + "//   return\n" + end, "a.rx");
  EXPECT_EQ(result.diff, "@@ -1,3 +1,3 @@\n graph(%x: f32[]) {\n-  return\n+  return %x\n }\n");
  EXPECT_EQ(result.blessed, start + "//   return %x\n" + end);
  EXPECT_EQ(runIrCase("graph() { return }\n// expected:\n// A remark.", "a.rx").blessed,
            "graph() { return }\n// expected:\n// graph() {\n//   return\n// }\n// A remark.");
}

// The hunks are those of GNU diff -u, which leaves out a count of 1.
TEST(LineDiff, GivesTheHunksOfAUnifiedDiff) {
  EXPECT_EQ(lineDiff("a\nb\n", "a\nb\n"), "");
  EXPECT_EQ(lineDiff("", "a\nb\n"), "@@ -0,0 +1,2 @@\n+a\n+b\n");
  EXPECT_EQ(lineDiff("a\nb\nc\nd\n", "b\nc\nd\na\n"), "@@ -1,4 +1,4 @@\n-a\n b\n c\n d\n+a\n");
  EXPECT_EQ(lineDiff("a\n1\n2\n3\n4\n5\n6\nb\n", "1\n2\n3\n4\n5\n6\n"),
            "@@ -1,8 +1,6 @@\n-a\n 1\n 2\n 3\n 4\n 5\n 6\n-b\n");
  EXPECT_EQ(lineDiff("a\n1\n2\n3\n4\n5\n6\n7\nb\n", "1\n2\n3\n4\n5\n6\n7\n"),
            "@@ -1,4 +1,3 @@\n-a\n 1\n 2\n 3\n@@ -6,4 +5,3 @@\n 5\n 6\n 7\n-b\n");
  EXPECT_EQ(lineDiff("}\na\n}\n}\n", "a\n}\n}\n"), "@@ -1,4 +1,3 @@\n-}\n a\n }\n }\n");
}

}  // namespace
}  // namespace reaxis
