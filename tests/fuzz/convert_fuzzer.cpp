// The libFuzzer target: reads a model in the format that `--format=NAME` gives, runs it, converts
// it, writes it, reads it back and compares the values. Error is a fair answer to the model; any
// other way of failing is a finding. It leaves its files in the working folder. fuzz.py starts it.
#include <spdlog/spdlog.h>

#include <algorithm>
#include <array>
#include <map>
#include <optional>

#include "core/ir/op_hooks.h"
#include "core/support/check.h"
#include "frontends/common/files.h"
#include "frontends/driver/convert.h"
#include "tests/fuzz/mutate.h"
#include "tests/support/small_run.h"

namespace reaxis::fuzz {
namespace {

struct Route {
  const char* output;
  const char* layout;
  const char* target = "";
};

constexpr std::array<Route, 7> kRoutes = {{
    {"output.onnx", "NHWC"},
    {"output.tflite", "NHWC"},
    {"output.rx", "NHWC"},
    {"output.onnx", "NCHW"},
    {"output.tflite", "NHWC"},
    {"output.rx", "NCHW2c"},
    {"output.onnx", "NHWC", "onnxruntime"},
}};

const std::map<std::string, decltype(&mutateText)> kMutators = {
    {"rx", mutateText}, {"onnx", mutateProtobuf}, {"tflite", mutateFlatBuffer}};

std::string inputFormatName;

template <class Predicate>
bool anyNode(const Graph& graph, Predicate&& predicate) {
  bool found = false;
  graph.forEachNode([&](NodeId id) { found = found || predicate(graph[id]); });
  return found;
}

// A few bytes can rightly ask for a large constant. The sanitizers make each element cost so much
// that the time and memory for it would say nothing, so it is passed over.
constexpr double kLargeConstant = 1 << 17;

bool hasLargeConstant(const Graph& graph) {
  const auto isLarge = [](const Tensor* data) { return data && data->size() > kLargeConstant; };
  return std::ranges::any_of(
             graph.inputs,
             [&](const Port& port) { return port.fallback && isLarge(&*port.fallback); }) ||
         anyNode(graph, [&](const Node& node) {
           return std::ranges::any_of(node.attributes, [&](const Attributes::Entry& entry) {
             return isLarge(entry.second.getIf<Tensor>());
           });
         });
}

/// TFLite's integer kernels for these ops have a fixed output scale, so their result is rounded
/// twice.
bool mayRoundAgain(const Graph& source, const Format& format) {
  const auto has = [&](std::string_view part) {
    return anyNode(
        source, [&](const Node& node) { return node.def->name.find(part) != std::string::npos; });
  };
  return format.extension == ".tflite" && (has("quantize") || has("qlinear")) &&
         (has("sigmoid") || has("softmax") || has("tanh"));
}

template <class Body>
bool succeeds(Body&& body) {
  try {
    body();
    return true;
  } catch (const Error&) {
    return false;
  }
}

void convertOne(std::string_view contents) {
  const std::string input = "input." + inputFormatName;
  writeFile(input, contents);
  const Route& route = kRoutes[contents.size() % kRoutes.size()];
  const ConvertOptions options = {.layout = {.to = route.layout}, .save = {.target = route.target}};
  const Format format = outputFormat(route.output, options.save);

  Graph graph;
  if (!succeeds([&] { graph = loadFor(Readable::file(input), format, {}); })) return;
  if (hasLargeConstant(graph)) return;
  std::optional<SmallRun> expected = runIfSmall(graph);
  if (mayRoundAgain(graph, format)) expected.reset();
  Graph converted = graph;
  if (!succeeds([&] { convertAndSave(converted, format, Writable::file(route.output), options); }))
    return;
  // An opaque op is copied unchecked, as is a body that could only run zero times. Either may be
  // refused only now.
  const auto isUnchecked = [](const Node& node) {
    return isOpaque(*node.def) || node.is("loop") || node.is("scan");
  };
  if (anyNode(graph, isUnchecked) && !succeeds([&] { load(route.output); })) return;
  const Graph written = load(route.output);
  const std::string difference = expected ? differenceFrom(*expected, written) : "";
  check(difference.empty(), "{} computes other values: {}", route.output, difference);
}

}  // namespace
}  // namespace reaxis::fuzz

extern "C" {

int LLVMFuzzerInitialize(const int* argc, char*** argv) {
  constexpr std::string_view kFlag = "--format=";
  for (const std::string_view argument : std::span(*argv, *argc)) {
    if (argument.starts_with(kFlag)) reaxis::fuzz::inputFormatName = argument.substr(kFlag.size());
  }
  reaxis::check(reaxis::fuzz::kMutators.contains(reaxis::fuzz::inputFormatName),
                "expected --format=rx, --format=onnx or --format=tflite");
  spdlog::set_level(spdlog::level::off);
  return 0;
}

int LLVMFuzzerTestOneInput(const char* data, size_t size) {
  reaxis::fuzz::convertOne({data, size});
  return 0;
}

size_t LLVMFuzzerMutate(char* data, size_t size, size_t maxSize);

size_t LLVMFuzzerCustomMutator(char* data, size_t size, size_t maxSize, unsigned seed) {
  using namespace reaxis::fuzz;
  Random random(seed);
  if (random() % 3 == 0) return LLVMFuzzerMutate(data, size, maxSize);
  return kMutators.at(inputFormatName)({data, size}, random).copy(data, maxSize);
}
}
