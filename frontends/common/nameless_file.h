// Writing a file that vanishes with the process until it is given a name.
#pragma once

#include <csignal>
#include <cstddef>
#include <filesystem>
#include <future>
#include <memory>
#include <span>

#include "frontends/common/stream.h"

namespace reaxis::posix {

class NamelessFile {
 public:
  /// It takes its space from the file system of `folder`.
  explicit NamelessFile(const std::filesystem::path& folder);

  int descriptor() const;
  void write(std::span<const std::byte> bytes);
  /// Comes before any of the following, and is when a full disk may show.
  void flush();

  /// Takes the place of `path` in one step, with the permissions of the file that was there.
  void replace(const std::filesystem::path& path) const;
  /// For a pipe or device.
  void copyInto(const std::filesystem::path& path) const;

 private:
  /// Waits for the last write, and returns the bytes for the next.
  std::span<const std::byte> takeFilled();
  void writeNow(std::span<const std::byte> bytes) const;
  void copyTo(Stream target) const;

  Stream stream_;
  /// One half is filled while another thread writes the other.
  std::unique_ptr<std::byte[]> buffers_;
  size_t half_ = 0, filled_ = 0;
  std::future<void> writing_;
};

/// While it lives, the signals that ask a program to end wait in this thread. No handler changes.
class DelayedInterrupts {
 public:
  DelayedInterrupts();
  DelayedInterrupts(const DelayedInterrupts&) = delete;
  DelayedInterrupts& operator=(const DelayedInterrupts&) = delete;
  ~DelayedInterrupts();

 private:
  sigset_t previous_{};
};

/// Throws unless this process may write to the existing file.
void checkMayWrite(const std::filesystem::path& path);

}  // namespace reaxis::posix
