#include "passes/restructure/ledger.h"

#include <cmath>

#include "passes/cleanup/nominal_sizes.h"
#include "passes/target/chosen_form.h"

namespace reaxis::restructuring {

Ledger::Ledger(const Graph& graph, const LayoutOptions& options, std::vector<ChosenForm>& chosen)
    : target_(*options.target),
      sizeOf_(NominalSizes(graph, options.assumedSizes).asFunction()),
      planner_(target_, Stage::BeforeLayout, sizeOf_),
      chosen_(chosen) {}

double Ledger::timeOf(Builder& builder, const Node& node) {
  return node.def->isView ? 0 : planner_.outlookOf(builder, node).time;
}

double Ledger::timeOf(const Op& op) const {
  return legalization::priceOnceLegal(target_, {op, op, "", sizeOf_})
      .value_or(Target::Price())
      .time;
}

double Ledger::timeSince(Builder& builder, size_t first, std::string_view mayFallBack) {
  const Graph& graph = builder.graph();
  double time = 0;
  for (size_t i = first; i < nodeCountOf(builder); ++i) {
    const Node& node = graph[graph[builder.region()].nodes[i]];
    if (node.def->isView) continue;
    const legalization::Outlook outlook = planner_.outlookOf(builder, node);
    time += outlook.fits || node.is(mayFallBack) ? outlook.time : INFINITY;
  }
  return time;
}

bool Ledger::accept(const char* name, const Graph& graph, const Node& node, double before,
                    double after) {
  // In nanoseconds. The prices leave out what a runtime spends between two operators.
  constexpr double kLeastGain = 200;
  if (after >= before - kLeastGain) return false;
  chosen_.push_back(chosenForm(name, graph, node, target_, before - after));
  return true;
}

}  // namespace reaxis::restructuring
