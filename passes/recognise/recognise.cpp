#include "passes/recognise/recognise.h"

#include "core/support/check.h"
#include "core/support/permutation.h"
#include "passes/recognise/idioms.h"
#include "passes/simplify/simplify.h"

namespace reaxis {
namespace {

struct Idiom {
  const char* name;
  bool (*apply)(Graph&);
  /// Whether it puts reshapes around what it builds, most of which cancel.
  bool addsReshapes;
};

/// In the order in which they run: the convolutions over frames may be dilated ones.
constexpr Idiom kIdioms[] = {{"dilations", recogniseDilations, true},
                             {"upsampling", recogniseUpsampling, true},
                             {"frames", recogniseFrames, true},
                             {"guards", recogniseNanGuards, false},
                             {"activations", recogniseActivations, false},
                             {"norms", recogniseNorms, true},
                             {"products", recogniseScaledProducts, false},
                             {"shifts", recogniseShifts, false}};

}  // namespace

Strings idiomNames() {
  Strings names;
  for (const Idiom& idiom : kIdioms) names.emplace_back(idiom.name);
  return names;
}

Pass recognise(const Strings& idioms) {
  const Strings known = idiomNames();
  for (const std::string& name : idioms) {
    check(contains(known, name), "expected an idiom, one of {}; found '{}'", fmt::join(known, ", "),
          name);
  }
  return {"recognise", [idioms](Graph& graph) {
            bool changed = false;
            for (const Idiom& idiom : kIdioms) {
              if (!contains(idioms, std::string(idiom.name)) || !idiom.apply(graph)) continue;
              changed = true;
              if (idiom.addsReshapes) simplify(graph);
            }
            return changed;
          }};
}

}  // namespace reaxis
