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

NamelessFile::NamelessFile(const fs::path& folder) : stream_(openNameless(folder)) {}

NamelessFile::~NamelessFile() {
  for (const Buffer& buffer : buffers_) {
    if (buffer.written.valid()) buffer.written.wait();
  }
}

int NamelessFile::descriptor() const { return fileno(stream_.get()); }

void NamelessFile::write(std::span<const std::byte> bytes) {
  while (!bytes.empty()) {
    if (filled_ == kBufferBytes) handOver(std::launch::async | std::launch::deferred);
    std::unique_ptr<std::byte[]>& buffer = buffers_[handedOver_ % buffers_.size()].bytes;
    if (!buffer) buffer = std::make_unique_for_overwrite<std::byte[]>(kBufferBytes);
    const size_t count = std::min(bytes.size(), kBufferBytes - filled_);
    std::memcpy(&buffer[filled_], bytes.data(), count);
    filled_ += count;
    bytes = bytes.subspan(count);
  }
}

void NamelessFile::flush() {
  if (filled_ > 0) handOver(std::launch::deferred).get();
  checkCall(std::fflush(stream_.get()) == 0);
}

std::shared_future<void> NamelessFile::handOver(std::launch policy) {
  const auto bufferAt = [&](size_t number) -> Buffer& {
    return buffers_[number % buffers_.size()];
  };
  Buffer& buffer = bufferAt(handedOver_);
  auto task = [stream = stream_.get(), bytes = buffer.bytes.get(), size = std::exchange(filled_, 0),
               earlier = bufferAt(handedOver_ + buffers_.size() - 1).written]() mutable {
    // It lets go of the earlier write, or else each would keep all before it.
    if (earlier.valid()) std::exchange(earlier, {}).get();
    checkCall(std::fwrite(bytes, 1, size, stream) == size);
  };
  // Never moved: if no thread can start, libstdc++ makes the deferred task from it a second time.
  buffer.written = std::async(policy, task);
  if (const Buffer& next = bufferAt(++handedOver_); next.written.valid()) next.written.get();
  return buffer.written;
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
