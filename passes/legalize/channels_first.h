// channels-first puts each spatial op in the layout in which its definition sees it. The
// transposes around it cost nothing, since convert-layout dissolves them.
//
//     %y = conv(%x, %w) {layout = "NHWC"}  =>  %t = transpose(%x) {perm = [0, 3, 1, 2]}
//                                              %c = conv(%t, %w)
//                                              %y = transpose(%c) {perm = [0, 2, 3, 1]}
#pragma once

#include <functional>

#include "reaxis/pass.h"
#include "reaxis/rewrite.h"

namespace reaxis {

Pass channelsFirst();

/// True for an op without layouts too.
bool isChannelsFirst(const Graph& graph, const Node& node);

/// Builds what `replace` makes of the node's channels-first twin, between transposes. The twin is
/// in no region.
Replacement throughChannelsFirst(Builder& builder, const Node& node,
                                 const std::function<Replacement(const Node&)>& replace);

}  // namespace reaxis
