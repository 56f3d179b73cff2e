// Threads for the evaluator's kernels.
#pragma once

#include <cstdint>
#include <functional>

namespace reaxis {

/// Calls `task` with each number below `count`, on all cores if the `work` of all tasks together,
/// in elements or multiplications, pays for the threads. It rethrows what a task throws. Tasks are
/// cut the same way on every machine, so results do not depend on the number of cores.
void parallelFor(int64_t count, double work, const std::function<void(int64_t)>& task);

}  // namespace reaxis
