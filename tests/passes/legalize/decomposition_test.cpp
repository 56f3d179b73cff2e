// Every decomposition has a case, and computes what the op that it replaces does.
#include "passes/legalize/decomposition.h"

#include <gmock/gmock.h>

#include <algorithm>
#include <regex>
#include <set>

#include "core/rewrite/dead_nodes.h"
#include "core/rewrite/walk.h"
#include "core/support/permutation.h"
#include "frontends/common/files.h"
#include "frontends/testing/case_file.h"
#include "reaxis/text.h"
#include "tests/support/decomposition_trials.h"
#include "tests/support/golden.h"

namespace reaxis::legalization {
namespace {

/// Paths from the root of the source tree.
Strings decompositionCases() {
  Strings files;
  for (const auto& entry : std::filesystem::directory_iterator(sourcePath("tests/ir/decompose")))
    files.push_back("tests/ir/decompose" / entry.path().filename());
  std::ranges::sort(files);
  return files;
}

std::string textOf(const std::string& file) {
  return std::string(mapFile(sourcePath(file)).text());
}

/// Those of a case's decompositions that change its graph when their turn comes.
std::set<std::string> decompositionsThatFire(const std::string& text) {
  static const std::regex kPass(R"(decompose\{name=([\w-]+)\})");
  Graph graph = parseText(text);
  removeDeadNodes(graph);
  std::set<std::string> fired;
  for (std::sregex_iterator pass(text.begin(), text.end(), kPass), end; pass != end; ++pass) {
    if (decomposeWith((*pass)[1]).run(graph)) fired.insert((*pass)[1]);
  }
  return fired;
}

TEST(Decompositions, EachHasACaseInWhichItFires) {
  std::set<std::string> fired;
  for (const std::string& file : decompositionCases())
    fired.merge(decompositionsThatFire(textOf(file)));
  std::set<std::string> names;
  for (const Decomposition& decomposition : allDecompositions()) {
    EXPECT_TRUE(names.insert(decomposition.name).second) << "two are named " << decomposition.name;
    EXPECT_TRUE(fired.contains(decomposition.name))
        << decomposition.name << " needs a case in tests/ir/decompose in which it fires";
  }
}

TEST(Decompositions, NamingOneInACaseIsNotEnough) {
  EXPECT_THAT(decompositionsThatFire(R"(// passes: decompose{name=erf}, decompose{name=tan}
      graph(%x: f32[3]) { %unread = erf(%x) %y = tan(%x) return %y })"),
              testing::ElementsAre("tan"));
}

/// The weights that a decomposition takes to be finite, since it multiplies them by zeros, and the
/// scales of codes.
Strings finiteOperandsOf(const Decomposition& decomposition) {
  if (decomposition.name.starts_with("qlinear_")) return {"operand1", "operand4"};
  const Strings assuming = {"conv-transpose-as-conv", "prelu"};
  return contains(assuming, decomposition.name) ? Strings{"operand1"} : Strings{};
}

using DecompositionValues = testing::TestWithParam<std::string>;

TEST_P(DecompositionValues, AreThoseOfTheOp) {
  const std::string text = textOf(GetParam());
  const auto trials = trialsOfEachNode(parseText(text, GetParam()), parseCase(text).sizes);
  int applied = 0;
  for (const Decomposition& decomposition : allDecompositions()) {
    const Pass pass = decomposeWith(decomposition.name);
    for (const DecompositionTrial& trial : trials) {
      if (!decomposition.ops.empty() && !contains(decomposition.ops, trial.op)) continue;
      const TrialOutcome outcome = runTrial(trial, pass, finiteOperandsOf(decomposition));
      applied += outcome.applied ? 1 : 0;
      if (outcome.fault.empty()) continue;
      ADD_FAILURE() << decomposition.name << " is wrong for " << outcome.fault;
      break;
    }
  }
  EXPECT_GT(applied, 0);
}

std::string stemOf(const testing::TestParamInfo<std::string>& file) {
  return std::filesystem::path(file.param).stem();
}

INSTANTIATE_TEST_SUITE_P(Cases, DecompositionValues, testing::ValuesIn(decompositionCases()),
                         stemOf);
INSTANTIATE_TEST_SUITE_P(Samples, DecompositionValues,
                         testing::Values("tests/core/eval/op_samples.rx"), stemOf);

/// The first fault that the trials find in `apply`, as a decomposition of `call`.
std::string faultOfPlanted(const std::string& call, const Decompose& apply) {
  const Decomposition planted = {.apply = apply, .heedsLayouts = true};
  const Pass pass = {"planted", [&](Graph& graph) {
                       return rewriteNodes(graph, [&](Builder& builder, const Node& node) {
                         return decompose(planted, builder, node);
                       });
                     }};
  const Graph graph = parseText("graph(%x: f32[a, b, c, d]) { %y = " + call + " return %y }");
  for (const DecompositionTrial& trial : trialsOfEachNode(graph, {{}})) {
    const TrialOutcome outcome = runTrial(trial, pass);
    if (!outcome.fault.empty()) return outcome.fault;
  }
  return "";
}

TEST(DecompositionTrials, CatchAWrongFormula) {
  EXPECT_EQ(faultOfPlanted("square(%x)", [](const Original& op) { return op.x() * op.x(); }), "");
  EXPECT_THAT(faultOfPlanted("square(%x)", [](const Original& op) { return op.x() + op.x(); }),
              testing::HasSubstr("elements differ"));
}

TEST(DecompositionTrials, CatchOneThatHoldsOnlyInOneLayout) {
  const auto alongAxisOne = [](const Original& op) {
    return op.again(op.x(), {{"axes", Ints{1}}});
  };
  EXPECT_THAT(faultOfPlanted("softmax(%x) {axes = [1]}", alongAxisOne),
              testing::HasSubstr("elements differ"));
  const auto channelsFirst = [](const Original& op) {
    return op.again(op.x(), {{"window", Ints{1, 1}}, {"strides", Ints{1, 2}}});
  };
  EXPECT_THAT(faultOfPlanted("max_pool(%x) {window = [1, 1], strides = [1, 2]}", channelsFirst),
              testing::HasSubstr("NHWC"));
}

TEST(DecompositionTrials, CatchOneThatHoldsOnlyAtSomeSizes) {
  const auto forgetsUnitAxes = [](const Original& op) {
    return contains(op.shape(0), 1) ? op.x() : op.x() * -1;
  };
  EXPECT_THAT(faultOfPlanted("neg(%x)", forgetsUnitAxes), testing::HasSubstr("elements differ"));
}

TEST(DecompositionTrials, CatchOneThatSpreadsAnInfinityOrANaN) {
  const Attributes total = {{"kind", "sum"}, {"axes", Ints{0}}, {"keep_dims", true}};
  const auto addsNothing = [&](const Original& op) {
    return op.x().apply("reduce", {}, total) * 0 - op.x();
  };
  EXPECT_THAT(faultOfPlanted("neg(%x)", addsNothing), testing::HasSubstr("with inf in operand0"));
  const auto addsNothingFinite = [&](const Original& op) {
    return op.x().apply("tanh").apply("reduce", {}, total) * 0 - op.x();
  };
  EXPECT_THAT(faultOfPlanted("neg(%x)", addsNothingFinite),
              testing::HasSubstr("with nan in operand0"));
}

}  // namespace
}  // namespace reaxis::legalization
