// One expected-IR test: a graph in text IR whose comments say what to do with it.
//
//     // passes: convert-layout{to=NHWC}, dce
//     graph(%x: f32[n, 3, 8, 8]) { ... }
//
//     // expected:
//     // graph(%x: f32[n, 3, 8, 8]) { ... }
//
// docs/reference/text-ir.md lists the other comments.
#pragma once

#include <set>
#include <string>
#include <vector>

#include "reaxis/evaluate.h"

namespace reaxis {

struct IrCaseResult {
  /// A wrong value, an unexpected error and so on: what blessing cannot mend. Empty if none.
  std::string fault;
  /// The test's text with the output that the passes really give. Empty after a fault.
  std::string blessed;
};

IrCaseResult runIrCase(const std::string& text, const std::string& name);

/// One entry for each `sizes:` line, or an empty one if there is none.
std::vector<SymbolSizes> sizesOfCase(const std::string& text);

/// See movedOps.
std::set<std::string> opsMovedByCase(const std::string& text, const std::string& name);

}  // namespace reaxis
