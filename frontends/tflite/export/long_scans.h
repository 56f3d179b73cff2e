// A WHILE copies its whole state in each iteration, so the time to stack a scan's results grows
// with the square of its length. A long scan therefore runs in blocks: an inner WHILE stacks a few
// rows, and an outer one copies each such block into the result.
#pragma once

#include "frontends/tflite/export/exporter.h"

namespace reaxis::tflite {

/// Whether the op is a scan that can run in blocks, and gains from it.
bool isLongScan(const Op& op);

TensorIds writeLongScan(RegionExporter& outer, const Node& node);

/// What is copied for each step of a scan, on average.
std::vector<Type> copiedInEachStep(const Op& scan);

}  // namespace reaxis::tflite
