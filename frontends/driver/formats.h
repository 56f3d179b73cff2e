// What Reaxis knows of each file format, in one table.
#pragma once

#include <filesystem>
#include <functional>
#include <memory>
#include <string>
#include <vector>

#include "frontends/common/op_rules.h"
#include "reaxis/io.h"

namespace reaxis {

struct Format {
  /// In lower case, with the dot.
  std::string extension;
  /// The value of `--target` that picks this entry; empty for the standard form.
  std::string dialect;
  /// The default of `--to`.
  std::string ownLayout;
  /// Null for a format that is only written.
  std::function<Graph(const std::filesystem::path&, const LoadOptions&, OpRules&)> read;
  std::function<void(const Graph&, const std::filesystem::path&, const SaveOptions&)> write;
  /// Optional. What the format can run, and at what price.
  std::function<std::shared_ptr<const Target>(const Graph&)> target;
  /// They run before convert-layout, and replace what the format cannot express.
  std::vector<Pass> lowering;
  /// The values that `--weights` may have.
  Strings weightTypes;
  /// What the summary of a conversion tells the user about such files.
  Strings notes;

  std::string name() const { return extension.substr(1); }
  /// A picture has no layout of its own, and shows a graph of any dialect.
  bool isPicture() const { return ownLayout.empty(); }
};

const Format& inputFormat(const std::filesystem::path& path);
/// Throws UsageError for an unknown extension or target.
const Format& outputFormat(const std::filesystem::path& path, const SaveOptions& options);
/// The same by a name such as "tflite".
const Format& formatNamed(const std::string& name, const SaveOptions& options);
/// What to convert for: the output's format, or the input's if the output is a picture.
const Format& conversionFormat(const std::filesystem::path& input,
                               const std::filesystem::path& output, const SaveOptions& options);

bool isStandardStream(const std::filesystem::path& path);
std::string lowerCase(std::string text);

}  // namespace reaxis
