// Files list their nodes in any order; the IR needs them in one in which they can run.
#pragma once

#include <span>
#include <string_view>
#include <vector>

#include "frontends/onnx/model.h"

namespace reaxis::onnx {

/// The file's own order wherever that works. Throws Error for a cycle.
std::vector<const NodeForm*> runningOrder(std::span<const NodeForm> nodes);

/// The node's inputs, and the outer values that its subgraphs read.
std::vector<std::string_view> namesReadBy(const NodeForm& node);

/// Its op type, and its name or else that of its first output.
std::string describe(const NodeForm& node);

}  // namespace reaxis::onnx
