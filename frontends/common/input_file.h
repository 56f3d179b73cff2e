// Reading and mapping a file that another program may cut short meanwhile.
#pragma once

#include <sys/stat.h>

#include <atomic>
#include <cstddef>
#include <filesystem>
#include <span>
#include <vector>

#include "frontends/common/stream.h"

namespace reaxis::posix {

class InputFile {
 public:
  explicit InputFile(std::filesystem::path path);
  /// A file that is open already, and is to be known as `path`.
  InputFile(int descriptor, std::filesystem::path path);

  size_t size() const { return static_cast<size_t>(status_.st_size); }
  std::vector<std::byte> readAll() const;

 private:
  friend class Mapping;

  std::filesystem::path path_;
  Stream stream_;
  struct stat status_ {};
};

/// A whole file in memory. It holds no descriptor, since a model may have thousands of data files.
class Mapping {
 public:
  explicit Mapping(const InputFile& file);
  Mapping(const Mapping&) = delete;
  Mapping& operator=(const Mapping&) = delete;
  ~Mapping();

  const std::filesystem::path& path() const { return path_; }
  std::span<const std::byte> bytes() const { return {start_, size()}; }

  /// From now on, while a BusErrorHandler lives, bytes that the file loses read as zeros. The
  /// caller must ask hasChanged() before it trusts what it has read.
  void guard();
  /// Whether the file was cut short or written to. One that only took its name does not count.
  bool hasChanged() const;
  /// For the handler. Returns false if `address` lies elsewhere.
  bool recoverFromFaultAt(const void* address);

 private:
  size_t size() const { return static_cast<size_t>(status_.st_size); }

  std::filesystem::path path_;
  struct stat status_;
  std::byte* start_;
  std::atomic<bool> faulted_ = false;
};

/// Handles SIGBUS for guarded mappings, and passes any other on to the handler that the process
/// had. That one is put back when the last of these goes.
class BusErrorHandler {
 public:
  BusErrorHandler();
  BusErrorHandler(const BusErrorHandler&) = delete;
  BusErrorHandler& operator=(const BusErrorHandler&) = delete;
  ~BusErrorHandler();
};

}  // namespace reaxis::posix
