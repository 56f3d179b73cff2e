// The rewrites of restructure. Each keeps its node unless the ledger accepts the replacement.
#pragma once

#include <string>

#include "passes/restructure/ledger.h"
#include "reaxis/rewrite.h"

namespace reaxis::restructuring {

Replacement productPerPart(const Match& match, Ledger& ledger);
Replacement mergeProducts(const Match& match, Ledger& ledger);
Replacement convBeforeResize(const Match& match, Ledger& ledger);
Replacement dropUnreadTaps(const Match& match, Ledger& ledger);

/// These two try a whole graph, and return whether they changed it.
bool routeChannels(Graph& graph, Ledger& ledger, bool isChannelsLast);
bool cropEarly(Graph& graph, Ledger& ledger);

}  // namespace reaxis::restructuring
