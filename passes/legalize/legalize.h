// legalize replaces what a target cannot run by what it can. The target says which limits a node
// breaks, and the first decomposition that lifts one of them takes the node's place.
//
//     %y = softmax(%x) {axes = [0]}  =>  %t = transpose(%x) {perm = [1, 0]}
//                                        %s = softmax(%t) {axes = [1]}
//                                        %y = transpose(%s) {perm = [1, 0]}
//
// An op that lacks only its element type runs in a wider one. What nothing makes legal stays, for
// the check pass to report.
#pragma once

#include <string>

#include "passes/target/named_target.h"
#include "reaxis/pass.h"

namespace reaxis {

/// How far a conversion has come. Each stage also does the work of those before it.
enum class Stage : uint8_t {
  /// Formulas, which leave factors and addends that weights can still take over.
  Formulas,
  /// Replacements whose transposes and reshapes convert-layout can still dissolve.
  BeforeLayout,
  /// Replacements that depend on a layout, or whose parts must all have the same one.
  AfterLayout,
};

Pass legalize(NamedTarget target, Stage stage);
/// For a graph that has been through no earlier stage.
Pass legalize(const NamedTarget& target);
/// Before layouts are chosen, and only for the nodes that break a limit of the back end.
Pass legalizeFallbacks(NamedTarget target);

/// decompose applies one decomposition once to each node that it suits, whatever the target. Throws
/// Error if there is none of that name.
Pass decomposeWith(const std::string& name);

}  // namespace reaxis
