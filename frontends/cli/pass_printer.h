// IR dumps and timings around passes, on standard error or in a folder.
#pragma once

#include <optional>
#include <string>
#include <utility>
#include <vector>

#include "frontends/cli/dump_folder.h"
#include "frontends/driver/formats.h"
#include "reaxis/pass.h"

namespace reaxis::cli {

struct DumpFlags {
  Strings before, after;
  bool beforeAll = false, afterAll = false, afterChange = false, diff = false, timing = false;
  std::string folder;

  friend bool operator==(const DumpFlags&, const DumpFlags&) = default;
};

class PassPrinter {
 public:
  /// Throws UsageError if a flag names a pass that is neither registered nor one of `format`'s.
  explicit PassPrinter(DumpFlags flags, const Format& format = {});

  /// It refers to this printer.
  PassObserver observer();
  void printTimings() const;

 private:
  void beforePass(const Pass& pass, const Graph& graph);
  void afterPass(const Pass& pass, const Graph& graph, bool changed);
  bool dumpsAfter(const Pass& pass, bool changed) const;

  DumpFlags flags_;
  /// The name of the format's lowering as a whole, and that of its first pass.
  std::string lowering_, firstOfLowering_;
  std::vector<std::pair<std::string, double>> timings_;
  /// The dump before the next pass, if it goes to a file or into a diff.
  std::string latest_;
  std::optional<DumpFolder> folder_;
};

}  // namespace reaxis::cli
