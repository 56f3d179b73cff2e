// pad-empty-tensors keeps tensors without elements away from the kernels that fail on them. A
// detector that finds nothing gives such tensors to its second stage. An empty axis gets one spare
// entry, which is dropped afterwards.
//
//     %x = compress(%all, %keep)      %p = pad(%x) {high = [max(1 - n, 0), 0, 0, 0]}
//     %c = conv(%x, %w)           =>  %c = conv(%p, %w)
//     %y = relu(%c)                   %r = relu(%c)
//                                     %y = slice(%r) {stop = [n, end, end, end]}
//
// It heeds only extents that the data may decide, and leaves those of the inputs to the caller.
#pragma once

#include "passes/target/named_target.h"
#include "reaxis/pass.h"

namespace reaxis {

Pass padEmptyTensors(NamedTarget named);

}  // namespace reaxis
