// The inputs and outputs through which a graph hands its state from one run to the next.
#pragma once

#include <algorithm>

#include "core/support/check.h"
#include "passes/interface/port_names.h"

namespace reaxis {

/// An attribute of a graph: the name of each such input, followed by that of its output.
constexpr const char* kStatePortsAttribute = "state.ports";

/// Lines for the summary of a conversion.
inline Strings describeStatePorts(const Graph& graph) {
  const Attribute* attribute = graph.attributes.find(kStatePortsAttribute);
  const Strings* names = attribute != nullptr ? attribute->getIf<Strings>() : nullptr;
  Strings lines;
  for (size_t i = 0; names != nullptr && i + 1 < names->size(); i += 2) {
    const auto sourceName = [&](const Port& port) { return sourceNameOf(graph, port.name); };
    const auto input = std::ranges::find(graph.inputs, (*names)[i], sourceName);
    const auto output = std::ranges::find(graph.outputs, (*names)[i + 1], sourceName);
    if (input == graph.inputs.end() || output == graph.outputs.end()) continue;
    lines.push_back(fmt::format(
        "state: the input `{}` starts {}, and then takes the output `{}` of the run before",
        input->name, input->fallback ? "with its default" : "as zeros", output->name));
  }
  return lines;
}

}  // namespace reaxis
