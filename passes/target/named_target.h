// The targets that a pass can be given by name, as in `legalize{target=tflite}`.
#pragma once

#include <functional>
#include <memory>
#include <string>

#include "reaxis/target.h"

namespace reaxis {

struct NamedTarget {
  std::string name;
  /// For messages, such as "TFLite".
  std::string title;
  /// A target may depend on the graph, as ONNX does on its opset.
  std::function<std::shared_ptr<const Target>(const Graph&)> create;
};

/// The frontends do this for their formats when the program starts.
void registerTarget(NamedTarget target);
/// Throws Error, listing the names, if there is no such target.
NamedTarget targetNamed(const std::string& name);

}  // namespace reaxis
