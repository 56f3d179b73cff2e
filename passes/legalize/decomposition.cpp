#include "passes/legalize/decomposition.h"

#include "passes/legalize/channels_first.h"

namespace reaxis::legalization {

const Decompositions& allDecompositions() {
  static const Decompositions kAll = [] {
    Decompositions all;
    for (const auto family :
         {windowDecompositions, convolutionDecompositions, poolDecompositions,
          elementwiseDecompositions, indexingDecompositions, integerOpDecompositions,
          movementDecompositions, productDecompositions, quantizeDecompositions,
          reductionDecompositions, resizeDecompositions, rankDecompositions, normDecompositions}) {
      for (Decomposition& decomposition : family()) all.push_back(std::move(decomposition));
    }
    return all;
  }();
  return kAll;
}

Replacement decompose(const Decomposition& decomposition, Builder& builder, const Node& node) {
  const auto apply = [&](const Node& seen) {
    return decomposition.apply({builder.graph().op(seen), builder, seen});
  };
  if (decomposition.heedsLayouts || isChannelsFirst(builder.graph(), node)) return apply(node);
  return throughChannelsFirst(builder, node, apply);
}

}  // namespace reaxis::legalization
