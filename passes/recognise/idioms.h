// The idioms of recognise. Each returns whether it changed the graph.
#pragma once

#include "reaxis/rewrite.h"

namespace reaxis {

bool recogniseActivations(Graph& graph);
bool recogniseDilations(Graph& graph);
bool recogniseNanGuards(Graph& graph);
bool recogniseFrames(Graph& graph);
bool recogniseNorms(Graph& graph);
bool recogniseRoundedGelus(Graph& graph);
bool recogniseScaledProducts(Graph& graph);
bool recogniseShifts(Graph& graph);
bool recogniseUpsampling(Graph& graph);

}  // namespace reaxis
