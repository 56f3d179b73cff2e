#include "passes/recognise/recognise.h"

#include "core/support/check.h"
#include "core/support/permutation.h"
#include "passes/cleanup/cleanup.h"
#include "passes/recognise/idioms.h"

namespace reaxis {
namespace {

std::vector<Rewrite> allIdioms() { return {{"activations", {"mul", "div"}, recogniseActivation}}; }

}  // namespace

Strings idiomNames() {
  Strings names;
  for (const Rewrite& idiom : allIdioms()) names.push_back(idiom.name);
  return names;
}

Pass recognise(const Strings& idioms) {
  const Strings known = idiomNames();
  for (const std::string& name : idioms) {
    check(contains(known, name), "expected an idiom, one of {}; found '{}'", fmt::join(known, ", "),
          name);
  }
  std::vector<Rewrite> rewrites = allIdioms();
  std::erase_if(rewrites, [&](const Rewrite& idiom) { return !contains(idioms, idiom.name); });
  return rewritePass("recognise", std::move(rewrites));
}

}  // namespace reaxis
