// What `reaxis info` says of a model.
#pragma once

#include <optional>
#include <string>
#include <vector>

#include "frontends/common/model_facts.h"
#include "passes/interface/port_codes.h"

namespace reaxis::report {

struct PortInfo {
  std::string name;
  Type type;
  /// Empty unless a spatial op shows it.
  std::string layout;
  /// The codes that the port holds, or that a port of floats has inside the model.
  std::optional<Coding> coding;
  bool hasDefault = false;
};

struct ModelInfo {
  std::string format;
  std::vector<PortInfo> inputs, outputs;
  Inventory inventory;
  ModelMetadata metadata;
};

std::string infoText(const ModelInfo& info);

}  // namespace reaxis::report
