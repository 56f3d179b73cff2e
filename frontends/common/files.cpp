#include "frontends/common/files.h"

#include <algorithm>
#include <optional>
#include <system_error>
#include <utility>

#include "core/support/check.h"
#include "frontends/common/input_file.h"
#include "frontends/common/linux_files.h"
#include "frontends/common/nameless_file.h"

namespace reaxis {
namespace {

namespace fs = std::filesystem;

using Mappings = std::vector<std::shared_ptr<const posix::Mapping>>;

/// What this thread has mapped within watchingSources; nothing outside it.
thread_local std::optional<Mappings> watchedSources;
thread_local StagedOutputs* innermostStage = nullptr;

/// Turns the system's refusal into an Error about the file.
template <class Body>
auto tryingTo(std::string_view verb, const fs::path& path, Body&& body) {
  try {
    return body();
  } catch (const std::system_error& error) {
    fail("{}: cannot {}: {}", path.string(), verb, error.code().message());
  }
}

void checkUnchanged(const Mappings& sources) {
  for (const auto& source : sources) {
    check(!source->hasChanged(), "{}: cannot read: the file changed while it was in use",
          source->path().string());
  }
}

void checkIsRegular(const fs::path& path) {
  std::error_code error;
  const fs::file_status status = fs::status(path, error);
  if (error) throw std::system_error(error);
  check(fs::is_regular_file(status), "{}: cannot read: expected a file, found {}", path.string(),
        fs::is_directory(status) ? "a folder" : "a pipe or device");
}

/// The name that an output replaces or creates; empty if it can only be written into.
fs::path placeOfOutput(const fs::path& path) {
  const fs::file_status status = fs::status(path);
  if (!fs::exists(status)) return followLinks(path);
  check(!fs::is_directory(status), "{}: cannot write: expected a file, found a folder",
        path.string());
  // The system would let root write to it, and anyone replace it.
  constexpr fs::perms kWrite =
      fs::perms::owner_write | fs::perms::group_write | fs::perms::others_write;
  check((status.permissions() & kWrite) != fs::perms::none,
        "{}: cannot write: the file is read-only", path.string());
  posix::checkMayWrite(path);
  if (!fs::is_regular_file(status)) return {};
  // /dev/stdout may lead to a file that no longer has a name.
  const fs::path place = followLinks(path);
  return fs::exists(place) ? place : fs::path();
}

}  // namespace

MappedFile mapFile(const fs::path& path) {
  return tryingTo("read", path, [&]() -> MappedFile {
    const posix::NamelessFile* staged = StagedOutputs::find(path);
    // Asked before opening, because opening a pipe would wait for its writer.
    if (staged == nullptr) checkIsRegular(path);
    const posix::InputFile file =
        staged != nullptr ? posix::InputFile(staged->descriptor(), path) : posix::InputFile(path);
    if (file.size() == 0) return {};

    constexpr size_t kLargestCopy = size_t{2} << 30;
    if (!watchedSources && file.size() <= kLargestCopy) {
      const auto copy = std::make_shared<const std::vector<std::byte>>(file.readAll());
      return {*copy, copy};
    }
    const auto mapping = std::make_shared<posix::Mapping>(file);
    if (watchedSources) {
      mapping->guard();
      watchedSources->push_back(mapping);
    }
    return {mapping->bytes(), mapping};
  });
}

void watchingSources(const std::function<void()>& body) {
  if (watchedSources) return body();
  const posix::BusErrorHandler handler;
  const auto finish = [] { checkUnchanged(*std::exchange(watchedSources, std::nullopt)); };
  watchedSources.emplace();
  try {
    body();
  } catch (...) {
    finish();
    throw;
  }
  finish();
}

OutputFile::OutputFile(fs::path path) : path_(std::move(path)) {
  tryingTo("write", path_, [&] {
    place_ = placeOfOutput(path_);
    contents_ = std::make_shared<posix::NamelessFile>(place_.empty() ? fs::temp_directory_path()
                                                                     : place_.parent_path());
  });
}

void OutputFile::expect(int64_t size) const { posix::setRoomAside(contents_->descriptor(), size); }

void OutputFile::write(std::span<const std::byte> bytes) {
  ensure(contents_ != nullptr, "a committed file is not written to");
  tryingTo("write", path_, [&] { contents_->write(bytes); });
  size_ += bytes.size();
}

void OutputFile::commit() {
  ensure(contents_ != nullptr, "a file is committed once");
  tryingTo("write", path_, [&] { contents_->flush(); });
  if (watchedSources) checkUnchanged(*watchedSources);
  if (innermostStage != nullptr) {
    innermostStage->files_.push_back(*this);
  } else {
    publish();
  }
  contents_.reset();
}

void OutputFile::publish() const {
  tryingTo("write", path_,
           [&] { place_.empty() ? contents_->copyInto(path_) : contents_->replace(place_); });
}

StagedOutputs::StagedOutputs() : outer_(std::exchange(innermostStage, this)) {}

StagedOutputs::~StagedOutputs() { innermostStage = outer_; }

void StagedOutputs::publish() {
  const std::vector<OutputFile> files = std::exchange(files_, {});
  if (outer_ != nullptr) {
    outer_->files_.insert(outer_->files_.end(), files.begin(), files.end());
    return;
  }
  // A pipe can wait for its reader for ever, and Ctrl-C has to end that.
  std::optional<posix::DelayedInterrupts> together;
  if (std::ranges::none_of(files, [](const OutputFile& file) { return file.place_.empty(); }))
    together.emplace();
  for (const OutputFile& file : files) file.publish();
}

const posix::NamelessFile* StagedOutputs::find(const fs::path& path) {
  for (const StagedOutputs* stage = innermostStage; stage != nullptr; stage = stage->outer_) {
    for (const OutputFile& file : stage->files_) {
      if (file.path_.lexically_normal() == path.lexically_normal()) return file.contents_.get();
    }
  }
  return nullptr;
}

void checkWritable(const fs::path& path) { const OutputFile discarded(path); }

fs::path followLinks(const fs::path& path) {
  // More than any system follows, so only a loop reaches it.
  constexpr int kMaxLinks = 64;
  fs::path place = fs::absolute(path);
  std::error_code error;
  for (int links = 0; links < kMaxLinks && fs::is_symlink(place, error); ++links)
    place = place.parent_path() / fs::read_symlink(place);
  const fs::path folder = fs::canonical(place.parent_path(), error);
  return error ? place : folder / place.filename();
}

void writeFile(const fs::path& path, std::string_view contents) {
  OutputFile file(path);
  file.write(contents);
  file.commit();
}

}  // namespace reaxis
