// An explanation as data: for scripts, and inside the page that shows it.
#pragma once

#include <string>

#include "frontends/report/model_info.h"
#include "passes/layout/explain.h"
#include "reaxis/explain.h"

namespace reaxis::report {

/// What `--json` prints. Bytes of a name that are not UTF-8 become U+FFFD.
std::string explanationJson(const Explanation& explanation);

/// What `check --target --json` prints.
std::string fitJson(const TargetFit& fit);

/// What `info --json` prints.
std::string infoJson(const ModelInfo& info);

struct PageContents {
  std::string title;
  const Graph& source;
  const Graph& result;
  const SymbolSizes& assumedSizes;
  const Explanation& explanation;
  /// One for each of the explanation's transposes.
  const std::vector<layout::Conflict>& conflicts;
};

/// What page.js draws. It has no `<`, so it cannot end the element that holds it.
std::string pageJson(const PageContents& contents);

}  // namespace reaxis::report
