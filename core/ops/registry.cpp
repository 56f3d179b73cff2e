// Ops by name: the built-in ones, and those that a program adds.
#include <map>
#include <mutex>

#include "core/ops/families.h"
#include "core/support/check.h"

namespace reaxis {
namespace {

struct Registry {
  std::mutex mutex;
  std::map<std::string, OpDef, std::less<>> ops;

  Registry() {
    for (OpDef& def : builtinOps()) add(std::move(def));
  }

  const OpDef& add(OpDef def) {
    const std::string name = def.name;
    const auto [entry, isNew] = ops.try_emplace(name, std::move(def));
    check(isNew, "an op named '{}' is already registered", name);
    return entry->second;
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
  return found == registry().ops.end() ? nullptr : &found->second;
}

const OpDef& opNamed(std::string_view name) {
  const OpDef* def = findOp(name);
  check(def != nullptr, "unknown op '{}'", name);
  return *def;
}

std::vector<const OpDef*> registeredOps() {
  const std::lock_guard lock(registry().mutex);
  std::vector<const OpDef*> defs;
  for (const auto& [name, def] : registry().ops) defs.push_back(&def);
  return defs;
}

}  // namespace reaxis
