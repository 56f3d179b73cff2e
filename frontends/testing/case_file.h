// The file of one expected-IR test: a graph in text IR whose comments say what to do with it.
//
//     // passes: convert-layout{to=NHWC}, dce
//     graph(%x: f32[n, 3, 8, 8]) { ... }
//
//     // expected:
//     // graph(%x: f32[n, 3, 8, 8]) { ... }
//
// docs/guide/regression-tests.md lists the other comments.
#pragma once

#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "core/tensor/compare.h"
#include "reaxis/convert_layout.h"
#include "reaxis/evaluate.h"
#include "reaxis/pass.h"

namespace reaxis {

/// The comment `// expected:` and the dump below it.
struct ExpectedBlock {
  /// Without the marks of comments.
  std::string dump;
  /// Its place in the file, in bytes.
  size_t start = 0, end = 0;
};

struct CaseFile {
  PassManager passes;
  /// One entry for each `sizes:` line, or an empty one if there is none.
  std::vector<SymbolSizes> sizes;
  std::vector<ChangedPort> ports;
  /// What some outputs must be, by name.
  NamedTensors values;
  Tolerance tolerance;
  bool evaluates = true;
  /// A part of the message with which the case must fail, and the line that it must blame.
  std::string error;
  size_t errorLine = 0;
  std::optional<ExpectedBlock> expected;
};

/// Reads the comments, and not the graph. An Error gives `name` and the line.
CaseFile parseCase(std::string_view text, const std::string& name = "<case>");

/// Whether the block holds `dump`, however its lines are indented.
bool holdsDump(const ExpectedBlock& block, std::string_view dump);

/// `text` with `dump` as its expected block, or with no block if `dump` is empty.
std::string withExpected(std::string_view text, const CaseFile& parsed, std::string_view dump);

}  // namespace reaxis
