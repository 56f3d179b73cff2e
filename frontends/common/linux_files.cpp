#include "frontends/common/linux_files.h"

#include <fcntl.h>
#include <unistd.h>

#include <string>

namespace reaxis::posix {

#if defined(__linux__) && !defined(REAXIS_ONLY_POSIX)

int openNeverNamed(const std::filesystem::path& folder) {
  return ::open(folder.c_str(), O_TMPFILE | O_RDWR | O_CLOEXEC, 0666);
}

bool giveName(int file, const std::filesystem::path& name) {
  const std::string link = "/proc/self/fd/" + std::to_string(file);
  return ::linkat(AT_FDCWD, link.c_str(), AT_FDCWD, name.c_str(), AT_SYMLINK_FOLLOW) == 0;
}

void setRoomAside(int file, int64_t size) { ::fallocate(file, FALLOC_FL_KEEP_SIZE, 0, size); }

#else

int openNeverNamed(const std::filesystem::path& /*folder*/) { return -1; }

bool giveName(int /*file*/, const std::filesystem::path& /*name*/) { return false; }

void setRoomAside(int /*file*/, int64_t /*size*/) {}

#endif

}  // namespace reaxis::posix
