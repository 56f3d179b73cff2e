// The choices that mutations make.
#pragma once

#include <array>
#include <cstdint>
#include <random>

namespace reaxis::fuzz {

using Random = std::minstd_rand;

inline bool oneIn(unsigned count, Random& random) { return random() % count == 0; }

template <class Range>
auto anyOf(const Range& range, Random& random) {
  return *std::next(range.begin(), random() % range.size());
}

inline int64_t anyInteger(Random& random) {
  constexpr std::array<int64_t, 10> kEdges = {
      33,        255,       65536,     INT32_MAX,        INT32_MIN,
      1LL << 32, INT64_MAX, INT64_MIN, int64_t{1} << 62, INT64_MAX - 1};
  return oneIn(4, random) ? anyOf(kEdges, random) : static_cast<int64_t>(random() % 12) - 3;
}

inline const char* anyLayout(Random& random) {
  return anyOf(std::array{"NCHW", "NHWC", "NCHW2c", "NCHW4c", "NHWC3c", "CHWN", "NWHC", "NDHWC",
                          "NCW", "NCHW2n2c", "auto"},
               random);
}

}  // namespace reaxis::fuzz
