// What Reaxis knows of each file format, in one table.
#pragma once

#include <filesystem>
#include <functional>
#include <memory>
#include <string>
#include <vector>

#include "core/support/check.h"
#include "core/support/source_text.h"
#include "frontends/common/endpoints.h"
#include "frontends/common/model_facts.h"
#include "frontends/common/op_rules.h"
#include "passes/target/named_target.h"
#include "reaxis/io.h"

namespace reaxis {

struct Format {
  /// In lower case, with the dot.
  std::string extension;
  /// Whether it is a runtime's own form of the files with that extension.
  bool isDialect = false;
  /// The default of `--to`.
  std::string ownLayout;
  /// Null for a format that is only written.
  std::function<Graph(const Readable&, const LoadOptions&, OpRules&)> read;
  /// Takes a graph that has been through finishingPasses, and may use it up unless it refuses it.
  std::function<void(Graph&, const Writable&, const SaveOptions&, const Inspect&)> write;
  /// Shows a file's operators. Only a format with a vocabulary of its own has it, and only such a
  /// format's `write` shows them too.
  void (*inspect)(const Readable&, const Inspect&) = nullptr;
  /// Null if the format's operators are the IR's.
  Inventory (*inventory)(const Readable&, const LoadOptions&) = nullptr;
  /// What the format can hold and the back end can run. It has no name if that is everything.
  NamedTarget target;
  /// The profile of a conversion that names none.
  std::string usualProfile;
  /// Such a conversion takes its prices from this one if it is not to channels first, since the
  /// usual back end would only undo the layout.
  std::string usualPricesOtherwise;
  /// The same format for another target, if its passes ask the target.
  Format (*withTarget)(const NamedTarget&) = nullptr;
  /// The format's own passes, by their place in the pipeline: before the first clean-up, between
  /// recognise and convert-layout, before the last legalize, and between that and the check.
  std::vector<Pass> opening, lowering, closing, fusing;
  /// The values that `--weights` may have.
  Strings weightTypes;
  /// What the summary of a conversion tells the user about such files.
  Strings notes;
  /// Whether its spatial operators are channels last whatever layout is asked for.
  bool runsOnlyChannelsLast = false;
  /// Whether every version of it has operators for GELU and hard swish.
  bool hasActivationOps = false;
  /// Whether none of its products gives the i32 sums of codes.
  bool lacksIntegerSums = false;

  std::string name() const { return extension.substr(1); }
  /// A picture has no layout of its own, and shows a graph of any dialect.
  bool isPicture() const { return ownLayout.empty(); }
};

const Format& inputFormat(const std::filesystem::path& path);
/// Throws UsageError for an unknown extension or target.
Format outputFormat(const std::filesystem::path& path, const SaveOptions& options);
/// The same by a name such as "tflite".
Format formatNamed(const std::string& name, const SaveOptions& options);
/// The name of the format that `target` reads; empty if it names none.
std::string formatNameOfTarget(const std::string& target);
/// What to convert for: the output's format, or the input's if the output is a picture.
Format conversionFormat(const std::filesystem::path& input, const std::filesystem::path& output,
                        const SaveOptions& options);

/// A model whose first bytes give its format. Messages call it `stem` with that extension.
Readable modelInMemory(std::string_view bytes, const std::string& stem = "model");
/// `format` is a name such as "tflite".
Writable resultInMemory(std::string& bytes, const std::string& format);

/// That of the file which the graph came from, in whichever format.
ModelMetadata metadataOf(const Graph& graph);

/// Makes every Error from `body` start with the file's path, once.
template <class Body>
auto aboutFile(const std::filesystem::path& path, Body&& body) {
  try {
    return body();
  } catch (const Error& error) {
    if (std::string_view(error.what()).starts_with(path.string() + ':')) throw;
    rethrowAt(path.string(), error);
  }
}

bool isStandardStream(const std::filesystem::path& path);

}  // namespace reaxis
