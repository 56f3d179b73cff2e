// A decomposition is an equality between one op and a small graph. It knows no format and no
// target: a target names the limit that a node breaks, and a decomposition names those it lifts.
#pragma once

#include <functional>
#include <string>
#include <vector>

#include "passes/legalize/expression.h"
#include "passes/legalize/legalize.h"

namespace reaxis::legalization {

/// The op that is to be replaced, with its operands as expressions.
struct Original : Op {
  Builder& builder;
  const Node& node;

  Expression operand(int index) const { return {builder, node.operands[index]}; }
  Expression x() const { return operand(0); }
  const Type& result() const { return results[0]; }
  /// The same op on another first operand, and with other attributes.
  Expression again(Expression x, Attributes changed) const {
    return x.apply(def->name, {node.operands.begin() + 1, node.operands.end()}, std::move(changed));
  }
};

/// Gives nothing for an op that it does not suit.
using Decompose = std::function<Replacement(const Original&)>;

/// For a formula whose steps have fractions, which integers would lose.
Decompose onFloats(Decompose apply);

struct Decomposition {
  std::string name;
  /// The ops that it replaces; any op if this is empty.
  Strings ops;
  /// The limits that it lifts. See Target::Limit::on.
  Strings lifts;
  Decompose apply;
  /// The first stage at which it is used.
  Stage stage = Stage::BeforeLayout;
  /// Unless this is set, it sees a spatial op channels first, between transposes.
  bool heedsLayouts = false;
  /// The last stage at which it is used.
  Stage lastStage = Stage::AfterLayout;
  /// Those that have this are not tried in order. The cheapest of them is taken, unless the format
  /// can hold the op and that is cheaper still.
  bool competes = false;
};

using Decompositions = std::vector<Decomposition>;

/// All of them, in the order in which they are tried.
const Decompositions& allDecompositions();
/// Whether it is made for such a node.
bool replaces(const Decomposition& decomposition, const Graph& graph, const Node& node);
/// Those that replace the node and lift one of the `broken` limits, at some stage from `earliest`
/// to `latest`, in the order in which they are tried.
std::vector<const Decomposition*> decompositionsLifting(const Strings& broken, Stage earliest,
                                                        Stage latest, const Graph& graph,
                                                        const Node& node);
/// Builds the replacement of `node`, whatever a target says of it.
Replacement decompose(const Decomposition& decomposition, Builder& builder, const Node& node);

// Each file in this folder that holds decompositions has one of these.
Decompositions attentionDecompositions();
Decompositions blockCopyDecompositions();
Decompositions broadcastingDecompositions();
Decompositions convolutionDecompositions();
Decompositions elementwiseDecompositions();
Decompositions fourAxesDecompositions();
Decompositions groupDecompositions();
Decompositions indexingDecompositions();
Decompositions integerBitDecompositions();
Decompositions integerOpDecompositions();
Decompositions integerProductDecompositions();
Decompositions lookupDecompositions();
Decompositions movementDecompositions();
Decompositions normDecompositions();
Decompositions pieceDecompositions();
Decompositions plainArithmeticDecompositions();
Decompositions poolDecompositions();
Decompositions productDecompositions();
Decompositions quantizeDecompositions();
Decompositions randomDecompositions();
Decompositions rankDecompositions();
Decompositions recurrentDecompositions();
Decompositions reductionDecompositions();
Decompositions repeatDecompositions();
Decompositions resizeDecompositions();
Decompositions samplingDecompositions();
Decompositions signalDecompositions();
Decompositions standInDecompositions();
Decompositions suppressionDecompositions();
Decompositions transposeDecompositions();
Decompositions upsamplingDecompositions();
Decompositions windowDecompositions();
Decompositions windowPlaceDecompositions();

}  // namespace reaxis::legalization
