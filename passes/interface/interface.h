// Passes that change what a model takes and gives. Unlike all others, they change what the graph
// computes. Each throws Error for a request that does not fit the graph.
#pragma once

#include <map>
#include <memory>
#include <optional>
#include <string>

#include "reaxis/pass.h"

namespace reaxis {

/// Sentences for the user, to which a pass adds. It may be null.
using SharedNotes = std::shared_ptr<Strings>;

/// cut makes the values `starts` the only inputs and the values `stops` the only outputs, and drops
/// the rest. An empty list leaves that end of the graph as it is.
Pass cut(Strings starts, Strings stops);

/// resize-inputs changes static extents of inputs, and the reshapes and resizes that have them
/// written in. It leaves dynamic extents to infer-shapes.
///
///     graph(%x: f32[1, 8, 4, 4]) {                     graph(%x: f32[2, 8, 6, 4]) {
///       %y = reshape(%x) {shape = [1, 8, 16]}    =>      %y = reshape(%x) {shape = [2, 8, 24]}
Pass resizeInputs(std::map<std::string, Ints> shapes, SharedNotes notes = nullptr);

/// rename gives inputs and outputs new names, by their old ones and all at once.
Pass renamePorts(std::map<std::string, std::string> names);

/// The model is to see `(reversed(cast(x)) - mean) / deviation`.
struct InputSteps {
  std::optional<DType> type;
  bool reversesChannels = false;
  /// Empty, one number, or one for each channel in the model's order.
  Floats mean, deviation;
};

/// preprocess adds those steps to inputs, by name. fold-preprocessing then removes most of them.
Pass preprocess(std::map<std::string, InputSteps> steps, SharedNotes notes = nullptr);

/// retype-outputs gives outputs other element types, by name.
Pass retypeOutputs(std::map<std::string, DType> types, SharedNotes notes = nullptr);

inline void addNote(const SharedNotes& notes, std::string note) {
  if (notes) notes->push_back(std::move(note));
}

}  // namespace reaxis
