// Changes to the layout of a graph's inputs and outputs.
#pragma once

#include <string>
#include <vector>

#include "core/layout/named_layout.h"
#include "reaxis/convert_layout.h"

namespace reaxis::layout {

struct PortChange {
  bool isInput;
  size_t position;
  NamedLayout current;
  /// One, or several for the solver to choose from.
  std::vector<NamedLayout> choices;

  ValueId value(const Graph& graph) const {
    return (isInput ? graph.body().arguments : graph.body().results)[position];
  }
};

/// For each value of the body, the axis that some spatial op takes for channels, or -1.
std::vector<int> findChannelAxes(const Graph& graph);

/// Channels first or last, for a value of rank 3 to 5 that has its channels there.
std::optional<NamedLayout> imageLayout(const Type& type, int channelAxis);

/// Throws Error for a name that matches no port, or a layout that does not fit.
std::vector<PortChange> findPortChanges(const Graph& graph, const LayoutOptions& options,
                                        Strings& notes);

/// Brings the port's declared type and fallback into the layout that its value has been given:
/// one of the choices, or else the current one.
void finishPortChange(Graph& graph, const PortChange& change, std::optional<int> choice,
                      LayoutReport& report);

}  // namespace reaxis::layout
