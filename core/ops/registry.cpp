// Ops by name: the built-in ones, and those that a program adds.
#include <array>
#include <deque>
#include <map>
#include <mutex>

#include "core/ir/op_hooks.h"
#include "core/ops/families.h"
#include "core/support/check.h"
#include "core/support/permutation.h"

namespace reaxis {
namespace {

/// A program that is older than these ops may register its own under the same name.
constexpr std::array<std::string_view, 3> kLaterOps = {"fused", "rsqrt", "square"};

struct Registry {
  std::mutex mutex;
  std::deque<OpDef> defs;
  std::map<std::string, const OpDef*, std::less<>> ops, builtIn;

  Registry() {
    for (OpDef& def : builtinOps()) add(std::move(def));
    builtIn = ops;
  }

  const OpDef& add(OpDef def) {
    const OpDef*& named = ops[def.name];
    check(named == nullptr || (contains(kLaterOps, def.name) && named == builtIn.at(def.name)),
          "an op named '{}' is already registered", def.name);
    return *(named = &defs.emplace_back(std::move(def)));
  }
};

Registry& registry() {
  static Registry instance;
  return instance;
}

}  // namespace

const OpDef& registerOp(OpDef def) {
  const std::lock_guard lock(registry().mutex);
  return registry().add(std::move(def));
}

const OpDef* findOp(std::string_view name) {
  const std::lock_guard lock(registry().mutex);
  const auto found = registry().ops.find(name);
  return found == registry().ops.end() ? nullptr : found->second;
}

const OpDef& opNamed(std::string_view name) {
  const OpDef* def = findOp(name);
  check(def != nullptr, "unknown op '{}'", name);
  return *def;
}

const OpDef& builtInOp(std::string_view name) {
  const auto found = registry().builtIn.find(name);
  ensure(found != registry().builtIn.end(), "a built-in op has that name");
  return *found->second;
}

bool isBuiltIn(const OpDef& def) {
  const auto found = registry().builtIn.find(def.name);
  return found != registry().builtIn.end() && found->second == &def;
}

std::vector<const OpDef*> registeredOps() {
  const std::lock_guard lock(registry().mutex);
  std::vector<const OpDef*> defs;
  for (const auto& [name, def] : registry().ops) defs.push_back(def);
  return defs;
}

}  // namespace reaxis
