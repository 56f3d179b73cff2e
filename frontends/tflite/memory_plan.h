// Offline memory plans, with which a compiler for microcontrollers fixes the address of each
// tensor. A file has one as the metadata OfflineMemoryAllocation, which goes by the tensors'
// positions; a Model has it in the tensors themselves.
//
// The code that Arm's Vela compiles into a custom operator has those addresses built in. It finds
// its inputs and outputs inside a scratch tensor, which the plan lays over them.
#pragma once

#include <optional>

#include "frontends/tflite/model.h"

namespace reaxis::tflite {

/// Marks the scratch tensors. If there are any, it moves the plan from the metadata into the
/// tensors, and throws Error for one that does not fit them. No operator needs any other plan.
void findMemoryPlan(Model& model);
/// None if no tensor has an address.
std::optional<Metadata> memoryPlanOf(const Model& model);

/// Whether its tensors have addresses, which hold only for these operators in this order.
bool isPlanned(const Subgraph& subgraph);

}  // namespace reaxis::tflite
