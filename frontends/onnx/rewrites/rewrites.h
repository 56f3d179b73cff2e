// Replacements of one op by others, where ONNX Runtime would refuse the op or get it wrong. They
// speak only IR. Each gives nothing for a node that can stay, whatever its op.
#pragma once

#include "core/rewrite/walk.h"

namespace reaxis::onnx {

/// Automatic padding becomes explicit where `auto_pad` cannot stand for it: with dilations, and
/// where the windows may end before the input does.
Replacement padExplicitly(Builder& builder, const Node& node);

/// A resize gets transposes that put its axes where runtimes interpolate. One for which
/// isChannelsLastInterpolation holds stays, since it has a spelling of its own.
Replacement resizeInnermostAxes(Builder& builder, const Node& node);

/// ONNX's quantized matrix products have no flags for transposed operands or results.
Replacement transposeAroundIntegerProduct(Builder& builder, const Node& node);

/// For ops on integers and booleans that have no kernel, and need more than a wider type.
Replacement spellIntegerOp(Builder& builder, const Node& node);

}  // namespace reaxis::onnx
