// What every format can say of a model, apart from its graph.
#pragma once

#include <cstdint>
#include <map>
#include <string>
#include <string_view>
#include <utility>
#include <vector>

#include "core/support/quoting.h"

namespace reaxis {

/// What a model's authors stored for its users, such as the names of its classes.
struct ModelMetadata {
  std::string description;
  /// Names, each with any bytes.
  std::vector<std::pair<std::string, std::string>> entries;
};

/// Whether the bytes are UTF-8 without a zero.
inline bool isText(std::string_view bytes) {
  while (!bytes.empty()) {
    const size_t length = static_cast<signed char>(bytes[0]) > 0 ? 1 : printableLength(bytes);
    if (length == 0) return false;
    bytes.remove_prefix(length);
  }
  return true;
}

/// A file as it stands, in its format's own words.
struct Inventory {
  /// How many there are of each kind, in all subgraphs.
  std::map<std::string, int64_t> operators;
  int64_t weightBytes = 0;
};

}  // namespace reaxis
