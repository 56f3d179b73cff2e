// How the types of a node's results come about; shared by the Builder and by rewrites.
#pragma once

#include <vector>

#include "reaxis/graph.h"

namespace reaxis {

/// Canonicalises `node` in place and returns it as an Op with inferred results, whose axes are
/// named after the operands'. An opaque op gets no results.
Op inferNode(const Graph& graph, Node& node);

/// Adds to `inferred` what `declared` knows beyond it; throws Error if the two contradict.
void mergeDeclared(Type& inferred, const Type& declared);

/// Whether `found` has the element type and the rank of `expected`, as far as those are known, and
/// no extent that is proved to differ.
bool fitsType(const Type& found, const Type& expected);

/// Throws Error unless an input of `type` can have the default value `fallback`.
void checkFallback(const Type& type, const Tensor& fallback);

/// The node's attributes after `change` has seen each list of Dims.
Attributes withChangedDims(const Node& node, const std::function<Dims(Dims)>& change);

template <class Visit>
void forEachSymbolicDim(const Attributes& attributes, const Visit& visit) {
  for (const auto& [name, value] : attributes) {
    const auto* dims = value.template getIf<Dims>();
    for (size_t i = 0; dims != nullptr && i < dims->size(); ++i) {
      if (!(*dims)[i].isStatic()) visit((*dims)[i]);
    }
  }
}

/// Does nothing for an empty name.
void nameAxis(Type& type, int axis, const std::string& name);

}  // namespace reaxis
