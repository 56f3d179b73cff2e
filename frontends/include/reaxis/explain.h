// Why a conversion leaves the transposes that it does. See docs/guide/explain.md.
#pragma once

#include <filesystem>
#include <string>
#include <vector>

#include "reaxis/io.h"
#include "reaxis/kept_transpose.h"

namespace reaxis {

struct ExplainOptions {
  ConvertOptions conversion;
  /// The format to convert for, such as "tflite", where there is no `output`. Empty for the
  /// model's.
  std::string format;
  /// Optional files to write: the converted model, and an HTML page.
  std::filesystem::path output, report;
};

struct Explanation {
  struct Suggestion {
    /// Arguments to add to the command line.
    std::vector<std::string> flags;
    /// Measured by converting again with them.
    Movement saved;
  };

  ConvertSummary summary;
  /// Those that `summary.after` counts, by group; the group with the most bytes is first.
  std::vector<KeptTranspose> transposes;
  /// The best is first. Their savings need not add up.
  std::vector<Suggestion> suggestions;
  /// The layouts that the solver chose among, summed over all ops, inputs and outputs.
  int64_t candidates = 0;
  /// The most that another choice among them could save; 0 proves the result optimal.
  int64_t gapBytes = 0;
};

/// Converts a model as convert() does, and finds the reason for each transpose that is left.
Explanation explain(const std::filesystem::path& model, const ExplainOptions& options = {});

}  // namespace reaxis
