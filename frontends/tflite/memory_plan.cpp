#include "frontends/tflite/memory_plan.h"

#include <algorithm>
#include <cstring>

#include "core/support/check.h"
#include "core/support/permutation.h"

namespace reaxis::tflite {
namespace {

constexpr const char* kName = "OfflineMemoryAllocation";
/// A plan is a list of int32: its version, the numbers of subgraphs and of tensors, and then an
/// address for each tensor of each subgraph.
constexpr size_t kHeaderWords = 3;
constexpr int32_t kLeftToTheRuntime = -1;

bool markScratch(Subgraph& subgraph) {
  std::vector<bool> written(subgraph.tensors.size());
  for (TensorId id : subgraph.inputs) written[id] = true;
  for (const Operator& op : subgraph.operators) {
    for (TensorId id : op.outputs) written[id] = true;
  }
  bool found = false;
  for (const Operator& op : subgraph.operators) {
    for (TensorId id : op.inputs) {
      if (op.code != "CUSTOM" || id == kNoTensor || written[id]) continue;
      TensorInfo& tensor = subgraph.tensors[id];
      tensor.isScratch = !tensor.data && !contains(tensor.shape, 0);
      found = found || tensor.isScratch;
    }
  }
  return found;
}

}  // namespace

void findMemoryPlan(Model& model) {
  bool hasScratch = false;
  size_t tensors = 0;
  for (Subgraph& subgraph : model.subgraphs) {
    hasScratch = markScratch(subgraph) || hasScratch;
    tensors += subgraph.tensors.size();
  }
  const auto plan = std::ranges::find(model.metadata, kName, &Metadata::name);
  if (hasScratch && plan != model.metadata.end()) {
    std::vector<int32_t> words(kHeaderWords + tensors);
    const std::span<const std::byte> bytes = plan->data.bytes();
    check(bytes.size() == std::span(words).size_bytes(),
          "expected {} bytes of {} for {} tensors, found {}", std::span(words).size_bytes(), kName,
          tensors, bytes.size());
    std::memcpy(words.data(), bytes.data(), bytes.size());
    auto address = words.begin() + kHeaderWords;
    for (Subgraph& subgraph : model.subgraphs) {
      for (TensorInfo& tensor : subgraph.tensors) {
        if (*address != kLeftToTheRuntime) tensor.address = *address;
        ++address;
      }
    }
  }
  std::erase_if(model.metadata, [](const Metadata& entry) { return entry.name == kName; });
}

std::optional<Metadata> memoryPlanOf(const Model& model) {
  if (std::ranges::none_of(model.subgraphs, isPlanned)) return std::nullopt;
  Ints words = {0, std::ssize(model.subgraphs), 0};
  for (const Subgraph& subgraph : model.subgraphs) {
    for (const TensorInfo& tensor : subgraph.tensors)
      words.push_back(tensor.address.value_or(kLeftToTheRuntime));
    words[2] += std::ssize(subgraph.tensors);
  }
  return Metadata{kName, Tensor::of(DType::I32, {std::ssize(words)}, words)};
}

bool isPlanned(const Subgraph& subgraph) {
  return std::ranges::any_of(subgraph.tensors,
                             [](const TensorInfo& tensor) { return tensor.address.has_value(); });
}

}  // namespace reaxis::tflite
