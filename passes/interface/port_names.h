// The names by which users speak of inputs, outputs and other values.
#pragma once

#include <string>
#include <string_view>
#include <vector>

#include "reaxis/graph.h"

namespace reaxis {

/// An attribute of a graph: each name that the source has for a value beside the value's own,
/// followed by that own name.
constexpr const char* kAliasesAttribute = "names.aliases";

/// Throws Error, listing the names, if there is no such port. `kind` is "input" or "output".
size_t portNamed(const std::vector<Port>& ports, const std::string& name, std::string_view kind);
bool hasPortNamed(const std::vector<Port>& ports, const std::string& name);

/// What a port was called when the graph was read. Frontends keep their facts under that name.
std::string sourceNameOf(const Graph& graph, const std::string& port);

struct NamedValue {
  std::string name;
  ValueId value;
};

/// The values of the body that `typed` stands for: a port, a value, the results of a node, or a
/// list of such names with commas. Throws Error with the nearest names if there is none.
std::vector<NamedValue> valuesNamed(const Graph& graph, const std::string& typed);

}  // namespace reaxis
