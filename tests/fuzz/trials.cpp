#include "tests/fuzz/trials.h"

#include <spdlog/spdlog.h>

#include <algorithm>
#include <filesystem>
#include <optional>

#include "core/ir/op_hooks.h"
#include "core/shape/bounds.h"
#include "core/support/check.h"
#include "frontends/common/files.h"
#include "frontends/common/npy.h"
#include "frontends/driver/convert.h"
#include "frontends/testing/case_file.h"
#include "passes/registry/interface_passes.h"
#include "reaxis/text.h"
#include "tests/fuzz/inputs.h"
#include "tests/support/small_run.h"

namespace reaxis::fuzz {
namespace {

struct Route {
  std::string format, layout, target;
  bool padsChannels = false;
};

/// Those without a target get the usual profile of their format.
const std::vector<Route> kRoutes = {
    {"onnx", "NHWC"},
    {"onnx", "NCHW"},
    {"onnx", "NHWC", "onnx"},
    {"onnx", "auto", "onnxruntime-cpu"},
    {"onnx", "NHWC", "onnxruntime-webgpu"},
    {"onnx", "NCHW4c", "onnx-accelerator", true},
    {"tflite", "NHWC"},
    {"tflite", "NHWC", "tflite"},
    {"tflite", "NHWC", "litert-gpu"},
    {"tflite", "NHWC", "ethos-u85"},
    {"tflite", "NHWC", "ethos-u55"},
    {"rx", "NHWC"},
    {"rx", "NCHW2c"},
};

/// An input always gets the same choice, and its mutants get all.
template <class Range>
const auto& choiceFor(std::string_view input, const Range& range) {
  return range[std::hash<std::string_view>()(input) % range.size()];
}

template <class Predicate>
bool anyNode(const Graph& graph, Predicate&& predicate) {
  bool found = false;
  graph.forEachNode([&](NodeId id) { found = found || predicate(graph[id]); });
  return found;
}

// A few bytes can rightly ask for a large constant. The sanitizers make each element cost so much
// that the time and memory for it would say nothing, so it is passed over.
constexpr double kLargeConstant = 1 << 17;

/// A decomposition lists the taps of each position along a resized axis, in every trial.
bool resizesToALongAxis(const Graph& graph, const Node& node) {
  const auto isLong = [](const Dim& extent) {
    return extent.isStatic() && extent.value() > 1 << 14 && extent.value() <= kMaxListedExtent;
  };
  return node.is("resize") && std::ranges::any_of(graph[node.results[0]].type.shape, isLong);
}

bool hasLargeConstant(const Graph& graph) {
  const auto isLarge = [](const Tensor* data) { return data && data->size() > kLargeConstant; };
  return std::ranges::any_of(
             graph.inputs,
             [&](const Port& port) { return port.fallback && isLarge(&*port.fallback); }) ||
         anyNode(graph, [&](const Node& node) {
           return resizesToALongAxis(graph, node) ||
                  std::ranges::any_of(node.attributes, [&](const Attributes::Entry& entry) {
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
  } catch (const Error& error) {
    spdlog::info("refused: {}", error.what());
    return false;
  }
}

void requireSameValues(const std::optional<SmallRun>& expected, const Graph& result) {
  const std::string difference = expected ? differenceFrom(*expected, result) : "";
  check(difference.empty(), "the result computes other values: {}", difference);
}

void tryConversion(const std::string& input, const Route& route, const LoadOptions& loading = {}) {
  const std::string output = "output." + route.format;
  spdlog::info("reaxis convert {} -o {} --to {}{}{}", input, output, route.layout,
               route.target.empty() ? "" : " --target " + route.target,
               route.padsChannels ? " --pad-channels" : "");
  ConvertOptions options = {.layout = {.to = route.layout}, .save = {.target = route.target}};
  options.layout.padChannels = route.padsChannels;
  const Format format = outputFormat(output, options.save);

  Graph graph;
  if (!succeeds([&] { graph = loadFor(Readable::file(input), format, loading); })) return;
  if (hasLargeConstant(graph)) return;
  std::optional<SmallRun> expected = runIfSmall(graph);
  if (mayRoundAgain(graph, format)) expected.reset();
  Graph converted = graph;
  const auto convert = [&] {
    convertAndSave(converted, format, Writable::file(output), checkedOptions(options, format));
  };
  if (!succeeds(convert)) return;
  // An opaque op is copied unchecked, as is a body that could only run zero times. Either may be
  // refused only now.
  const auto isUnchecked = [](const Node& node) {
    return isOpaque(*node.def) || node.is("loop") || node.is("scan");
  };
  if (anyNode(graph, isUnchecked) && !succeeds([&] { load(output); })) return;
  requireSameValues(expected, load(output));
}

void tryArray(std::string_view contents) {
  std::optional<Tensor> array;
  if (!succeeds([&] { array = readNpy(Readable::memory(contents, "input.npy")); })) return;
  if (isComputable(array->dtype())) array->cast(DType::F32);
  writeNpy(*array, "output.npy");
  const Tensor again = readNpy(Readable::file("output.npy"));
  check(again.dtype() == array->dtype() && again.shape() == array->shape() &&
            std::ranges::equal(again.bytes(), array->bytes()),
        "the array reads back as another");
}

void tryRuleFile(std::string_view input) {
  const TextAndModel parts(input);
  writeFile("input.rules", parts.text);
  writeFile("input.rx", parts.model);
  std::optional<OpRules> rules;
  if (!succeeds([&] { rules = OpRules({"input.rules"}); })) return;
  // A custom node keeps its rule as text.
  for (const RuleFileEntry& entry : parseRuleFile(parts.text)) {
    if (!entry.rule) continue;
    const std::string text = toString(*entry.rule);
    check(toString(parseOpRule(text)) == text, "the rule {} reads back as another", text);
  }
  tryConversion("input.rx", choiceFor(input, kRoutes), {.opRules = {"input.rules"}});
}

/// Whether a pipeline in the text may give the ports another meaning.
bool mayChangePorts(std::string_view text) {
  Strings words = {"input-layout", "output-layout", "dim="};
  for (const PassInfo& pass : interfacePasses()) words.push_back(pass.name);
  return std::ranges::any_of(
      words, [&](const std::string& word) { return text.find(word) != std::string_view::npos; });
}

void tryTestCase(std::string_view text) {
  CaseFile parsed;
  Graph graph;
  if (!succeeds([&] { parsed = parseCase(text); })) return;
  if (!succeeds([&] { graph = parseText(text); }) || hasLargeConstant(graph)) return;
  const std::optional<SmallRun> expected = mayChangePorts(text) ? std::nullopt : runIfSmall(graph);
  if (!succeeds([&] { parsed.passes.run(graph); })) return;
  requireSameValues(expected, parseText(toText(graph)));
}

}  // namespace

void tryModel(std::string_view contents, const std::string& formatName) {
  const std::string input = "input." + formatName;
  writeFile(input, contents);
  const Route& route = choiceFor(contents, kRoutes);
  // `info` and `check --target` have their own ways through a file.
  const Format& format = inputFormat(input);
  if (format.inventory != nullptr) succeeds([&] { format.inventory(Readable::file(input), {}); });
  if (route.format == formatName) succeeds([&] { checkTarget(input, route.target); });
  tryConversion(input, route);
}

void tryProfile(std::string_view input) {
  const TextAndModel parts(input);
  writeFile("input.json", parts.text);
  writeFile("input.rx", parts.model);
  Route route = choiceFor(input, kRoutes);
  route.target = "input.json";
  std::string ownFormat;
  if (!succeeds([&] { ownFormat = formatNameOfTarget(route.target); })) return;
  if (!ownFormat.empty()) route.format = ownFormat;
  // It leaves the layouts to the profile.
  if (route.format == "tflite" || input.size() % 2 == 0) route.layout = "auto";
  const std::string output = "output." + route.format;
  std::filesystem::remove(output);
  tryConversion("input.rx", route);
  succeeds([&] { checkTarget(output, route.target); });
}

void tryOther(std::string_view input) {
  switch (otherKindOf(input)) {
    case OtherKind::Array:
      return tryArray(input);
    case OtherKind::RuleFile:
      return tryRuleFile(input);
    case OtherKind::TestCase:
      return tryTestCase(input);
  }
}

}  // namespace reaxis::fuzz
