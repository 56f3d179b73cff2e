// What a program adds to a conversion: a target with limits, or an op or pass of its own.
#include <fmt/format.h>
#include <gmock/gmock.h>

#include <algorithm>
#include <cstdlib>
#include <iostream>

#include "reaxis/error.h"
#include "reaxis/io.h"
#include "reaxis/text.h"
#include "tests/support/same_values.h"

namespace reaxis {
namespace {

using testing::ElementsAre;
using testing::HasSubstr;

struct Converted {
  Graph graph;
  Strings ops;
  /// The notes that speak of the target.
  Strings notes;
  int highestRank = 0;
};

/// Converts text IR to that format, reads it back and checks its values.
Converted convertedFor(std::shared_ptr<const Target> target, const std::string& text,
                       const std::string& extension = ".rx") {
  const auto [bytes, summary] = convertBytes(
      text, extension.substr(1), {.layout = {.to = "NHWC", .target = std::move(target)}});
  Converted result = {loadBytes(bytes)};
  EXPECT_EQ(valueDifference(parseText(text), result.graph), "");
  for (const std::string& note : summary.report.notes) {
    if (note.starts_with("the target")) result.notes.push_back(note);
  }
  result.graph.forEachNode([&](NodeId id) {
    const Node& node = result.graph[id];
    if (node.def->isView || node.is("constant")) return;
    result.ops.push_back(node.def->name);
    result.highestRank = std::max(result.highestRank, result.graph[node.results[0]].type.rank());
  });
  return result;
}

class FourAxes : public Target {
 public:
  int maxRank(const Op& /*op*/) const override { return 4; }
};

/// Breaks one limit at each node of the named op.
class Lacking : public Target {
 public:
  Lacking(std::string op, Limit limit) : op_(std::move(op)), limit_(std::move(limit)) {}
  std::vector<Limit> limitsOn(const Graph& /*graph*/, const Node& node) const override {
    return node.is(op_) ? std::vector{limit_} : std::vector<Limit>{};
  }

 private:
  std::string op_;
  Limit limit_;
};

std::shared_ptr<const Target> lacking(const std::string& op, const std::string& on = "op",
                                      const std::string& reason = "no such kernel") {
  return std::make_shared<Lacking>(op, Target::Limit{on, reason});
}

class OnlyFloats : public Target {
 public:
  std::vector<Limit> limitsOn(const Graph& graph, const Node& node) const override {
    if (node.is("cast") || graph[node.results[0]].type.dtype == DType::F32) return {};
    return {{"type", "only f32"}};
  }
};

TEST(OwnTarget, GetsNoOpAboveItsRank) {
  const std::string text = R"(graph(%x: f32[n, 2, 3, 4, 5, 6], %y: f32[5, 6]) {
    %sum = add(%x, %y)
    %padded = pad(%sum) {low = [0, 1, 0, 0, 2, 0]}
    %z = softmax(%padded) {axes = [2]}
    return %z })";
  EXPECT_EQ(convertedFor(nullptr, text).highestRank, 6);
  const Converted result = convertedFor(std::make_shared<FourAxes>(), text);
  EXPECT_LE(result.highestRank, 4);
  EXPECT_THAT(result.notes, testing::IsEmpty());
}

TEST(OwnTarget, HasARankNotedThatNothingLowers) {
  const std::string text = R"(graph(%x: f32[n, 2, 4, 3, 3]) {
    %y = softmax(%x) {axes = [1, 3]}
    return %y })";
  EXPECT_THAT(
      convertedFor(std::make_shared<FourAxes>(), text).notes,
      ElementsAre("the target cannot run softmax `y`: expected a rank of at most 4, found 5"));
}

TEST(OwnTarget, HasAnOpThatItLacksDecomposed) {
  const std::string text = "graph(%x: f32[n, 3]) { %y = softsign(%x) return %y }";
  const Converted result = convertedFor(lacking("softsign"), text);
  EXPECT_THAT(result.ops, ElementsAre("abs", "add", "div"));
  EXPECT_THAT(result.notes, testing::IsEmpty());
  // A decomposition is used only for the limits that it lifts.
  EXPECT_THAT(convertedFor(lacking("softsign", "rank"), text).ops, ElementsAre("softsign"));
}

TEST(OwnTarget, HasWhatIsLeftWrittenAndNoted) {
  const std::string text = "graph(%x: f32[n, 3]) { %a = exp(%x) %y = exp(%a) return %y }";
  const Converted result = convertedFor(lacking("exp"), text);
  EXPECT_THAT(result.ops, ElementsAre("exp", "exp"));
  EXPECT_THAT(result.notes,
              ElementsAre("the target cannot run exp `a` and 1 more: no such kernel"));
  // A limit without a reason is only a wish.
  EXPECT_THAT(convertedFor(lacking("exp", "op", ""), text).notes, testing::IsEmpty());
}

TEST(OwnTarget, HasOpsWidenedToItsTypes) {
  const Converted result = convertedFor(std::make_shared<OnlyFloats>(),
                                        "graph(%x: f16[n, 3]) { %y = exp(%x) return %y }");
  EXPECT_THAT(result.ops, ElementsAre("cast", "exp", "cast"));
  EXPECT_THAT(result.notes, testing::IsEmpty());
}

