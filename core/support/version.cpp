#include "reaxis/version.h"

#include <fmt/format.h>

namespace reaxis {

std::string libraryVersion() {
  return fmt::format("{}.{}.{}", REAXIS_VERSION_MAJOR, REAXIS_VERSION_MINOR, REAXIS_VERSION_PATCH);
}

}  // namespace reaxis
