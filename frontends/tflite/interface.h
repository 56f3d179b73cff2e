// What callers see of a model: its inputs and outputs, signatures, metadata and appended files. A
// graph that was read from TFLite remembers them in its attributes, so that they can be written
// back.
//
// An entry is a subgraph that callers run: the first, and those of the signatures. All entries lie
// side by side in one graph, and are parted again when it is written.
#pragma once

#include <functional>
#include <string>

#include "frontends/tflite/model.h"
#include "reaxis/graph.h"

namespace reaxis::tflite {

/// On a node that is kept for its effects: the position of the entry that it belongs to.
constexpr const char* kEntryAttribute = "entry";

struct Interface {
  /// The numbers of the entries in the source.
  Ints subgraphs;
  /// Distinct names for the graph's ports, entry after entry.
  Strings inputs, outputs;
  /// The source with only its entries, and of those only the input and output tensors.
  Model shell;
  bool hasFloat16Weights = false;
};

/// With the key of a signature, only that is taken.
Interface interfaceOf(const Model& model, const std::string& signature);
void remember(const Interface& interface, Graph& graph);
/// Interface::shell as it was read, if the graph came from TFLite.
std::optional<Model> rememberedShell(const Graph& graph);

/// The symbol for a dynamic extent of an input.
std::string extentSymbol(const std::string& input, int64_t axis);
bool cameWithFloat16Weights(const Graph& graph);

/// Writes one entry as the first subgraph of a model. `ports` has a tensor for each input and
/// output, with what the source said of it.
using EntryExport = std::function<Model(const Graph& entry, const Subgraph& ports)>;

/// A model with the interface that the graph remembers, or else with one signature.
Model exportEntries(const Graph& graph, const EntryExport& exportEntry);

}  // namespace reaxis::tflite
