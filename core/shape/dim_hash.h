#pragma once

#include <cstdint>
#include <functional>
#include <string_view>

#include "reaxis/dim.h"

namespace reaxis {

/// Lists that differ in one part never get the same hash.
constexpr uint64_t mixHash(uint64_t hash, uint64_t part) {
  hash = (hash ^ part) * 0x9e3779b97f4a7c15 + 1;
  return hash ^ hash >> 32;
}

inline uint64_t hashOfText(std::string_view text) { return std::hash<std::string_view>()(text); }

uint64_t hashOf(const Polynomial& polynomial);

inline uint64_t hashOf(const Dim& dim) {
  return dim.isStatic() ? dim.value() : hashOf(*dim.polynomial());
}

}  // namespace reaxis
