#include <algorithm>
#include <array>
#include <set>
#include <sstream>

#include "frontends/tflite/export/storage.h"
#include "frontends/tflite/operator_table.h"

namespace reaxis::tflite {
namespace {

std::array<int, 3> numbersOf(const std::string& release) {
  std::array<int, 3> numbers{};
  char dot = 0;
  std::istringstream(release) >> numbers[0] >> dot >> numbers[1] >> dot >> numbers[2];
  return numbers;
}

}  // namespace

int versionOf(const Subgraph& subgraph, const Operator& op) {
  const std::vector<Version>& versions = rowOf(op.code).versions;
  for (int version = static_cast<int>(versions.size()); version > 1; --version) {
    const auto& isNeeded = versions[version - 1].isNeeded;
    if (isNeeded && isNeeded({subgraph, op})) return version;
  }
  return 1;
}

void noteOldestRuntime(Model& model) {
  constexpr const char* kName = "min_runtime_version";
  constexpr int64_t kBytes = 16;
  std::set<std::string> releases = {""};
  for (const Subgraph& subgraph : model.subgraphs) {
    for (const Operator& op : subgraph.operators) {
      const std::vector<Version>& versions = rowOf(op.code).versions;
      if (versions.empty()) continue;
      // A version that is newer than the table needs at least the last release in it.
      const int64_t known = std::clamp<int64_t>(op.version, 1, std::ssize(versions));
      releases.insert(versions[known - 1].release);
    }
  }
  const std::string oldest = std::ranges::max(releases, {}, numbersOf);
  Ints text(oldest.begin(), oldest.end());
  text.resize(kBytes);
  std::erase_if(model.metadata, [&](const Metadata& entry) { return entry.name == kName; });
  model.metadata.push_back({kName, Tensor::of(DType::U8, {kBytes}, text)});
}

}  // namespace reaxis::tflite
