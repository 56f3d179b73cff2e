// fold-constants computes ahead of time what does not depend on the inputs.
//
//     %a = constant {value = [1, 2]}
//     %b = add(%a, %a)                 =>  %b = constant {value = [2, 4]}
//
// A result may be only a little larger than its operands, so a small tile or expand never becomes
// a large constant. Dequantized weights stay quantized.
#include <vector>

#include "core/eval/fold.h"
#include "core/readers.h"
#include "passes/cleanup/cleanup.h"
#include "reaxis/pass.h"

namespace reaxis {

bool foldConstants(Graph& graph) {
  constexpr int64_t kGrowthLimit = 256 << 10;
  // Each link of a chain is released once the next is made, not when the whole chain is.
  std::vector<int> readers = countReaders(graph);
  const auto releaseIfUnread = [&](ValueId value) {
    if (readers[indexOf(value)] == 0) releaseConstant(graph, value);
  };
  const bool changed = rewriteNodes(graph, [&](Builder& builder, const Node& node) {
    Replacement folded = foldNode(builder, node, kGrowthLimit);
    if (!folded) return folded;
    readers.resize(graph.valueCount());
    for (size_t i = 0; i < folded->size(); ++i) {
      readers[indexOf((*folded)[i])] += readers[indexOf(node.results[i])];
      releaseIfUnread((*folded)[i]);
    }
    for (ValueId operand : node.operands) {
      if (operand == ValueId::None) continue;
      --readers[indexOf(operand)];
      releaseIfUnread(operand);
    }
    return folded;
  });
  if (changed) removeDeadNodes(graph);
  return changed;
}

Pass foldConstants() {
  return {"fold-constants", [](Graph& graph) { return foldConstants(graph); }};
}

}  // namespace reaxis
