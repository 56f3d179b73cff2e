#include "passes/target/named_target.h"

#include <map>

namespace reaxis {
namespace {

std::map<std::string, NamedTarget>& formatTargets() {
  static std::map<std::string, NamedTarget> targets;
  return targets;
}

}  // namespace

void registerFormatTarget(NamedTarget target) {
  const std::string name = target.name;
  formatTargets().emplace(name, std::move(target));
}

Strings formatTargetNames() {
  Strings names;
  for (const auto& [name, target] : formatTargets()) names.push_back(name);
  return names;
}

const NamedTarget& formatTarget(const std::string& name) { return formatTargets().at(name); }

}  // namespace reaxis
