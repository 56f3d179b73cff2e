#include "frontends/common/nameless_file.h"

#include <fcntl.h>
#include <fmt/format.h>
#include <sys/stat.h>
#include <unistd.h>

#include <algorithm>
#include <cstring>
#include <random>
#include <string>
#include <utility>
#include <vector>

#include "frontends/common/linux_files.h"

namespace reaxis::posix {
namespace {

namespace fs = std::filesystem;

/// Linux takes large, aligned writes in large pages, in less than half the time of small ones.
constexpr size_t kBufferBytes = 1 << 20;

fs::path temporaryIn(const fs::path& folder) {
  return folder / fmt::format(".reaxis-{:08x}.tmp", std::random_device()());
}

Stream openNameless(const fs::path& folder) {
  if (const int file = openNeverNamed(folder); file >= 0) return opened(::fdopen(file, "w+b"));
  const DelayedInterrupts delayed;
  const fs::path name = temporaryIn(folder);
  Stream stream = opened(std::fopen(name.c_str(), "w+bxe"));
  fs::remove(name);
  return stream;
}

/// A private file stays private when it is replaced.
void inheritPermissions(int file, const fs::path& replaced) {
  struct stat previous {};
  if (::stat(replaced.c_str(), &previous) == 0) ::fchmod(file, previous.st_mode & 0777);
}

}  // namespace

NamelessFile::NamelessFile(const fs::path& folder)
    : stream_(openNameless(folder)),
      buffers_(std::make_unique_for_overwrite<std::byte[]>(2 * kBufferBytes)) {}

int NamelessFile::descriptor() const { return fileno(stream_.get()); }

void NamelessFile::write(std::span<const std::byte> bytes) {
  while (!bytes.empty()) {
    if (filled_ == kBufferBytes) writing_ = std::async(&NamelessFile::writeNow, this, takeFilled());
    const size_t count = std::min(bytes.size(), kBufferBytes - filled_);
    std::memcpy(&buffers_[half_ * kBufferBytes + filled_], bytes.data(), count);
    filled_ += count;
    bytes = bytes.subspan(count);
  }
}

void NamelessFile::flush() {
  writeNow(takeFilled());
  checkCall(std::fflush(stream_.get()) == 0);
}

std::span<const std::byte> NamelessFile::takeFilled() {
  if (writing_.valid()) writing_.get();
  return {&buffers_[std::exchange(half_, 1 - half_) * kBufferBytes], std::exchange(filled_, 0)};
}

void NamelessFile::writeNow(std::span<const std::byte> bytes) const {
  checkCall(std::fwrite(bytes.data(), 1, bytes.size(), stream_.get()) == bytes.size());
}

void NamelessFile::replace(const fs::path& path) const {
  const DelayedInterrupts delayed;
  const fs::path temporary = temporaryIn(path.parent_path());
  try {
    inheritPermissions(descriptor(), path);
    if (!giveName(descriptor(), temporary)) {
      Stream copy = opened(std::fopen(temporary.c_str(), "wbxe"));
      inheritPermissions(fileno(copy.get()), path);
      copyTo(std::move(copy));
    }
    fs::rename(temporary, path);
  } catch (const std::system_error&) {
    std::remove(temporary.c_str());
    throw;
  }
}

void NamelessFile::copyInto(const fs::path& path) const {
  copyTo(opened(std::fopen(path.c_str(), "wbe")));
}

void NamelessFile::copyTo(Stream target) const {
  std::vector<std::byte> piece(size_t{1} << 20);
  std::rewind(stream_.get());
  while (const size_t size = std::fread(piece.data(), 1, piece.size(), stream_.get()))
    checkCall(std::fwrite(piece.data(), 1, size, target.get()) == size);
  checkCall(std::ferror(stream_.get()) == 0);
  checkCall(std::fclose(target.release()) == 0);
}

DelayedInterrupts::DelayedInterrupts() {
  sigset_t interrupts;
  sigemptyset(&interrupts);
  for (const int number : {SIGHUP, SIGINT, SIGQUIT, SIGTERM}) sigaddset(&interrupts, number);
  ::pthread_sigmask(SIG_BLOCK, &interrupts, &previous_);
}

DelayedInterrupts::~DelayedInterrupts() { ::pthread_sigmask(SIG_SETMASK, &previous_, nullptr); }

void checkMayWrite(const fs::path& path) {
  checkCall(::faccessat(AT_FDCWD, path.c_str(), W_OK, AT_EACCESS) == 0);
}

}  // namespace reaxis::posix
