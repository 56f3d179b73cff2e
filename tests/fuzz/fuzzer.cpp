// The libFuzzer target for what `--format=NAME` gives. It leaves its files in the working folder.
// fuzz.py starts it.
#include <spdlog/cfg/env.h>
#include <spdlog/spdlog.h>

#include <map>
#include <span>

#include "core/support/nearest.h"
#include "tests/fuzz/mutate.h"
#include "tests/fuzz/trials.h"

namespace reaxis::fuzz {
namespace {

struct Reader {
  void (*tryOut)(std::string_view);
  std::string (*mutate)(const std::string&, Random&);
  /// One of so many mutations is libFuzzer's own.
  unsigned blindShare = 3;
};

Reader readerNamed(const std::string& name) {
  const std::map<std::string, Reader> readers = {
      {"rx", {[](std::string_view model) { tryModel(model, "rx"); }, mutateText}},
      {"onnx", {[](std::string_view model) { tryModel(model, "onnx"); }, mutateProtobuf}},
      {"tflite", {[](std::string_view model) { tryModel(model, "tflite"); }, mutateFlatBuffer}},
      {"profile", {tryProfile, mutateProfile, 8}},
      {"other", {tryOther, mutateOther}},
  };
  std::vector<std::string> names;
  for (const auto& reader : readers) names.push_back(reader.first);
  checkKnown("format", name, names);
  return readers.at(name);
}

Reader chosen;

}  // namespace
}  // namespace reaxis::fuzz

extern "C" {

int LLVMFuzzerInitialize(const int* argc, char*** argv) {
  constexpr std::string_view kFlag = "--format=";
  std::string name;
  for (const std::string_view argument : std::span(*argv, *argc)) {
    if (argument.starts_with(kFlag)) name = argument.substr(kFlag.size());
  }
  reaxis::fuzz::chosen = reaxis::fuzz::readerNamed(name);
  spdlog::set_level(spdlog::level::off);
  spdlog::cfg::load_env_levels();
  return 0;
}

int LLVMFuzzerTestOneInput(const char* data, size_t size) {
  reaxis::fuzz::chosen.tryOut({data, size});
  return 0;
}

size_t LLVMFuzzerMutate(char* data, size_t size, size_t maxSize);

size_t LLVMFuzzerCustomMutator(char* data, size_t size, size_t maxSize, unsigned seed) {
  using namespace reaxis::fuzz;
  Random random(seed);
  if (oneIn(chosen.blindShare, random)) return LLVMFuzzerMutate(data, size, maxSize);
  return chosen.mutate({data, size}, random).copy(data, maxSize);
}
}
