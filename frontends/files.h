// Reading and writing files. Every Error from here starts with the file's path.
#pragma once

#include <cstddef>
#include <cstdint>
#include <cstdio>
#include <filesystem>
#include <memory>
#include <span>
#include <string>
#include <string_view>

namespace reaxis {

/// The bytes of a file, valid for as long as a copy of `owner` lives. See Tensor::borrow.
struct MappedFile {
  std::span<const std::byte> bytes;
  std::shared_ptr<const void> owner;

  std::string_view text() const {
    return {reinterpret_cast<const char*>(bytes.data()), bytes.size()};
  }
};

/// The bytes stay as they are even if an OutputFile replaces the file.
MappedFile mapFile(const std::filesystem::path& path);

/// A file that appears whole or not at all: it has a temporary name in the same folder until
/// commit(), and is removed if that is never reached. Where the file system allows it, it has no
/// name at all until then, so that even a killed process leaves nothing behind.
class OutputFile {
 public:
  explicit OutputFile(std::filesystem::path path);
  OutputFile(const OutputFile&) = delete;
  OutputFile& operator=(const OutputFile&) = delete;
  ~OutputFile();

  void write(std::span<const std::byte> bytes);
  void write(std::string_view text) { write(std::as_bytes(std::span(text))); }
  /// Bytes written so far.
  uint64_t size() const { return size_; }

  /// Ends the writing, which is when a full disk may show. Files that belong together are all
  /// closed before the first is committed.
  void close();
  /// Closes the file and gives it its name.
  void commit();

 private:
  std::filesystem::path path_, temporary_;
  std::FILE* stream_ = nullptr;
  bool isNameless_;
  uint64_t size_ = 0;
};

/// A hidden folder beside an output, in which the output and the files that it refers to can be
/// written and read back before they are published. The folder is removed in any case.
///
/// It starts with links to the files named `<output>.*`, so that a writer sees which names for
/// external data are taken.
class StagedOutput {
 public:
  explicit StagedOutput(std::filesystem::path output);
  StagedOutput(const StagedOutput&) = delete;
  StagedOutput& operator=(const StagedOutput&) = delete;
  ~StagedOutput();

  /// Where to write the output.
  std::filesystem::path path() const { return folder_ / output_.filename(); }
  /// A message about staged files, as if they were published.
  std::string withFinalPaths(std::string message) const;
  /// Moves all files out of the folder, the output last.
  void publish() const;

 private:
  std::filesystem::path output_, folder_;
};

/// Writes a whole OutputFile.
void writeFile(const std::filesystem::path& path, std::string_view contents);

}  // namespace reaxis
