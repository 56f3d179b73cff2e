#include "frontends/cli/dump_folder.h"

#include <algorithm>
#include <fstream>
#include <functional>

#include "core/support/check.h"
#include "core/support/quoting.h"

namespace reaxis::cli {
namespace {

namespace fs = std::filesystem;

bool isEarlierDump(const fs::path& file) {
  const std::string name = file.filename().string();
  const size_t digits = name.find_first_not_of("0123456789");
  if (file.extension() != ".rx" || digits < 3 || name[digits] != '-' || !fs::is_regular_file(file))
    return false;
  std::string line;
  std::getline(std::ifstream(file), line);
  return line.starts_with(kDumpHeading);
}

}  // namespace

DumpFolder::DumpFolder(fs::path folder) : folder_(std::move(folder)) {
  std::error_code error;
  fs::create_directories(folder_, error);
  check(!error, "{}: cannot make the folder: {}", folder_.string(), error.message());
  for (const fs::directory_entry& entry : fs::directory_iterator(folder_)) {
    if (isEarlierDump(entry)) fs::remove(entry);
  }
}

void DumpFolder::add(std::string step, std::string_view text) {
  std::ranges::replace_if(step, std::not_fn(isWordCharacter), '-');
  const fs::path path = folder_ / fmt::format("{:03}-{}.rx", count_++, step);
  check(!fs::exists(path), "{}: cannot write: another file than a dump has that name",
        path.string());
  // An OutputFile would be held back with the model, and lost in the very run that fails.
  std::ofstream file(path);
  file << text << std::flush;
  check(file.good(), "{}: cannot write: {}", path.string(), std::generic_category().message(errno));
}

}  // namespace reaxis::cli
