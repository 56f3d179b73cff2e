// The text form of a graph, as in .rx files. docs/reference/text-ir.md has the syntax.
#pragma once

#include <string>
#include <string_view>

#include "reaxis/graph.h"

namespace reaxis {

/// Everything about the graph: parseText gives it back.
std::string toText(const Graph& graph);

/// For reading and comparing: with a checksum for each large constant, and without what only a file
/// format needs. A local change to the graph is a local change to its dump.
std::string dump(const Graph& graph);

/// Returns a verified graph. An Error gives `sourceName`, the line and the column, and a caret.
Graph parseText(std::string_view text, const std::string& sourceName = "<text>");

}  // namespace reaxis
