// The registered ops, described for people.
#pragma once

#include <optional>
#include <string>

#include "reaxis/op.h"

namespace reaxis {

struct OpEntry {
  /// Such as `concat(parts...) {axis}`.
  std::string signature;
  /// A rule depends on shapes and attributes, so it is shown for these.
  std::string example;
  /// Absent if the op has a rule but no example.
  std::optional<std::string> rule;
};

OpEntry describeOp(const OpDef& def);

/// The table of built-in ops in docs/reference/ops.md.
std::string opTable();

}  // namespace reaxis