TEST(OwnTarget, HasOpsNotedThatNoWiderTypeServes) {
  for (const std::string call : {"xor(%x, %y)", "eye() {shape = [n, 3], dtype = i8}",
                                 "bit_cast(%x) {to = u8}", "shift_left(%x, %y)"}) {
    SCOPED_TRACE(call);
    const std::string text = "graph(%x: i8[n, 3], %y: i8[3]) { %z = " + call + " return %z }";
    EXPECT_THAT(convertedFor(std::make_shared<OnlyFloats>(), text).notes,
                ElementsAre(HasSubstr("`z`: only f32")));
  }
}

TEST(OwnTarget, KeepsTheValuesOfIntegersThatWrap) {
  convertedFor(std::make_shared<OnlyFloats>(), R"(graph(%x: i16[n, 3]) {
    %large = constant i16[] 32001
    %once = mul(%x, %large)
    %y = mul(%once, %large)
    return %y })");
}

TEST(NamedTargets, AreKnownBeforeAnyFileIsOpened) {
  for (const std::string name : {"tflite", "onnx", "onnxruntime"})
    EXPECT_NO_THROW(PassManager().add("legalize{target=" + name + "}"));
  EXPECT_THAT([] { PassManager().add("check{target=npu}"); },
              testing::ThrowsMessage<Error>(HasSubstr("are: onnx, onnxruntime, tflite, ")));
}

/// Runs `test` and exits. What it registers would stay for the tests after it.
[[noreturn]] void runAndExit(void (*test)()) {
  test();
  const testing::TestResult& result =
      *testing::UnitTest::GetInstance()->current_test_info()->result();
  for (int i = 0; i < result.total_part_count(); ++i) std::cerr << result.GetTestPartResult(i);
  std::_Exit(result.Failed() ? 1 : 0);
}

/// The process is forked, because an emulated program cannot start itself again.
void expectPassesInOwnProcess(void (*test)()) {
  EXPECT_EXIT(runAndExit(test), testing::ExitedWithCode(0), "");
}

/// An op of that name that gives its operand back.
OpDef identityNamed(const std::string& name) {
  return {.name = name,
          .operands = {{"x"}},
          .infer = [](const Op& op) { return std::vector{op.type(0)}; },
          .axes = [](const Op& op) { return AxisRule::carried(op.rank(0)); },
          .evaluate = [](const Op& op) { return std::vector{op.data(0)}; }};
}

void useOwnOpsWithBuiltInNames() {
  for (const std::string name : {"square", "rsqrt", "fused"}) {
    SCOPED_TRACE(name);
    const OpDef& own = registerOp(identityNamed(name));
    EXPECT_EQ(&opNamed(name), &own);
    EXPECT_THROW(registerOp(identityNamed(name)), Error);
    const std::string text = "graph(%x: f32[n, 3]) { %y = " + name + "(%x) return %y }";
    EXPECT_THAT(convertedFor(lacking(name), text).ops, ElementsAre(name));
    for (const char* extension : {".onnx", ".tflite"}) {
      EXPECT_THAT([&] { convertedFor(nullptr, text, extension); },
                  testing::ThrowsMessage<Error>(HasSubstr(name + " `y`")));
    }
  }
  // Reaxis's own steps still use the built-in ones.
  const std::string norm = R"(graph(%x: f32[n, 3]) {
    %sum = add(%x, %x)
    %positive = relu(%sum)
    %y = normalize(%positive) {kind = "rms", axes = [1], epsilon = 0.01}
    return %y })";
  for (const char* extension : {".onnx", ".tflite"}) convertedFor(nullptr, norm, extension);
  // Text would read back as the program's own op.
  EXPECT_THAT([&] { convertedFor(lacking("normalize"), norm); },
              testing::ThrowsMessage<Error>(HasSubstr("cannot write the built-in op square")));
}

TEST(OwnOp, MayHaveTheNameOfALaterBuiltInOne) {
  expectPassesInOwnProcess(useOwnOpsWithBuiltInNames);
  EXPECT_THROW(registerOp(identityNamed("relu")), Error);
}

void useOwnPassWithBuiltInName() {
  int runs = 0;
  const PassInfo own = {.name = "legalize", .create = [&](const PassOptions&) {
                          return Pass{"legalize", [&](Graph&) { return ++runs < 0; }};
                        }};
  registerPass(own);
  EXPECT_THROW(registerPass(own), Error);
  const std::string text = "graph(%x: f32[n, 3]) { %y = softsign(%x) return %y }";
  Graph graph = parseText(text);
  PassManager().add("legalize").run(graph);
  EXPECT_EQ(runs, 1);
  EXPECT_THAT(convertedFor(nullptr, text, ".tflite").ops, ElementsAre("abs", "add", "div"));
  EXPECT_EQ(runs, 1);
}

TEST(OwnPass, MayHaveTheNameOfALaterBuiltInOne) {
  expectPassesInOwnProcess(useOwnPassWithBuiltInName);
  EXPECT_THROW(registerPass({.name = "simplify"}), Error);
}

}  // namespace
}  // namespace reaxis
