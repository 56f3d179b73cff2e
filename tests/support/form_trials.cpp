#include "tests/support/form_trials.h"

#include <algorithm>
#include <random>

#include "core/rewrite/walk.h"
#include "core/rules/arrangement.h"
#include "core/support/permutation.h"
#include "passes/layout/form_menu.h"
#include "tests/support/decomposition_trials.h"

namespace reaxis {
namespace {

constexpr int kOrdersTried = 40;
constexpr int kAnswersChecked = 3;

/// Some static axes are cut in two, and the parts are shuffled.
Layout randomOrder(const Dims& shape, std::mt19937& random) {
  AxisParts parts;
  for (const AxisPart& whole : wholeAxes(shape)) {
    const int64_t extent = whole.extent.isStatic() ? whole.extent.value() : 1;
    Ints divisors = countUp(2, extent);
    std::erase_if(divisors, [&](int64_t divisor) { return extent % divisor != 0; });
    if (divisors.empty() || random() % 2 == 0) {
      parts.push_back(whole);
      continue;
    }
    const int64_t block = divisors[random() % divisors.size()];
    parts.insert(parts.end(), {{whole.axis, extent / block, block}, {whole.axis, block, 1}});
  }
  for (size_t i = parts.size(); i > 1; --i) std::swap(parts[i - 1], parts[random() % i]);
  return Layout::ofParts(shape, parts);
}

void tryForm(const DecompositionTrial& trial, const OpForm& form, int port, FormOutcome& outcome) {
  const ValueId result = trial.graph.body().results[0];
  const Op op = trial.graph.op(trial.graph[trial.graph[result].producer]);
  const Type& type = Arrangement::portType(op, port);
  if (!hasLayouts(type.shape)) return;
  layout::LayoutTable table;
  layout::FormChoice choice = {&form, port};
  const Pass pass = {form.name, [&](Graph& graph) {
                       return rewriteNodes(graph, [&](Builder& builder, const Node& node) {
                         return node.results[0] == result
                                    ? buildForm(choice, builder, op, node.operands, table)
                                    : std::nullopt;
                       });
                     }};
  std::mt19937 random(static_cast<unsigned>(outcome.fixed + outcome.symbolic));
  for (int tried = 0, answers = 0; tried < kOrdersTried && answers < kAnswersChecked; ++tried) {
    const TrialOutcome found = runTrial(trial, pass);
    if (outcome.fault.empty()) outcome.fault = found.fault;
    answers += found.applied ? 1 : 0;
    (op.type(0).isStatic() ? outcome.fixed : outcome.symbolic) += found.applied ? 1 : 0;
    choice.layout = table.intern(randomOrder(type.shape, random));
  }
}

}  // namespace

void tryForms(const Graph& graph, const std::vector<SymbolSizes>& sizes,
              std::map<std::string, FormOutcome>& outcomes) {
  for (const DecompositionTrial& trial : trialsOfEachNode(graph, sizes)) {
    const Node& node = trial.graph[trial.graph[trial.graph.body().results[0]].producer];
    for (const OpForm& form : node.def->forms) {
      for (const int port : {0, static_cast<int>(node.operands.size())})
        tryForm(trial, form, port, outcomes[form.name]);
    }
  }
}

}  // namespace reaxis
