// The version of Reaxis. The CMake package and the Python package take theirs from here.
#pragma once

#include <string>

#define REAXIS_VERSION_MAJOR 0
#define REAXIS_VERSION_MINOR 1
#define REAXIS_VERSION_PATCH 0

/// The three as one number for `#if`, with two digits each for the last two: 1.2.3 is 10203.
#define REAXIS_VERSION \
  (REAXIS_VERSION_MAJOR * 10000 + REAXIS_VERSION_MINOR * 100 + REAXIS_VERSION_PATCH)

namespace reaxis {

/// That of the library that is linked, such as "1.2.3".
std::string libraryVersion();

}  // namespace reaxis
