#include "frontends/driver/formats.h"

#include <algorithm>
#include <iostream>
#include <sstream>

#include "core/support/check.h"
#include "core/support/permutation.h"
#include "core/support/source_text.h"
#include "frontends/common/files.h"
#include "frontends/common/lookalike.h"
#include "frontends/common/option_error.h"
#include "frontends/driver/ports.h"
#include "frontends/onnx/custom_ops.h"
#include "frontends/onnx/definitions.h"
#include "frontends/onnx/envelope.h"
#include "frontends/onnx/onnx.h"
#include "frontends/report/dot.h"
#include "frontends/tflite/tflite.h"
#include "passes/cleanup/cleanup.h"
#include "passes/fuse/fuse.h"
#include "passes/legalize/channels_first.h"
#include "passes/legalize/empty_tensors.h"
#include "passes/legalize/legalize.h"
#include "passes/profile/profile_target.h"
#include "passes/quantize/fuse_quantized.h"
#include "reaxis/text.h"

namespace reaxis {
namespace {

namespace fs = std::filesystem;

bool startsLikeTextIr(std::string_view text) {
  const std::string_view start = withoutBlanksAndComments(withoutByteOrderMark(text));
  return start.starts_with("reaxis") || start.starts_with("graph");
}

Graph parseModelText(std::string_view text, const fs::path& name) {
  if (!startsLikeTextIr(text)) refuseLookalike(text, "text IR");
  return parseText(text, name.string());
}

Graph parseSource(const Readable& source) {
  const fs::path& name = source.name();
  if (!isStandardStream(name)) return parseModelText(source.contents().text(), name);
  std::ostringstream text;
  text << std::cin.rdbuf();
  return parseModelText(text.str(), name);
}

Graph readText(const Readable& source, const LoadOptions& options, OpRules& rules) {
  Graph graph = parseSource(source);
  // Unless rules are asked for, text IR means exactly what it says.
  if (!options.opRules.empty()) onnx::applyOpRules(graph, rules);
  return graph;
}

void writeText(const Graph& graph, const Writable& output, const SaveOptions& /*options*/,
               const Inspect& /*inspect*/) {
  if (isStandardStream(output.name())) return fmt::print("{}", toText(graph));
  output.write(toText(graph));
}

Format onnxFormat(const OnnxWriteOptions& options, Strings notes = {}) {
  return {
      .extension = ".onnx",
      .isDialect = options.forOnnxRuntime,
      .ownLayout = options.forOnnxRuntime ? "NHWC" : "NCHW",
      .read =
          [](const Readable& source, const LoadOptions& load, OpRules& rules) {
            return readOnnx(source, rules,
                            {load.allowExternalLinks, load.freezeInitializers, load.inputShapes});
          },
      .write =
          [options](Graph& graph, const Writable& output, const SaveOptions&, const Inspect&) {
            const ModelMetadata metadata = tfliteMetadataOf(graph);
            writeOnnx(std::move(graph), output, options, metadata);
          },
      .inventory =
          [](const Readable& source, const LoadOptions& load) {
            return onnxInventoryOf(source, load.allowExternalLinks);
          },
      .target = {.name = options.forOnnxRuntime ? "onnxruntime" : "onnx",
                 .title = "ONNX",
                 .create = [options](const Graph& graph) { return onnxTarget(graph, options); },
                 .versionOf = onnxOpsetOf},
      .usualProfile = options.forOnnxRuntime ? "onnxruntime-webgpu" : "onnxruntime-cpu",
      .usualPricesOtherwise = options.forOnnxRuntime ? "" : "onnx-accelerator",
      .closing = {inlineForOnnx()},
      .notes = std::move(notes),
  };
}

void saveDot(const Graph& graph, const Writable& output, const SaveOptions& /*options*/,
             const Inspect& /*inspect*/) {
  output.write(toDot(graph));
}

Graph loadTflite(const Readable& source, const LoadOptions& options, OpRules& /*rules*/) {
  return readTflite(source, {options.signature, options.forSameFormat, options.inputShapes});
}

void saveTflite(const Graph& graph, const Writable& output, const SaveOptions& options,
                const Inspect& inspect) {
  writeTflite(graph, output,
              {.float16Weights = lowerCase(options.weights) == "float16",
               .inspect = inspect,
               .metadata = onnxMetadataOf(graph)});
}

Format tfliteFormat(const NamedTarget& target) {
  return {
      .extension = ".tflite",
      .ownLayout = "NHWC",
      .read = loadTflite,
      .write = saveTflite,
      .inspect = inspectTflite,
      .inventory = [](const Readable& source,
                      const LoadOptions&) { return tfliteInventoryOf(source); },
      .target = target,
      .usualProfile = "xnnpack",
      .withTarget = tfliteFormat,
      // A signature has no defaults, and a file no functions.
      .opening = {{"freeze-defaults", freezeDefaults},
                  inlineAllGroups(),
                  onnx::expandDefinitions()},
      .lowering = {{"fix-forced-extents", settleForcedExtents},
                   channelsFirst(),
                   legalize(target, Stage::Formulas),
                   simplify(),
                   foldIntoWeights(),
                   legalize(target, Stage::BeforeLayout),
                   eliminateDeadCode()},
      .fusing = {padEmptyTensors(target), eliminateDeadCode(), fuseActivations(target),
                 fuseQuantized(target)},
      .weightTypes = {"float16"},
      .runsOnlyChannelsLast = true,
      .hasActivationOps = true,
      .lacksIntegerSums = true,
  };
}

const std::vector<Format>& formats() {
  static const std::vector<Format> kFormats = {
      onnxFormat({}),
      onnxFormat({.forOnnxRuntime = true},
                 {"channels-last ops are written for ONNX Runtime's WebGPU provider; its CPU "
                  "provider cannot load a file that has any"}),
      {.extension = ".rx", .ownLayout = "NCHW", .read = readText, .write = writeText},
      {.extension = ".dot", .write = saveDot},
      tfliteFormat(tfliteTarget()),
  };
  return kFormats;
}

bool registerTargets() {
  for (const Format& format : formats()) {
    if (format.target.create) registerFormatTarget(format.target);
  }
  return true;
}

/// The entries for the file's extension, the standard one first.
std::vector<const Format*> formatsOf(const fs::path& path, bool toRead) {
  const std::string extension =
      isStandardStream(path) ? ".rx" : lowerCase(path.extension().string());
  std::vector<const Format*> found;
  Strings known;
  for (const Format& format : formats()) {
    if (toRead && !format.read) continue;
    if (format.extension == extension) found.push_back(&format);
    if (!format.isDialect) known.push_back(format.extension);
  }
  check(!found.empty(), "{}: expected a name that ends in one of {}", path.string(),
        fmt::join(known, ", "));
  return found;
}

/// `candidates` are the entries for one extension.
Format formatForTarget(const std::vector<const Format*>& candidates, const std::string& given) {
  const Format& standard = *candidates[0];
  std::string name = given.empty() ? standard.usualProfile : given;
  if (name.empty()) return standard;
  // A dialect is made for one back end.
  for (const Format* format : candidates) {
    if (format->isDialect && format->target.name == lowerCase(name)) name = format->usualProfile;
  }
  NamedTarget target = targetNamed(name);
  const std::string formatName = target.profile ? target.profile->format : target.name;
  const Format& format = formatName.empty()
                             ? standard
                             : *std::ranges::find(formats(), formatName,
                                                  [](const Format& f) { return f.target.name; });
  check(format.extension == standard.extension, "the target {} is for {} files, not for {} files",
        target.name, format.extension, standard.extension);
  if (formatName.empty() && format.target.create)
    target = withProfile(format.target, target.profile);
  target = forOneModel(std::move(target));
  if (format.withTarget != nullptr) return format.withTarget(target);
  Format forTarget = format;
  forTarget.target = std::move(target);
  if (!given.empty()) forTarget.usualPricesOtherwise.clear();
  return forTarget;
}

Format withCheckedWeights(Format format, const std::string& weights) {
  if (weights.empty() || contains(format.weightTypes, lowerCase(weights))) return format;
  const Strings types = format.weightTypes.empty() ? Strings{"none"} : format.weightTypes;
  throw UsageError(
      {Setting::Weights, fmt::format(": unknown type '{}'; the types for {} files are: {}", weights,
                                     format.extension, fmt::join(types, ", "))});
}

}  // namespace

// A pipeline may name a target before any file has been opened. The linker is told to keep this.
extern "C" const bool kReaxisTargetsAreRegistered = registerTargets();

const Format& inputFormat(const fs::path& path) {
  try {
    return *formatsOf(path, true).front();
  } catch (const Error& error) {
    const std::string_view found = lookalike(mapFile(path).text());
    if (found.empty()) throw;
    fail("{}; the file looks like {}", error.what(), found);
  }
}

Format outputFormat(const fs::path& path, const SaveOptions& options) {
  const std::vector<const Format*> candidates =
      blameOption({Setting::Output}, [&] { return formatsOf(path, false); });
  if (candidates[0]->isPicture()) return *candidates[0];
  return withCheckedWeights(
      blameOption({Setting::Target}, [&] { return formatForTarget(candidates, options.target); }),
      options.weights);
}

Format formatNamed(const std::string& name, const SaveOptions& options) {
  Strings names;
  for (const Format& format : formats()) {
    if (format.isPicture() || format.isDialect) continue;
    names.push_back(format.name());
    if (names.back() == lowerCase(name)) return outputFormat("*" + format.extension, options);
  }
  throw UsageError({Setting::Format,
                    fmt::format(": expected one of {}, found '{}'", fmt::join(names, ", "), name)});
}

std::string formatNameOfTarget(const std::string& target) {
  if (target.empty()) return "";
  const NamedTarget named = blameOption({Setting::Target}, [&] { return targetNamed(target); });
  const std::string& wanted = named.profile ? named.profile->format : named.name;
  for (const Format& format : formats()) {
    if (!wanted.empty() && format.target.name == wanted) return format.name();
  }
  return "";
}

Format conversionFormat(const fs::path& input, const fs::path& output, const SaveOptions& options) {
  const Format format = outputFormat(output, options);
  return format.isPicture() ? formatNamed(inputFormat(input).name(), options) : format;
}

Readable modelInMemory(std::string_view bytes, const std::string& stem) {
  // Of the three, only ONNX has no mark of its own.
  const char* extension = ".onnx";
  if (startsLikeTextIr(bytes)) extension = ".rx";
  if (bytes.size() >= 8 && bytes.substr(4, 4) == "TFL3") extension = ".tflite";
  return Readable::memory(bytes, stem + extension);
}

Writable resultInMemory(std::string& bytes, const std::string& format) {
  return Writable::memory(bytes, "result" + formatNamed(format, {}).extension);
}

ModelMetadata metadataOf(const Graph& graph) {
  return onnx::hasEnvelope(graph) ? onnxMetadataOf(graph) : tfliteMetadataOf(graph);
}

bool isStandardStream(const fs::path& path) { return path == "-"; }

}  // namespace reaxis
