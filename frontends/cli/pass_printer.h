// IR dumps and timings around passes, on standard error.
#pragma once

#include <string>
#include <utility>
#include <vector>

#include "frontends/driver/formats.h"
#include "reaxis/pass.h"

namespace reaxis::cli {

struct DumpFlags {
  Strings before, after;
  bool beforeAll = false, afterAll = false, afterChange = false, timing = false;
};

class PassPrinter {
 public:
  /// Throws UsageError if a flag names a pass that is neither registered nor one of `format`'s.
  explicit PassPrinter(DumpFlags flags, const Format& format = {});

  /// It refers to this printer.
  PassObserver observer();
  void printTimings() const;

 private:
  bool dumpsAfter(const Pass& pass, bool changed) const;

  DumpFlags flags_;
  /// The name of the format's lowering as a whole, and that of its first pass.
  std::string lowering_, firstOfLowering_;
  std::vector<std::pair<std::string, double>> timings_;
};

}  // namespace reaxis::cli
