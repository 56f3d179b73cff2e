// Writing a file that vanishes with the process until it is given a name.
#pragma once

#include <array>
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
  NamelessFile(const NamelessFile&) = delete;
  NamelessFile& operator=(const NamelessFile&) = delete;
  ~NamelessFile();

  int descriptor() const;
  void write(std::span<const std::byte> bytes);
  /// Comes before any of the following, and is when a full disk may show.
  void flush();

  /// Takes the place of `path` in one step, with the permissions of the file that was there.
  void replace(const std::filesystem::path& path) const;
  /// For a pipe or device.
  void copyInto(const std::filesystem::path& path) const;

 private:
  /// Has the current buffer written after those before it, and waits for the next one to be free.
  std::shared_future<void> handOver(std::launch policy);
  void copyTo(Stream target) const;

  Stream stream_;
  /// One is filled while another thread writes the others.
  struct Buffer {
    std::unique_ptr<std::byte[]> bytes;
    std::shared_future<void> written;
  };
  std::array<Buffer, 3> buffers_;
  size_t handedOver_ = 0, filled_ = 0;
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
