// --print-ir-dir: a numbered file for each step of a pipeline.
#pragma once

#include <filesystem>
#include <string>
#include <string_view>

namespace reaxis::cli {

/// How a dump starts, in a file and on standard error.
inline constexpr std::string_view kDumpHeading = "// ----- IR ";

class DumpFolder {
 public:
  /// Makes the folder, or removes from it the dumps of an earlier run and nothing else.
  explicit DumpFolder(std::filesystem::path folder);

  void add(std::string step, std::string_view text);

 private:
  std::filesystem::path folder_;
  int count_ = 0;
};

}  // namespace reaxis::cli
