// Reading and writing files. Every Error from here starts with the file's path.
#pragma once

#include <cstddef>
#include <cstdint>
#include <filesystem>
#include <functional>
#include <memory>
#include <span>
#include <string_view>
#include <vector>

namespace reaxis {

namespace posix {
class NamelessFile;
}

/// The bytes of a file, valid for as long as a copy of `owner` lives. See Tensor::borrow.
struct MappedFile {
  std::span<const std::byte> bytes;
  std::shared_ptr<const void> owner;

  std::string_view text() const {
    return {reinterpret_cast<const char*>(bytes.data()), bytes.size()};
  }
};

/// The bytes stay as they are even if an OutputFile replaces the file. Another program may change
/// it in place, so outside watchingSources they are a copy, unless they are over 2 GiB.
MappedFile mapFile(const std::filesystem::path& path);

/// Runs `body`. If a file that it maps shrinks or is rewritten meanwhile, no output is committed
/// from then on, and this throws Error in place of whatever `body` made of the file.
void watchingSources(const std::function<void()>& body);

/// A file that appears whole or not at all. It has no name until commit(), so even a killed process
/// leaves nothing behind. A symbolic link is followed, and a pipe or device is written into.
class OutputFile {
 public:
  /// Refuses a folder and a read-only file.
  explicit OutputFile(std::filesystem::path path);

  /// Sets room aside for a file of at least that size.
  void expect(int64_t size) const;
  void write(std::span<const std::byte> bytes);
  void write(std::string_view text) { write(std::as_bytes(std::span(text))); }
  /// Bytes written so far.
  uint64_t size() const { return size_; }

  /// Ends the writing and publishes the file, or leaves that to this thread's StagedOutputs.
  void commit();

 private:
  friend class StagedOutputs;
  void publish() const;

  std::filesystem::path path_;
  /// The name that it gets, with links followed; empty for a pipe or device.
  std::filesystem::path place_;
  std::shared_ptr<posix::NamelessFile> contents_;
  uint64_t size_ = 0;
};

/// Holds back the files that this thread commits, so that they appear together or not at all.
/// Meanwhile mapFile reads them as if they had appeared.
class StagedOutputs {
 public:
  StagedOutputs();
  StagedOutputs(const StagedOutputs&) = delete;
  StagedOutputs& operator=(const StagedOutputs&) = delete;
  ~StagedOutputs();

  /// Publishes the files in order, or hands them to the StagedOutputs around this one.
  void publish();

  /// The contents that this thread holds back for `path`, or null.
  static const posix::NamelessFile* find(const std::filesystem::path& path);

 private:
  friend class OutputFile;

  StagedOutputs* outer_;
  std::vector<OutputFile> files_;
};

/// Throws the Error that an OutputFile would, before any work is spent on its contents.
void checkWritable(const std::filesystem::path& path);

/// Where `path` leads, whether or not a file is there yet.
std::filesystem::path followLinks(const std::filesystem::path& path);

/// Writes a whole OutputFile.
void writeFile(const std::filesystem::path& path, std::string_view contents);

}  // namespace reaxis
