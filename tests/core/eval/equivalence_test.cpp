// Convert-then-run equals run-then-convert, for every registered op.
#include "reaxis/equivalence.h"

#include <gmock/gmock.h>

#include <algorithm>

#include "core/support/permutation.h"
#include "frontends/common/files.h"
#include "frontends/testing/case_file.h"
#include "reaxis/error.h"
#include "reaxis/text.h"
#include "tests/support/golden.h"
#include "tests/support/same_values.h"

namespace reaxis {
namespace {

using ::testing::AllOf;
using ::testing::HasSubstr;
using ::testing::ThrowsMessage;

/// Checks op_samples.rx with these sizes for a, b, c and d.
std::map<std::string, int> checkSamples(const Ints& sizes) {
  const Graph graph =
      parseText(mapFile(sourcePath("tests/core/eval/op_samples.rx")).text(), "op_samples.rx");
  const SymbolSizes symbols = {{"a", sizes[0]}, {"b", sizes[1]}, {"c", sizes[2]}, {"d", sizes[3]}};
  return checkLayoutEquivalence(graph, seededInputs(graph, 0, symbols));
}

/// These have no evaluation of their own to compare, or hold other ops.
bool isExempt(const OpDef& def) {
  return def.regions > 0 || contains(Strings{"opaque", "custom", "shape"}, def.name);
}

/// Checks the cases in tests/ir/ops, each at its own sizes.
void checkOpCases(std::map<std::string, int>& forms) {
  for (const auto& entry : std::filesystem::directory_iterator(sourcePath("tests/ir/ops"))) {
    SCOPED_TRACE(entry.path());
    const std::string text(mapFile(entry.path()).text());
    const Graph graph = parseText(text, entry.path());
    const auto cannotRun = [&](NodeId id) { return graph[id].is("custom"); };
    if (std::ranges::any_of(graph.body().nodes, cannotRun)) continue;
    for (const SymbolSizes& sizes : parseCase(text).sizes) {
      for (const auto& [op, count] : checkLayoutEquivalence(graph, testInputs(graph, sizes)))
        forms[op] = std::max(forms[op], count);
    }
  }
}

TEST(Equivalence, HoldsForEveryOpWithDistinctExtents) {
  std::map<std::string, int> forms = checkSamples({2, 3, 6, 4});
  checkOpCases(forms);
  for (const OpDef* def : registeredOps()) {
    if (isExempt(*def)) continue;
    ASSERT_TRUE(forms.contains(def->name)) << def->name << " needs a case in tests/ir/ops";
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
