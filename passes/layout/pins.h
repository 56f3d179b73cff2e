// The layouts that the user and the target ask of spatial ops.
#pragma once

#include "passes/layout/menu.h"

namespace reaxis::layout {

/// Nothing for an op that is not spatial.
std::optional<NamedLayout> dataLayoutOf(const Op& op);

/// Throws Error for a layout or an op name that cannot be meant.
void checkOptions(const LayoutOptions& options);

/// What is asked of a spatial node: one choice, or several if the solver may choose.
std::vector<OpLayouts> allowedLayouts(const Context& context, const Graph& graph, const Node& node,
                                      const Op& op);

/// The op in those layouts. Where blocks do not divide its channels, it goes without them.
Arrangement pinnedArrangement(const Op& op, const OpLayouts& wanted);

/// Whether a spatial op lacks the blocks that are asked of it.
bool missesBlocks(const Op& op, const OpLayouts& wanted);

}  // namespace reaxis::layout
