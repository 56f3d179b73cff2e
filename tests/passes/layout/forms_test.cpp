// Every form computes what its op does, has a case in which it is chosen, and is in the manual.
#include <fmt/format.h>
#include <gmock/gmock.h>

#include <algorithm>
#include <regex>

#include "core/ops/families.h"
#include "frontends/common/files.h"
#include "frontends/testing/case_file.h"
#include "passes/profile/profile_target.h"
#include "passes/restructure/restructure.h"
#include "reaxis/convert_layout.h"
#include "reaxis/form.h"
#include "reaxis/text.h"
#include "tests/support/form_trials.h"
#include "tests/support/golden.h"
#include "tests/support/same_values.h"

namespace reaxis {
namespace {

using testing::Contains;
using testing::ElementsAre;
using testing::Field;
using testing::HasSubstr;

std::string sourceText(const std::string& file) {
  return std::string(mapFile(sourcePath(file)).text());
}

std::string caseOfForm(const std::string& folder, std::string name) {
  std::ranges::replace(name, '-', '_');
  return fmt::format("tests/ir/{}/{}.rx", folder, name);
}

/// Those that the case's first pass reports.
std::vector<ChosenForm> formsChosenIn(const std::string& file, bool allowsForms = true) {
  static const std::regex kPass(R"(passes: ([\w-]+)\{target=([\w-]+)(?: to=(\w+))?\})");
  const std::string text = sourceText(file);
  std::smatch pass;
  EXPECT_TRUE(std::regex_search(text, pass, kPass)) << file;
  Graph graph = parseText(text, file);
  const LayoutOptions options = {.to = pass[3].matched ? pass.str(3) : "NHWC",
                                 .target = targetNamed(pass[2]).create(graph),
                                 .forms = allowsForms};
  const auto report = std::make_shared<LayoutReport>();
  const std::shared_ptr<std::vector<ChosenForm>> forms(report, &report->forms);
  (pass[1] == "restructure" ? restructure(options, forms) : convertLayout(options, report))
      .run(graph);
  return *forms;
}

TEST(Forms, ComputeWhatTheirOpsDo) {
  const std::string text = sourceText("tests/passes/layout/form_samples.rx");
  std::map<std::string, FormOutcome> outcomes;
  tryForms(parseText(text), parseCase(text).sizes, outcomes);
  for (const OpDef& def : builtinOps()) {
    for (const OpForm& form : def.forms) {
      const FormOutcome& outcome = outcomes[form.name];
      EXPECT_EQ(outcome.fault, "") << form.name;
      EXPECT_GT(outcome.fixed, 0) << form.name << " needs a sample";
      EXPECT_GT(outcome.symbolic, 0) << form.name << " needs a sample with symbolic extents";
    }
  }
}

TEST(Forms, EachHasACaseInWhichItIsChosen) {
  const auto expectChosen = [&](const std::string& folder, const std::string& name) {
    const std::string file = caseOfForm(folder, name);
    EXPECT_THAT(formsChosenIn(file), Contains(Field(&ChosenForm::form, name))) << file;
    EXPECT_TRUE(formsChosenIn(file, false).empty()) << file;
  };
  for (const OpDef& def : builtinOps()) {
    for (const OpForm& form : def.forms) expectChosen("forms", form.name);
  }
  for (const char* name : {"channel-routes", "conv-before-resize", "early-crop", "merged-products",
                           "product-per-part", "unread-taps"}) {
    expectChosen("restructure", name);
  }
}

/// An op that doubles its operand, and that only its form can do in another order.
void registerDoubling(const std::string& name, double factorOfForm) {
  const auto inAnyOrder = [=](const FormRequest& request) -> std::optional<ValueIds> {
    Builder& builder = request.builder;
    const Dims& shape = request.op.shape(0);
    const ValueId list = inOrder(builder, request.operands[0], request.order, {product(shape)});
    const ValueId factor = builder.constant(Tensor::of(DType::F32, {}, Floats{factorOfForm}));
    return ValueIds{fromOrder(builder, builder.add("mul", {list, factor}), request.order, shape)};
  };
  registerOp({.name = name,
              .operands = {{"x"}},
              .infer = [](const Op& op) { return std::vector{op.type(0)}; },
              .evaluate =
                  [](const Op& op) {
                    Floats values = op.data(0).values<double>();
                    for (double& value : values) value *= 2;
                    return std::vector{Tensor::of(DType::F32, op.data(0).shape(), values)};
                  },
              .forms = {{"as-a-product", "", inAnyOrder}}});
}

Graph betweenTransposes(const std::string& op) {
  return parseText(fmt::format(R"(graph(%x: f32[4, 6]) {{
    %t = transpose(%x) {{perm = [1, 0]}}
    %d = {}(%t)
    %y = transpose(%d) {{perm = [1, 0]}}
    return %y
  }})",
                               op));
}

/// A transpose takes its bytes, and a product takes `product`.
struct TargetOfProducts : Target {
  double product = 0;

  std::optional<Price> price(const Proposal& proposal) const override {
    return proposal.op.is("mul") ? Price{product} : Target::price(proposal);
  }
  bool pricesWork() const override { return true; }
};

TEST(Forms, OfAUsersOpAreTakenOnlyWhereTheyPay) {
  registerDoubling("doubled", 2);
  const Graph source = betweenTransposes("doubled");
  const auto convertAt = [&](double product) {
    const auto target = std::make_shared<TargetOfProducts>();
    target->product = product;
    const auto report = std::make_shared<LayoutReport>();
    Graph graph = source;
    PassManager().add(convertLayout({.target = target}, report)).run(graph);
    const NamedTensors inputs = testInputs(source);
    EXPECT_EQ(valueDifference(evaluate(source, inputs), evaluate(graph, inputs)), "");
    EXPECT_EQ(measureMovement(graph).transposes, report->forms.empty() ? 2 : 0);
    return report->forms;
  };
  // Each of the two transposes costs its 96 bytes and 4 more.
  EXPECT_THAT(convertAt(210), ElementsAre());
  const std::vector<ChosenForm> forms = convertAt(150);
  ASSERT_EQ(forms.size(), 1);
  EXPECT_EQ(forms[0].form + ' ' + forms[0].op + ' ' + forms[0].name, "as-a-product doubled d");
  EXPECT_NEAR(forms[0].savedNanoseconds.value_or(0), 50, 1);
}

TEST(FormTrials, CatchAWrongForm) {
  registerDoubling("wrongly_doubled", 3);
  std::map<std::string, FormOutcome> outcomes;
  tryForms(betweenTransposes("wrongly_doubled"), {}, outcomes);
  EXPECT_THAT(outcomes["as-a-product"].fault, HasSubstr("elements differ"));
}

TEST(Docs, ListTheFormsAsTheyAre) {
  std::string table = "| op | form | what it is |\n|---|---|---|\n";
  for (const OpDef& def : builtinOps()) {
    for (const OpForm& form : def.forms) {
      table += fmt::format("| `{}` | [`{}`](../../{}) | {} |\n", def.name, form.name,
                           caseOfForm("forms", form.name), form.summary);
    }
  }
  const std::string difference = generatedPartDifference("docs/reference/forms.md", table);
  EXPECT_TRUE(difference.empty()) << difference;
}

}  // namespace
}  // namespace reaxis
