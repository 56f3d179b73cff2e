// A reader works static extents into the graph: it counts a slice's bounds from the start, and
// turns SAME padding and arithmetic on shapes into numbers. So it takes each extent that
// resize-inputs is going to change for a symbol, and the graph remembers the size that this had.
#pragma once

#include <algorithm>
#include <map>
#include <string>

#include "core/support/check.h"
#include "reaxis/graph.h"

namespace reaxis {

using InputShapes = std::map<std::string, Ints>;

inline std::string oldSizeAttribute(const std::string& symbol) { return "size_of." + symbol; }

/// The type under which a reader should add the input `name`.
inline Type loosened(Graph& graph, const std::string& name, Type type, const InputShapes& wanted) {
  const auto shape = wanted.find(name);
  if (shape == wanted.end() || std::ssize(shape->second) != type.rank()) return type;
  for (int axis = 0; axis < type.rank(); ++axis) {
    Dim& extent = type.shape[axis];
    if (!extent.isStatic() || extent == shape->second[axis]) continue;
    const std::string symbol = fmt::format("{}[{}]", name, axis);
    graph.attributes.set(oldSizeAttribute(symbol), extent.value());
    extent = Dim::symbol(symbol);
  }
  return type;
}

inline bool isLoosened(const Graph& graph, const Type& type) {
  return std::ranges::any_of(type.shape, [&](const Dim& extent) {
    return extent.symbolName() && graph.attributes.has(oldSizeAttribute(*extent.symbolName()));
  });
}

}  // namespace reaxis
