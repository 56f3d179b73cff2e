// Pads channels to whole blocks, so that a blocked layout fits every op that is asked to take it.
//
//     %a = conv(%x, %w) : f32[1, 6, 8, 8]        %a = conv(%x, %w8) : f32[1, 8, 8, 8]
//     %b = log(%a)                          =>   %b = log(%a)
//     %y = conv(%b, %v) : f32[1, 3, 8, 8]        %c = conv(%b, %v8) : f32[1, 4, 8, 8]
//                                                %y = slice(%c) {stop = [1, 3, 8, 8]}
//
// A padded channel is a copy of a real one: %w8 repeats its last filter. Whatever is then computed
// for each channel by itself keeps it a copy, so it is never NaN, infinite or a zero divisor unless
// the real channel is. A sum of products gives it zero weights, as %v8 does. Every other reader
// gets the value cropped.
#pragma once

#include "passes/layout/menu.h"

namespace reaxis::layout {

/// Whether the options or the target ask for padding.
bool padsChannels(const Context& context);

/// Leaves every layout as it is, and skips the ops that are blocked already. Returns whether it
/// changed the graph.
bool padChannels(Graph& graph, const Context& context);

}  // namespace reaxis::layout
