// fold-constants computes ahead of time what does not depend on the inputs.
//
//     %a = constant {value = [1, 2]}
//     %b = add(%a, %a)                 =>  %b = constant {value = [2, 4]}
//
// A result may be only a little larger than its operands, so a small tile or expand never becomes
// a large constant. Dequantized weights stay quantized.
#include <unordered_map>

#include "core/eval/fold.h"
#include "passes/cleanup/cleanup.h"

namespace reaxis {

Replacement foldToConstants(const Match& match) {
  constexpr int64_t kGrowthLimit = 256 << 10;
  Replacement folded = foldNode(match.builder(), match.node(), kGrowthLimit);
  if (!folded) return std::nullopt;
  // Each link of a chain is released once the next is made, not when the whole chain is.
  std::unordered_map<ValueId, int> reads;
  for (ValueId operand : match.node().operands) {
    if (operand != ValueId::None && ++reads[operand] == match.readerCount(operand))
      releaseConstant(match.builder().graph(), operand);
  }
  return folded;
}

Pass foldConstants() { return rewritePass("fold-constants", {{"fold", {}, foldToConstants}}); }

}  // namespace reaxis
