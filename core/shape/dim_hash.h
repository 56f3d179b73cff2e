#pragma once

#include <functional>
#include <string>

#include "reaxis/dim.h"

namespace reaxis {

constexpr size_t mixHash(size_t hash, size_t part) { return hash * 1000003 + part; }

inline size_t hashOf(const Dim& dim) {
  return dim.isStatic() ? dim.value() : std::hash<std::string>()(toString(dim));
}

}  // namespace reaxis
