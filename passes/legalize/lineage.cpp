#include "passes/legalize/lineage.h"

#include <algorithm>

namespace reaxis::legalization {

bool Lineage::allows(const Node& node, const Decomposition& decomposition) const {
  constexpr int kMostChoices = 64;
  int choices = 0;
  for (auto choice = lastChoiceFor(node); choice != nullptr; choice = choice->earlier) {
    if (++choices == kMostChoices) return false;
    if (choice->decomposition != &decomposition || choice->op.def != node.def) continue;
    const Op op = graph_.op(node);
    if (choice->op.attributes == op.attributes &&
        std::ranges::equal(choice->op.operands, op.operands, {}, &Operand::type, &Operand::type))
      return false;
  }
  return true;
}

void Lineage::handOn(const Node& node, const Decomposition* chosen, std::span<const NodeId> parts) {
  std::shared_ptr<const Choice> last = lastChoiceFor(node);
  if (chosen != nullptr) last = std::make_shared<Choice>(Choice{chosen, graph_.op(node), last});
  if (last == nullptr) return;
  for (NodeId part : parts) lastChoices_[part] = last;
}

std::shared_ptr<const Lineage::Choice> Lineage::lastChoiceFor(const Node& node) const {
  const auto found = lastChoices_.find(graph_[node.results[0]].producer);
  return found == lastChoices_.end() ? nullptr : found->second;
}

}  // namespace reaxis::legalization
