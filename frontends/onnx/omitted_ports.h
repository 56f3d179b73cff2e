// An ONNX node may leave out any input or output. An opaque node keeps those gaps; a call and a
// custom op have only the ports that are named.
#pragma once

#include <vector>

#include "frontends/onnx/model.h"
#include "reaxis/builder.h"

namespace reaxis::onnx {

/// For each position, whether the node has that port.
struct NamedPorts {
  std::vector<bool> operands, results;
};

NamedPorts namedPortsOf(const NodeForm& node);
NamedPorts namedPortsOf(const Node& opaque, size_t results);

/// Whether an opaque node's result has no name in ONNX.
bool isOmitted(const Node& opaque, size_t result);
void noteOmitted(Node& opaque, const std::vector<bool>& namedResults);

/// `values` at the named positions, and None at the others.
ValueIds withGaps(const ValueIds& values, const std::vector<bool>& named);

/// Adds an opaque node whose operands and `types` are those of the named ports only, and returns
/// the named results.
ValueIds insertWithGaps(Builder& builder, Node opaque, const std::vector<Type>& types,
                        const NamedPorts& named);

}  // namespace reaxis::onnx
