#include "frontends/files.h"

#include <fcntl.h>
#include <sys/mman.h>
#include <sys/stat.h>
#include <unistd.h>

#include <cerrno>
#include <random>
#include <system_error>
#include <utility>

#include "core/check.h"

namespace reaxis {
namespace {

namespace fs = std::filesystem;

std::string lastError() { return std::generic_category().message(errno); }

[[noreturn]] void failToRead(const fs::path& path, const std::string& cause) {
  fail("{}: cannot read: {}", path.string(), cause);
}

[[noreturn]] void failToWrite(const fs::path& path) {
  fail("{}: cannot write: {}", path.string(), lastError());
}

fs::path temporaryBeside(const fs::path& path) {
  return path.parent_path() / fmt::format(".reaxis-{:08x}.tmp", std::random_device()());
}

/// A private file stays private when it is replaced.
void inheritPermissions(const fs::path& file, const fs::path& replaced) {
  struct stat previous {};
  if (::stat(replaced.c_str(), &previous) == 0) ::chmod(file.c_str(), previous.st_mode & 0777);
}

constexpr const char* kOpenFiles = "/proc/self/fd";

fs::path linkTo(std::FILE* stream) { return fs::path(kOpenFiles) / std::to_string(fileno(stream)); }

/// A new file that vanishes with the process unless it is linked; null where there is no such
/// thing.
std::FILE* openNameless([[maybe_unused]] const fs::path& folder) {
#ifdef O_TMPFILE
  if (::access(kOpenFiles, F_OK) != 0) return nullptr;
  const int file = ::open(folder.c_str(), O_TMPFILE | O_WRONLY | O_CLOEXEC, 0666);
  if (file >= 0) return ::fdopen(file, "wb");
#endif
  return nullptr;
}

struct Closer {
  void operator()(std::FILE* stream) const { std::fclose(stream); }
};

}  // namespace

MappedFile mapFile(const fs::path& path) {
  // Asked before opening, because opening a pipe would wait for its writer.
  struct stat status {};
  if (::stat(path.c_str(), &status) != 0) failToRead(path, lastError());
  if (S_ISDIR(status.st_mode)) failToRead(path, "expected a file, found a folder");
  if (!S_ISREG(status.st_mode)) failToRead(path, "expected a file, found a pipe or device");

  const std::unique_ptr<std::FILE, Closer> stream(std::fopen(path.c_str(), "rbe"));
  if (!stream || ::fstat(fileno(stream.get()), &status) != 0) failToRead(path, lastError());
  const auto size = static_cast<size_t>(status.st_size);
  if (size == 0) return {};

  void* start = ::mmap(nullptr, size, PROT_READ, MAP_PRIVATE, fileno(stream.get()), 0);
  if (start == MAP_FAILED) failToRead(path, lastError());
  return {{static_cast<const std::byte*>(start), size},
          std::shared_ptr<void>(start, [size](void* mapping) { ::munmap(mapping, size); })};
}

OutputFile::OutputFile(fs::path path)
    : path_(std::move(path)),
      temporary_(temporaryBeside(path_)),
      stream_(openNameless(temporary_.parent_path() / ".")),
      isNameless_(stream_ != nullptr) {
  if (!isNameless_) stream_ = std::fopen(temporary_.c_str(), "wbxe");
  if (!stream_) failToWrite(path_);
  inheritPermissions(isNameless_ ? linkTo(stream_) : temporary_, path_);
}

OutputFile::~OutputFile() {
  if (stream_) std::fclose(stream_);
  if (!temporary_.empty()) std::remove(temporary_.c_str());
}

void OutputFile::write(std::span<const std::byte> bytes) {
  ensure(stream_ != nullptr, "a closed file is not written to");
  if (bytes.empty()) return;
  if (std::fwrite(bytes.data(), 1, bytes.size(), stream_) != bytes.size()) failToWrite(path_);
  size_ += bytes.size();
}

void OutputFile::close() {
  if (!stream_) return;
  if (std::fflush(stream_) != 0) failToWrite(path_);
  if (!isNameless_ && std::fclose(std::exchange(stream_, nullptr)) != 0) failToWrite(path_);
}

void OutputFile::commit() {
  close();
  if (isNameless_ && ::linkat(AT_FDCWD, linkTo(stream_).c_str(), AT_FDCWD, temporary_.c_str(),
                              AT_SYMLINK_FOLLOW) != 0) {
    failToWrite(path_);
  }
  if (std::rename(temporary_.c_str(), path_.c_str()) != 0) failToWrite(path_);
  temporary_.clear();
}

StagedOutput::StagedOutput(fs::path output)
    : output_(std::move(output)), folder_(temporaryBeside(output_)) {
  if (::mkdir(folder_.c_str(), 0700) != 0) failToWrite(output_);
  const std::string prefix = output_.filename().string() + '.';
  for (const fs::directory_entry& entry : fs::directory_iterator(folder_ / "..")) {
    const fs::path name = entry.path().filename();
    if (name.string().starts_with(prefix)) fs::create_symlink(".." / name, folder_ / name);
  }
}

StagedOutput::~StagedOutput() {
  std::error_code ignored;
  fs::remove_all(folder_, ignored);
}

std::string StagedOutput::withFinalPaths(std::string message) const {
  const std::string hidden = folder_.filename().string() + '/';
  for (size_t at = 0; (at = message.find(hidden)) != std::string::npos;)
    message.erase(at, hidden.size());
  return message;
}

void StagedOutput::publish() const {
  const auto moveOut = [&](const fs::path& file) {
    const fs::path target = output_.parent_path() / file.filename();
    inheritPermissions(file, target);
    if (std::rename(file.c_str(), target.c_str()) != 0) failToWrite(target);
  };
  for (const fs::directory_entry& entry : fs::directory_iterator(folder_)) {
    if (entry.path() != path() && !entry.is_symlink()) moveOut(entry.path());
  }
  moveOut(path());
}

void writeFile(const fs::path& path, std::string_view contents) {
  OutputFile file(path);
  file.write(contents);
  file.commit();
}

}  // namespace reaxis
