#pragma once

#include <optional>
#include <string>

#include "reaxis/type.h"

namespace reaxis {

/// What keeps one side of a transpose from taking the layout of the other.
struct Demand {
  /// For scripts: "input", "output", "pinned", "opaque" and so on. See docs/guide/explain.md.
  std::string kind;
  /// Such as "Conv `stem/conv`", with the name that the source gave the node.
  std::string subject;
  /// The rest of the sentence, such as "needs NHWC".
  std::string need;
};

/// A transpose that a conversion leaves, and the two demands that conflict there.
struct KeptTranspose {
  /// The name of the data that it moves.
  std::string tensor;
  /// Of its operand.
  Type type;
  Ints perm;
  int64_t bytes = 0;
  /// On the side of its operand, and on the side of its result.
  Demand from, to;
  /// Transposes that differ only in names share this number, which counts from 0.
  int group = 0;
  /// Its price, if the target has prices.
  std::optional<double> nanoseconds;
};

}  // namespace reaxis
