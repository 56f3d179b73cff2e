#include "core/support/parallel.h"

#include <algorithm>
#include <atomic>
#include <future>
#include <vector>

namespace reaxis {

void parallelFor(int64_t count, double work, const std::function<void(int64_t)>& task) {
  constexpr double kWorkPerThread = 40'000;
  static const double kCores = std::thread::hardware_concurrency();
  const auto threads =
      static_cast<int>(std::min({kCores, static_cast<double>(count), work / kWorkPerThread}));

  std::atomic<int64_t> next = 0;
  const auto drain = [&] {
    for (int64_t number = next++; number < count; number = next++) task(number);
  };
  std::vector<std::future<void>> helpers;
  for (int i = 1; i < threads; ++i) helpers.push_back(std::async(drain));
  drain();
  for (std::future<void>& helper : helpers) helper.get();
}

}  // namespace reaxis
