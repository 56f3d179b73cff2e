// Ops that the IR knows only as other ops, by Mappings::definitions. They are read as opaque or
// custom ops, so that ONNX output keeps them, and give way to their definitions for everything
// else.
#pragma once

#include <optional>
#include <vector>

#include "frontends/onnx/model.h"
#include "reaxis/graph.h"
#include "reaxis/pass.h"

namespace reaxis::onnx {

/// The type of each output, if the op has a definition that suits the node.
std::optional<std::vector<Type>> definedTypes(Graph& graph, const NodeForm& node,
                                              const ValueIds& inputs, int opset);

/// Replaces each opaque or custom op by its definition, if it has one.
Pass expandDefinitions();

/// Lines for the summary, on the definitions which that pass has used and which are not exact.
Strings caveatsOfDefinitions(const Graph& graph);

}  // namespace reaxis::onnx
