#include <chrono>

#include "core/support/check.h"
#include "reaxis/pass.h"

namespace reaxis {

PassManager& PassManager::add(Pass pass) {
  check(pass.run != nullptr, "the pass '{}' needs a `run` function", pass.name);
  passes_.push_back(std::move(pass));
  return *this;
}

PassManager& PassManager::observe(PassObserver observer) {
  observers_.push_back(std::move(observer));
  return *this;
}

void PassManager::run(Graph& graph) const {
  verify(graph);
  for (const Pass& pass : passes_) {
    for (const PassObserver& observer : observers_) {
      if (observer.before) observer.before(pass, graph);
    }
    const auto start = std::chrono::steady_clock::now();
    const bool changed = pass.run(graph);
    const std::chrono::duration<double> elapsed = std::chrono::steady_clock::now() - start;
    // Observers come first, so that a dump shows the graph that fails to verify.
    for (const PassObserver& observer : observers_) {
      if (observer.after) observer.after(pass, graph, changed, elapsed.count());
    }
    try {
      if (changed) verify(graph);
    } catch (const Error& error) {
      throw InternalError(fmt::format("pass {} broke the graph: {}", pass.name, error.what()));
    }
  }
}

}  // namespace reaxis
