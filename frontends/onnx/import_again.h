#pragma once

#include "core/rewrite/walk.h"
#include "frontends/onnx/model.h"

namespace reaxis::onnx {

/// The node that an opaque op stands for, without the names of its values.
NodeForm formOfOpaque(const Node& opaque);

/// A rewrite that reads an opaque ONNX node again, now that more may be known of its operands. It
/// gives the ops that the node stands for, or else the same node with better types.
NodeRewrite importingAgain(Graph& graph);

}  // namespace reaxis::onnx
