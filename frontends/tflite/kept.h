// Operators that pass through the IR as opaque ops. Each carries a small TFLite file of its own,
// with the operator, the descriptions of its tensors, and the subgraphs that it calls. The
// operators of a subgraph with a memory plan make one such op together.
#pragma once

#include <functional>
#include <string>
#include <string_view>

#include "frontends/common/kept_domain.h"
#include "frontends/tflite/model.h"

namespace reaxis::tflite {

/// The code that stands for such an op, with the file as custom options, until spliceKeptOperators.
constexpr std::string_view kKeptCode = "KEPT";

std::string packed(const Model& model);
Model unpacked(std::string bytes);

/// The numbers of the subgraphs that running `op` may reach.
Ints calledSubgraphs(const Model& model, const Operator& op);
/// Whether the operator, or one in a subgraph that it calls, changes a variable or a table.
bool hasEffects(const Model& model, const Subgraph& subgraph, const Operator& op);

/// A model whose first subgraph has only `op`. Its inputs are those of `op` that are present and
/// do not stay with it.
Model isolated(const Model& model, const Subgraph& subgraph, const Operator& op);
/// A model with `own` as its first subgraph, and those of `model` that it calls.
Model isolated(const Model& model, Subgraph own);
/// Recurrent state and working memory are no values of the IR.
inline bool staysWithOperator(const TensorInfo& tensor) {
  return tensor.isVariable || tensor.isScratch;
}

/// Puts the real operators in the place of those with kKeptCode.
void spliceKeptOperators(Model& model);

/// Changes the numbers of the subgraphs that the operators call.
void renumberCalls(Subgraph& subgraph, const std::function<int64_t(int64_t)>& renumbered);

}  // namespace reaxis::tflite
