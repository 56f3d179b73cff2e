#include "passes/target/chosen_form.h"

#include "core/ir/source_names.h"

namespace reaxis {

ChosenForm chosenForm(std::string form, const Graph& graph, const Node& node, const Target& target,
                      double saved) {
  return {std::move(form), node.def->name, sourceNameOf(graph, node),
          target.isTimed() ? std::optional(saved) : std::nullopt, node.results[0]};
}

}  // namespace reaxis
