// What a user should know of a converted graph. Each function adds a sentence, or nothing.
#pragma once

#include "passes/layout/menu.h"

namespace reaxis::layout {

void noteUnblockedOps(const Graph& graph, const Context& context, Strings& notes);
/// Counts the transposes of inputs that have a default value.
void noteMovedInitializers(const Graph& graph, Strings& notes);

}  // namespace reaxis::layout
