// Passes by name.
#include <algorithm>
#include <mutex>

#include "core/support/check.h"
#include "core/support/permutation.h"
#include "passes/registry/builtin_passes.h"
#include "reaxis/pass.h"

namespace reaxis {
namespace {

/// A program may be older than any pass that came after the first release, so it may register its
/// own under that name.
Strings laterPassNames(const std::vector<PassInfo>& builtIn) {
  const Strings first = {"convert-layout", "dce",    "fold-constants",
                         "infer-shapes",   "narrow", "simplify"};
  Strings later;
  for (const PassInfo& pass : builtIn) {
    if (!contains(first, pass.name)) later.push_back(pass.name);
  }
  return later;
}

struct Registry {
  std::mutex mutex;
  std::vector<PassInfo> passes = builtinPasses();
  Strings replaceable = laterPassNames(passes);
};

Registry& registry() {
  static Registry instance;
  return instance;
}

}  // namespace

void registerPass(PassInfo info) {
  check(!info.name.empty() && info.create != nullptr,
        "expected a name and a `create` function for the pass '{}'", info.name);
  const std::lock_guard lock(registry().mutex);
  std::vector<PassInfo>& passes = registry().passes;
  if (std::erase(registry().replaceable, info.name) > 0)
    std::erase_if(passes, [&](const PassInfo& pass) { return pass.name == info.name; });
  check(std::ranges::find(passes, info.name, &PassInfo::name) == passes.end(),
        "a pass named '{}' is already registered", info.name);
  passes.push_back(std::move(info));
}

std::vector<PassInfo> registeredPasses() {
  const std::lock_guard lock(registry().mutex);
  return registry().passes;
}

}  // namespace reaxis
