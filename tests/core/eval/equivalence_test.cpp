// Convert-then-run equals run-then-convert, for every registered op.
#include "reaxis/equivalence.h"

#include <gmock/gmock.h>

#include <fstream>
#include <sstream>

#include "core/support/permutation.h"
#include "reaxis/error.h"
#include "reaxis/text.h"
#include "tests/support/golden.h"

namespace reaxis {
namespace {

using ::testing::AllOf;
using ::testing::HasSubstr;
using ::testing::ThrowsMessage;

/// Checks op_samples.rx with these sizes for a, b, c and d.
std::map<std::string, int> checkSamples(const Ints& sizes) {
  std::ostringstream text;
  text << std::ifstream(sourcePath("tests/core/eval/op_samples.rx")).rdbuf();
  const Graph graph = parseText(text.str(), "op_samples.rx");
  const SymbolSizes symbols = {{"a", sizes[0]}, {"b", sizes[1]}, {"c", sizes[2]}, {"d", sizes[3]}};
  return checkLayoutEquivalence(graph, seededInputs(graph, 0, symbols));
}

TEST(Equivalence, HoldsForEveryOpWithDistinctExtents) {
  // These have no evaluation of their own to compare, or hold other ops.
  const Strings exempt = {"opaque", "custom", "shape", "if", "loop", "scan", "call", "fused"};
  const std::map<std::string, int> forms = checkSamples({2, 3, 6, 4});
  for (const OpDef* def : registeredOps()) {
    if (contains(exempt, def->name)) continue;
    ASSERT_TRUE(forms.contains(def->name)) << "op_samples.rx has no sample of " << def->name;
    if (def->axes && def->name != "transpose") {
      EXPECT_GT(forms.at(def->name), 1) << def->name;
    }
  }
}

TEST(Equivalence, HoldsWithEqualExtents) { EXPECT_NO_THROW(checkSamples({4, 4, 4, 4})); }

TEST(Equivalence, HoldsWithUnitExtents) { EXPECT_NO_THROW(checkSamples({1, 1, 4, 5})); }

TEST(Equivalence, TakesExtentsThatOnlyTheDataGives) {
  const Graph graph = parseText(R"(graph(%x: f32[n, 3], %keep: bool[n]) {
    %rows = compress(%x, %keep) {axis = 0}
    %y = abs(%rows)
    return %y
  })");
  const NamedTensors inputs = seededInputs(graph, 0, {{"n", 16}});
  EXPECT_GT(checkLayoutEquivalence(graph, inputs).at("abs"), 1);
}

/// Expects `call`, on an operand `%x`, to pass, and to fail once its op's definition is changed.
void expectCaught(const std::string& call, const std::function<void(OpDef&)>& change) {
  Graph graph = parseText("graph(%x: f32[4, 4, 4, 4]) { %y = " + call + " return %y }");
  const auto checkGraph = [&] { checkLayoutEquivalence(graph, seededInputs(graph, 0)); };
  EXPECT_NO_THROW(checkGraph());
  Node& node = graph[graph.body().nodes.back()];
  OpDef changed = *node.def;
  change(changed);
  node.def = &changed;
  EXPECT_THAT(checkGraph, ThrowsMessage<Error>(AllOf(HasSubstr("`y`"), HasSubstr("result 0: "))));
}

void expectWrongKindCaught(const std::string& call, const std::string& attribute,
                           AttributeKind kind) {
  expectCaught(call, [&](OpDef& def) {
    AttributeDef& wrong = *std::ranges::find(def.attributes, attribute, &AttributeDef::name);
    wrong = {attribute, kind};
  });
}

TEST(Equivalence, CatchesAnAxisDeclaredAsAPlainInteger) {
  expectWrongKindCaught("cumulative(%x) {axis = 1}", "axis", AttributeKind::Int);
}

TEST(Equivalence, CatchesAnAxisSetDeclaredAsPlainIntegers) {
  expectWrongKindCaught("softmax(%x) {axes = [1]}", "axes", AttributeKind::Ints);
}

TEST(Equivalence, CatchesAGrainThatDoesNotHold) {
  // A mirrored pair of indices is not the pair in its old order.
  expectCaught(R"(pad(%x) {low = [0, 0, 2, 0], mode = "symmetric"})", [](OpDef& def) {
    def.axes = [](const Op& op) {
      AxisRule rule = AxisRule::carried(op.rank(0));
      rule.labels[2] = {Role::Touched, 2};
      return rule;
    };
  });
}

}  // namespace
}  // namespace reaxis
