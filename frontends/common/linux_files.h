// All that Reaxis uses of Linux beyond POSIX. Elsewhere these fail, and their callers take a slower
// way. Defining REAXIS_ONLY_POSIX has the same effect, so that that way can be tested.
#pragma once

#include <cstdint>
#include <filesystem>

namespace reaxis::posix {

/// The descriptor of a new file in `folder` that has never had a name, or -1.
int openNeverNamed(const std::filesystem::path& folder);

/// Gives such a file its first name. Returns false for any other file.
bool giveName(int file, const std::filesystem::path& name);

/// Lets the file system find the blocks for `size` bytes at once. The size of the file stays.
void setRoomAside(int file, int64_t size);

}  // namespace reaxis::posix
