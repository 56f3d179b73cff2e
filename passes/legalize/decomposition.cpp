#include "passes/legalize/decomposition.h"

#include <algorithm>
#include <unordered_map>

#include "core/ir/op_hooks.h"
#include "core/support/permutation.h"
#include "passes/legalize/channels_first.h"
#include "passes/legalize/part_order.h"

namespace reaxis::legalization {
namespace {

/// One that is made for certain ops can rearrange elements of a type that is not known.
bool suitsTypes(const Decomposition& decomposition, const Graph& graph, const Node& node) {
  return std::ranges::all_of(node.operands, [&](ValueId id) {
    if (id == ValueId::None) return true;
    const Type& type = graph[id].type;
    return type.ranked && (isComputable(type.dtype) ||
                           (type.dtype == DType::Unknown && !decomposition.ops.empty()));
  });
}

/// Whether the parts would compute in floats of 8 bits or fewer, where each rounding shows.
bool computesTooCoarsely(const Decomposition& decomposition, const Graph& graph, const Node& node) {
  const auto isCoarse = [&](const ValueIds& values) {
    if (values.empty() || values[0] == ValueId::None) return false;
    const DType dtype = graph[values[0]].type.dtype;
    return isFloat(dtype) && bitWidth(dtype) < 16;
  };
  return !decomposition.ops.empty() && node.def->copiedOperands == 0 && isCoarse(node.operands) &&
         isCoarse(node.results);
}

}  // namespace

Decompose onFloats(Decompose apply) {
  return [apply = std::move(apply)](const Original& op) {
    return isFloat(op.type(0).dtype) ? apply(op) : std::nullopt;
  };
}

const Decompositions& allDecompositions() {
  static const Decompositions kAll = [] {
    Decompositions all;
    for (const auto family :
         {windowPlaceDecompositions,  windowDecompositions,         convolutionDecompositions,
          poolDecompositions,         elementwiseDecompositions,    indexingDecompositions,
          integerOpDecompositions,    fourAxesDecompositions,       movementDecompositions,
          productDecompositions,      quantizeDecompositions,       reductionDecompositions,
          resizeDecompositions,       rankDecompositions,           repeatDecompositions,
          blockCopyDecompositions,    normDecompositions,           plainArithmeticDecompositions,
          pieceDecompositions,        transposeDecompositions,      upsamplingDecompositions,
          broadcastingDecompositions, groupDecompositions,          standInDecompositions,
          lookupDecompositions,       integerProductDecompositions, randomDecompositions,
          recurrentDecompositions,    signalDecompositions,         attentionDecompositions,
          integerBitDecompositions,   samplingDecompositions,       suppressionDecompositions}) {
      for (Decomposition& decomposition : family()) all.push_back(std::move(decomposition));
    }
    return all;
  }();
  return kAll;
}

bool replaces(const Decomposition& decomposition, const Graph& graph, const Node& node) {
  return (decomposition.ops.empty() ||
          (contains(decomposition.ops, node.def->name) && isBuiltIn(*node.def))) &&
         !isOpaque(*node.def) && node.regions.empty() && suitsTypes(decomposition, graph, node) &&
         !computesTooCoarsely(decomposition, graph, node);
}

std::vector<const Decomposition*> decompositionsLifting(const Strings& broken, Stage earliest,
                                                        Stage latest, const Graph& graph,
                                                        const Node& node) {
  static const auto kByLimit = [] {
    std::unordered_multimap<std::string_view, const Decomposition*> byLimit;
    for (const Decomposition& decomposition : allDecompositions()) {
      for (const std::string& limit : decomposition.lifts) byLimit.emplace(limit, &decomposition);
    }
    return byLimit;
  }();
  std::vector<const Decomposition*> found;
  for (const std::string& limit : broken) {
    for (auto [entry, end] = kByLimit.equal_range(limit); entry != end; ++entry) {
      const Decomposition* candidate = entry->second;
      if (candidate->stage <= latest && earliest <= candidate->lastStage &&
          !contains(found, candidate) && replaces(*candidate, graph, node))
        found.push_back(candidate);
    }
  }
  // They all lie in one vector.
  std::ranges::sort(found);
  return found;
}

Replacement decompose(const Decomposition& decomposition, Builder& builder, const Node& node) {
  const auto apply = [&](const Node& seen) {
    return decomposition.apply({builder.graph().op(seen), builder, seen});
  };
  const size_t firstNew = builder.graph()[builder.region()].nodes.size();
  const bool isSeenAsItIs = decomposition.heedsLayouts || isChannelsFirst(builder.graph(), node);
  Replacement results = isSeenAsItIs ? apply(node) : throughChannelsFirst(builder, node, apply);
  if (results) orderParts(builder, firstNew, *results);
  return results;
}

}  // namespace reaxis::legalization
