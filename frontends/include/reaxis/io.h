// Models in files and in memory. A file's extension, in either case, gives its format; the path "-"
// is text IR on standard input or output. Each option is the command-line flag of the same name.
#pragma once

#include <filesystem>
#include <functional>
#include <map>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "reaxis/convert_layout.h"
#include "reaxis/decisions.h"
#include "reaxis/target_fit.h"

namespace reaxis {

struct LoadOptions {
  /// Inputs that have a default value become constants.
  bool freezeInitializers = false;
  /// External data may be a link that leads out of the model's folder.
  bool allowExternalLinks = false;
  /// The only signature of a TFLite model to read; empty for all.
  std::string signature;
  /// Files of axis rules for custom ops. They hold for this model only.
  std::vector<std::filesystem::path> opRules;
  /// The model is to be saved in the format that it has, so operators that the IR could only spell
  /// out stay opaque. It has no flag: convert() sets it.
  bool forSameFormat = false;
  /// The pass resize-inputs is going to give inputs these shapes, so the static extents that differ
  /// are read as symbols. It has no flag of its own: convert() sets it.
  std::map<std::string, Ints> inputShapes;
};

struct SaveOptions {
  /// The back end: a built-in profile such as "litert-gpu", or the path of a profile. Empty for the
  /// format's usual one.
  std::string target;
  /// "float16" halves the float weights of a TFLite model; empty keeps them as they are.
  std::string weights;
  /// Write nothing, and throw Error, if an operator would fall back to the CPU.
  bool strict = false;
};

Graph load(const std::filesystem::path& path, const LoadOptions& options = {});
/// If it throws, a previous file at `path` is still whole.
void save(const Graph& graph, const std::filesystem::path& path, const SaveOptions& options = {});

/// Reads the contents of a file of any format, and keeps no reference to them. A model with
/// external data needs load().
Graph loadBytes(std::string_view model, const LoadOptions& options = {});
/// The contents of a file in `format`: "onnx", "tflite" or "rx". They hold all weights.
std::string saveBytes(const Graph& graph, const std::string& format,
                      const SaveOptions& options = {});

/// What a back end takes of a file as it stands. `target` is as in SaveOptions.
TargetFit checkTarget(const std::filesystem::path& model, const std::string& target,
                      const LoadOptions& options = {});

/// What the model is to take and to give. An option may call a port by its old or its new name.
struct InterfaceOptions {
  /// The values that become the only inputs, and the only outputs.
  Strings startAt, stopAt;
  /// New names of inputs and outputs, by their old ones.
  std::map<std::string, std::string> renames;
  /// An empty name stands for every port of real numbers.
  std::map<std::string, DType> inputTypes, outputTypes;
  /// The model sees `(reversed(cast(x)) - mean) / deviation`. A list has one number, or one for
  /// each channel in the model's order. An empty name stands for the only input.
  Strings reversedChannels;
  std::map<std::string, Floats> means, deviations;
};

struct ConvertOptions {
  /// An empty `to` and a null `target` stand for those of the output's format.
  LayoutOptions layout{.to = ""};
  /// Symbols to fix, and input shapes to fix or change, in the layout of the source.
  SymbolSizes dims;
  std::map<std::string, Ints> inputShapes;
  /// Read the result back, and write it only if it computes what the source does on seeded inputs.
  bool verify = false;
  LoadOptions load;
  SaveOptions save;
  std::vector<PassObserver> observers;
  /// Hears what is being done, such as "writing model.onnx".
  std::function<void(const std::string&)> progress;
  /// Data for `verify`, in the layout of the source. An empty name stands for the only input.
  NamedTensors inputs;
  /// Passes of your own. These see the cleaned-up graph in the source's layouts, before any op is
  /// replaced for the target.
  std::vector<Pass> beforeLayout;
  /// These see the final layouts. What they add is still legalized, checked and verified.
  std::vector<Pass> afterLayout;
  /// Fill in ConvertSummary::decisions, which takes a copy of the graph. explain() always does.
  bool decisions = false;
  InterfaceOptions interface;
};

struct ConvertSummary {
  /// The layout that was converted to.
  std::string layout;
  Movement before, after;
  LayoutReport report;
  /// Of any output, if the result was verified.
  std::optional<double> largestError;
  /// What the back end takes of the file, if one was written for a target with a profile.
  std::optional<TargetFit> fit;
  Decisions decisions;
};

/// Loads a model, cleans it up, converts its layout and saves it.
ConvertSummary convert(const std::filesystem::path& input, const std::filesystem::path& output,
                       const ConvertOptions& options = {});

struct ConvertedBytes {
  std::string bytes;
  ConvertSummary summary;
};

/// convert() from and to memory, with `model` and `format` as for loadBytes() and saveBytes().
ConvertedBytes convertBytes(std::string_view model, const std::string& format,
                            const ConvertOptions& options = {});

/// The passes of convert(), for the format of `options.save.target`, or else for text IR, which can
/// hold everything. If it throws, `graph` is as it was.
ConvertSummary convertGraph(Graph& graph, const ConvertOptions& options = {});

}  // namespace reaxis
