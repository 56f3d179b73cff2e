// What the importers of ONNX's and of ONNX Runtime's attention ops share.
#pragma once

#include "frontends/onnx/node_import.h"

namespace reaxis::onnx {

/// From [batch, position, feature] to [batch, position, head, feature], and back.
ValueId splitIntoHeads(NodeImport& in, ValueId x, int64_t heads);
ValueId joinHeads(NodeImport& in, ValueId x);

/// A rotary_embedding with the node's `interleaved`. Its `rotary_embedding_dim` must suit the
/// tables.
ValueId addRotation(NodeImport& in, const ValueIds& operands, int headAxis);

}  // namespace reaxis::onnx
