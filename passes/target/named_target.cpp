#include "passes/target/named_target.h"

#include <vector>

#include "core/support/check.h"

namespace reaxis {
namespace {

std::vector<NamedTarget>& namedTargets() {
  static std::vector<NamedTarget> targets;
  return targets;
}

}  // namespace

void registerTarget(NamedTarget target) { namedTargets().push_back(std::move(target)); }

NamedTarget targetNamed(const std::string& name) {
  Strings names;
  for (const NamedTarget& target : namedTargets()) {
    if (target.name == name) return target;
    names.push_back(target.name);
  }
  fail("expected a target, one of {}; found '{}'", fmt::join(names, ", "), name);
}

}  // namespace reaxis
