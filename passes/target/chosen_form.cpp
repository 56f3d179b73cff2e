#include "passes/target/chosen_form.h"

namespace reaxis {

ChosenForm chosenForm(std::string form, const Graph& graph, const Node& node, const Target& target,
                      double saved) {
  return {std::move(form), node.def->name,
          node.origin.name.empty() ? graph[node.results[0]].name : node.origin.name,
          target.isTimed() ? std::optional(saved) : std::nullopt, node.results[0]};
}

}  // namespace reaxis
