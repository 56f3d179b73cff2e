// Forms join the other candidates of a site. Those that the solver chooses replace their nodes,
// transposes and all, and the next round dissolves the transposes.
#pragma once

#include <deque>
#include <vector>

#include "core/ir/op_memo.h"
#include "passes/layout/form_menu.h"
#include "passes/layout/sites.h"

namespace reaxis::layout {

class Plan;

/// Owns the form menus of all rounds.
class FormMenus {
 public:
  explicit FormMenus(Context& context) : context_(context) {}

  /// Gives a form menu, and its first candidates, to each site that may take a form.
  void addTo(Sites& sites, const Graph& graph, const Buffers& buffers);

 private:
  Context& context_;
  std::deque<FormMenu> menus_;
  OpMemo<FormMenu*> known_{SIZE_MAX};
};

/// Returns those that it has built.
std::vector<ChosenForm> applyForms(Graph& graph, Context& context, const Plan& plan);

}  // namespace reaxis::layout
