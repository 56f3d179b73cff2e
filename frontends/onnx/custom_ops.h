// Between an opaque ONNX node and the `custom` node that a rule makes of it.
#pragma once

#include <optional>
#include <vector>

#include "frontends/common/op_rules.h"
#include "reaxis/builder.h"

namespace reaxis::onnx {

/// Adds a `custom` node in place of `opaque`, if that fits one of its op's rules and the types that
/// the file has `declared` for its results. The values of omitted results are None. Warnings
/// call the node `name`.
std::optional<ValueIds> insertByRule(Builder& builder, const Node& opaque,
                                     const std::vector<Type>& declared, const std::string& name,
                                     OpRules& rules);

/// Does that for the opaque nodes of a graph that was read from text IR.
void applyOpRules(Graph& graph, OpRules& rules);

/// The way back: adds the opaque node for a `custom` one, and returns its named results.
ValueIds lowerCustom(Builder& builder, const Node& custom);

}  // namespace reaxis::onnx
