// This folder holds what files need of POSIX. Its code throws std::system_error.
#pragma once

#include <cerrno>
#include <cstdio>
#include <memory>
#include <system_error>

namespace reaxis::posix {

inline void checkCall(bool succeeded) {
  if (!succeeded) throw std::system_error(errno, std::generic_category());
}

struct StreamCloser {
  void operator()(std::FILE* stream) const { std::fclose(stream); }
};

using Stream = std::unique_ptr<std::FILE, StreamCloser>;

/// Takes the result of fopen or fdopen.
inline Stream opened(std::FILE* stream) {
  checkCall(stream != nullptr);
  return Stream(stream);
}

}  // namespace reaxis::posix
