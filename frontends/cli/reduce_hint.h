// The `reaxis reduce` command that a failure suggests.
#pragma once

#include <exception>
#include <string>
#include <string_view>
#include <vector>

#include "reaxis/attribute.h"

namespace reaxis::cli {

/// Comes before the command.
inline constexpr std::string_view kReduceAdvice =
    "note: to shrink the model to the part that fails, run:";

/// A command line, by what a reduction does with each part.
struct Invocation {
  std::string program, command;
  Strings models;
  /// Flags that say how to read the model. They go to `reduce` itself.
  Strings reading;
  /// Each flag that names a file to write, and that file.
  std::vector<std::pair<std::string, std::string>> outputs;
  Strings others;
};

/// A command that shrinks the model while `error` still arises, or "" if that would not help. It is
/// for an internal error, and for a result that --verify rejects.
std::string reduceCommandFor(const Invocation& failed, const std::exception& error);

}  // namespace reaxis::cli
