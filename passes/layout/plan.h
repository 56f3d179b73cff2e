// One round of choosing: candidates, their costs, and the solver's answer.
#pragma once

#include <memory>

#include "passes/layout/forms.h"
#include "passes/layout/sites.h"
#include "passes/solver/problem.h"

namespace reaxis::layout {

/// The solver's unit. A byte outweighs the breaking of many ties.
constexpr solver::Cost kCostPerByte = 1024;

/// The most work that one plan takes, apart from passes that are linear in the size of the graph.
solver::Steps planAllowance(size_t sites);

class Plan {
 public:
  /// A site whose chosen candidate is a form, and how much more its best other one would cost.
  struct Form {
    size_t site;
    solver::Cost saved;
  };

  /// Without `formMenus`, no op takes another form.
  Plan(const Graph& graph, Context& context, Menus& menus,
       const std::vector<PortChange>& portChanges, FormMenus* formMenus = nullptr);

  const Buffers& buffers() const { return *buffers_; }
  const Sites& sites() const { return sites_; }
  /// Variable i is site i.
  const solver::Solution& solution() const { return solution_; }
  const Candidate& chosen(size_t site) const {
    return sites_.all[site].candidates[solution_.choices[site]];
  }

  const std::vector<Form>& forms() const { return forms_; }

  /// Nothing if the graph may not stay as it is.
  const std::optional<solver::Cost>& currentCost() const { return currentCost_; }
  /// Whether the graph as it stands misses a pin or a limit of the target, or costs more. Where the
  /// budget left the best cost in doubt, it must cost clearly more.
  bool improves() const;

  /// Whether some sites went without candidates that a larger budget would have found.
  bool lacksCandidates() const { return lacksCandidates_; }

 private:
  std::set<NodeId> keptTransposes_;
  std::optional<Buffers> buffers_;
  Sites sites_;
  solver::Solution solution_;
  std::vector<Form> forms_;
  std::optional<solver::Cost> currentCost_;
  bool lacksCandidates_ = false;
};

}  // namespace reaxis::layout
