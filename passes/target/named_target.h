// The targets that a pass can be given by name, as in `legalize{target=tflite}`.
#pragma once

#include <functional>
#include <memory>
#include <string>

#include "passes/target/operation.h"
#include "reaxis/target.h"

namespace reaxis {

namespace profile {
struct Profile;
}

struct NamedTarget {
  std::string name;
  /// The format, for messages, such as "TFLite".
  std::string title;
  /// A target may depend on the graph, as ONNX does on its opset.
  std::function<std::shared_ptr<const Target>(const Graph&)> create;
  /// The names that the profiles for this format use.
  const Vocabulary* vocabulary = &irVocabulary();
  /// The version of all of a graph's ops, if the format has one, as ONNX has its opset.
  int (*versionOf)(const Graph&) = [](const Graph& /*graph*/) { return 0; };
  /// Null for a format alone.
  std::shared_ptr<const profile::Profile> profile;
  /// With a profile, the target of the format alone. Null if there is none.
  std::function<std::shared_ptr<const Target>(const Graph&)> createWithoutProfile;
};

/// The frontends do this when the program starts.
void registerFormatTarget(NamedTarget target);
Strings formatTargetNames();
/// `name` is one of those.
const NamedTarget& formatTarget(const std::string& name);

}  // namespace reaxis
