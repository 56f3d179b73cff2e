#include "frontends/onnx/external_data.h"

#include <spdlog/spdlog.h>

#include <algorithm>
#include <string>
#include <vector>

#include "core/support/check.h"
#include "core/support/permutation.h"
#include "frontends/common/option_error.h"

namespace reaxis::onnx {
namespace {

namespace fs = std::filesystem;

// Shape inference needs small tensors, and reads only the model's own file.
constexpr int64_t kSmallestExternalTensor = 1024;

/// The model and its data, with that data in the file `location`.
struct SplitModel {
  Encoded model, data;

  SplitModel(const Model& source, const std::string& location) {
    model = encodeModel(source, [&](const Tensor& tensor) -> std::optional<ExternalPlace> {
      const int64_t length = packedSize(tensor.dtype(), tensor.size());
      if (length < kSmallestExternalTensor) return std::nullopt;
      // Runtimes map a large tensor if it starts on a page.
      const int64_t alignment = length >= (1 << 20) ? 4096 : 64;
      data.append(std::string((alignment - data.size() % alignment) % alignment, '\0'));
      ExternalPlace place{location, data.size(), length};
      data.append(tensor);
      return place;
    });
  }
};

bool holds(const fs::path& path, const Encoded& data) {
  std::error_code error;
  if (fs::is_symlink(path, error) ||
      fs::file_size(path, error) != static_cast<uintmax_t>(data.size()))
    return false;
  const MappedFile file = mapFile(path);
  std::string_view unread = file.text();
  bool same = true;
  data.write([&](std::string_view piece) {
    same = same && unread.starts_with(piece);
    if (same) unread.remove_prefix(piece.size());
  });
  return same;
}

bool isTaken(const fs::path& path) {
  std::error_code error;
  return fs::exists(fs::symlink_status(path, error));
}

/// A runtime looks for the data beside the name that it is given, and a link gives the model two.
std::vector<fs::path> dataFolders(const fs::path& model) {
  std::vector<fs::path> folders = {model.parent_path()};
  const fs::path linked = followLinks(model).parent_path();
  std::error_code error;
  if (!fs::is_other(model, error) &&
      !fs::equivalent(linked, fs::absolute(model).parent_path(), error)) {
    folders.push_back(linked);
  }
  return folders;
}

/// The onnx package refuses a location with two dots in a row, even within a name.
std::string dataStem(const fs::path& model) {
  std::string stem = model.filename().string();
  stem.erase(
      std::unique(stem.begin(), stem.end(), [](char a, char b) { return a == '.' && b == '.'; }),
      stem.end());
  return stem;
}

void writeEncoded(const Encoded& bytes, const fs::path& path) {
  Writable::file(path).write([&](const Writable::Append& append) {
    append.expect(bytes.size());
    bytes.write(append);
  });
}

}  // namespace

ExternalReader::ExternalReader(const Readable& model, bool allowLinks) : allowLinks_(allowLinks) {
  if (model.isFile()) folder_ = model.name().has_parent_path() ? model.name().parent_path() : ".";
}

fs::path ExternalReader::confined(const std::string& location) const {
  check(!folder_.empty(),
        "external data '{}': a model in memory has no folder to find it in; give the model's path",
        location);
  const fs::path relative(location);
  check(!location.empty() && !contains(location, '\0') && !relative.has_root_path() &&
            !contains(relative, ".."),
        "expected external data inside the model's folder, found '{}'", location);
  if (StagedOutputs::find(folder_ / relative) != nullptr) return folder_ / relative;
  std::error_code error;
  fs::path file = fs::canonical(folder_ / relative, error);
  check(!error, "external data '{}': {}", location, error.message());
  check(fs::is_regular_file(file, error), "external data '{}' is not a regular file", location);
  const fs::path inside = file.lexically_relative(fs::canonical(folder_, error));
  if (!allowLinks_ && (inside.empty() || contains(inside, ".."))) {
    throw OptionError({fmt::format("external data '{}' is a link that leads out of the model's "
                                   "folder; if you trust it, pass ",
                                   location),
                       Setting::AllowExternalLinks});
  }
  return file;
}

MappedFile ExternalReader::load(const ExternalPlace& place) {
  auto found = files_.find(place.location);
  if (found == files_.end())
    found = files_.emplace(place.location, mapFile(confined(place.location))).first;
  const MappedFile& file = found->second;
  const int64_t size = std::ssize(file.bytes);
  check(place.offset <= size && place.length <= size - place.offset,
        "expected {} bytes from offset {} of '{}', found a file of {} bytes", place.length,
        place.offset, place.location, size);
  return {file.bytes.subspan(place.offset, place.length), file.owner};
}

void writeWithExternalData(const Model& model, const fs::path& path) {
  checkWritable(path);
  const std::vector<fs::path> folders = dataFolders(path);
  const std::string usual = dataStem(path) + ".data";
  std::string name = usual;
  SplitModel split(model, name);
  const auto holdsOtherData = [&](const fs::path& folder) {
    return isTaken(folder / name) && !holds(folder / name, split.data);
  };
  for (int number = 1; split.data.size() > 0 && std::ranges::any_of(folders, holdsOtherData);
       ++number) {
    name = fmt::format("{}.{}.data", dataStem(path), number);
    split = SplitModel(model, name);
  }
  check(split.model.size() <= INT32_MAX, "{}: the model is over 2 GB even without its weights",
        path.string());

  StagedOutputs staged;
  for (const fs::path& folder : folders) {
    if (split.data.size() > 0 && !isTaken(folder / name)) writeEncoded(split.data, folder / name);
  }
  writeEncoded(split.model, path);
  staged.publish();
  if (name != usual)
    spdlog::warn("the weights are in {}, because {} holds other data", name, usual);
}

}  // namespace reaxis::onnx
