#include "passes/registry/builtin_passes.h"

#include <algorithm>

#include "core/support/check.h"
#include "passes/cleanup/cleanup.h"
#include "passes/fuse/fuse.h"
#include "passes/legalize/channels_first.h"
#include "passes/legalize/empty_tensors.h"
#include "passes/legalize/legalize.h"
#include "passes/profile/profile_target.h"
#include "passes/quantize/fuse_quantized.h"
#include "passes/recognise/recognise.h"
#include "passes/registry/interface_passes.h"
#include "passes/registry/option_syntax.h"
#include "passes/restructure/restructure.h"
#include "passes/target/check.h"

namespace reaxis {
namespace {

PassInfo withoutOptions(const Pass& pass, std::string summary) {
  return {pass.name, std::move(summary), {}, [pass](const PassOptions&) { return pass; }};
}

/// Empty if it is not given.
std::string optionValue(const PassOptions& given, std::string_view name) {
  std::string found;
  for (const auto& [key, value] : given) {
    if (key == name) found = value;
  }
  return found;
}

bool parseFlag(const std::string& value) {
  check(value == "true" || value == "false", "expected true or false, found '{}'", value);
  return value == "true";
}

/// A pass that takes the options of convert-layout, whose target is made for each graph.
Pass withLayoutOptions(const PassOptions& given, Pass (*create)(LayoutOptions)) {
  LayoutOptions options;
  for (const auto& [key, value] : given) {
    if (key == "to") options.to = value;
    if (key == "layout") options.perOp.insert(parseOpLayouts(value));
    if (key == "input-layout") options.inputs.push_back(parsePortLayout(value));
    if (key == "output-layout") options.outputs.push_back(parsePortLayout(value));
    if (key == "assume") options.assumedSizes.insert(parseSymbolSize(value));
    if (key == "forms") options.forms = parseFlag(value);
    if (key == "pad-channels") options.padChannels = parseFlag(value);
  }
  const std::string name = optionValue(given, "target");
  Pass pass = create(options);
  if (name.empty()) return pass;
  pass.run = [options, create, target = targetNamed(name)](Graph& graph) {
    LayoutOptions forGraph = options;
    forGraph.target = target.create(graph);
    return create(std::move(forGraph)).run(graph);
  };
  return pass;
}

Pass createConvertLayout(const PassOptions& given) {
  return withLayoutOptions(given,
                           [](LayoutOptions options) { return convertLayout(std::move(options)); });
}

Pass createRestructure(const PassOptions& given) {
  check(!optionValue(given, "target").empty(),
        "restructure needs the option `target`, or --target");
  return withLayoutOptions(given,
                           [](LayoutOptions options) { return restructure(std::move(options)); });
}

Pass createInferShapes(const PassOptions& given) {
  SymbolSizes sizes;
  for (const auto& [key, value] : given) sizes.insert(parseSymbolSize(value));
  return inferShapes(std::move(sizes));
}

const PassOptions::value_type kTargetOption = {"target",
                                               "NAME of a format or a target, or FILE.json"};

PassInfo withTarget(Pass (*create)(NamedTarget), std::string summary) {
  return {create({}).name, std::move(summary), {kTargetOption}, [create](const PassOptions& given) {
            return create(targetNamed(optionValue(given, "target")));
          }};
}

Pass createLegalize(const PassOptions& given) {
  const Strings stages = {"formulas", "before-layout", "after-layout"};
  const NamedTarget target = targetNamed(optionValue(given, "target"));
  const std::string name = optionValue(given, "stage");
  if (name.empty()) return legalize(target);
  const auto stage = std::ranges::find(stages, name);
  check(stage != stages.end(), "expected a stage, one of {}; found '{}'", fmt::join(stages, ", "),
        name);
  return legalize(target, static_cast<Stage>(stage - stages.begin()));
}

Pass createRecognise(const PassOptions& given) {
  Strings idioms;
  for (const auto& [key, value] : given) idioms.push_back(value);
  return idioms.empty() ? recognise() : recognise(idioms);
}

}  // namespace

std::vector<PassInfo> builtinPasses() {
  std::vector<PassInfo> passes = {
      {"convert-layout",
       "Choose layouts for the whole graph at once",
       {{"to", "LAYOUT of spatial ops (default NHWC), or auto"},
        kTargetOption,
        {"layout", "OP=DATA[,KERNEL] for one kind of op"},
        {"input-layout", "[NAME=]LAYOUT or auto for inputs"},
        {"output-layout", "[NAME=]LAYOUT or auto for outputs"},
        {"assume", "NAME=SIZE of a symbol to optimize for"},
        {"forms", "false to compute every op as the source does"},
        {"pad-channels", "true to pad channels to whole blocks"}},
       createConvertLayout},
      withoutOptions(channelsFirst(), "Put each spatial op channels first, between transposes"),
      withTarget([](NamedTarget target) { return checkLimits(std::move(target), true); },
                 "Fail if a node breaks a limit of the target"),
      withoutOptions(eliminateDeadCode(), "Remove unread nodes and common subexpressions"),
      {"decompose",
       "Apply one decomposition, whatever the target",
       {{"name", "NAME of the decomposition"}},
       [](const PassOptions& given) { return decomposeWith(optionValue(given, "name")); }},
      withoutOptions(foldConstants(), "Compute what does not depend on the inputs"),
      withoutOptions(foldIntoWeights(), "Move constant factors and addends into weights"),
      withoutOptions(foldPreprocessing(),
                     "Move what is done to the channels of inputs into weights"),
      withTarget(fuseActivations, "Group activations with the ops before them"),
      withTarget(fuseQuantized, "Turn ops between dequantize and quantize into integer kernels"),
      {"infer-shapes",
       "Infer all types again",
       {{"dim", "NAME=SIZE to fix a symbol"}},
       createInferShapes},
      withoutOptions(inlineAllGroups(), "Replace calls and fused nodes by their regions"),
      {"legalize",
       "Replace what the target cannot run by what it can",
       {kTargetOption, {"stage", "formulas, before-layout or after-layout (default all)"}},
       createLegalize},
      withoutOptions(narrow(), "Compute only the part of each value that is read"),
      withTarget(padEmptyTensors, "Keep tensors without elements from kernels that fail on them"),
      {"recognise",
       "Turn what exporters spell out into single ops",
       {{"idiom", "NAME of one to look for (default all)"}},
       createRecognise},
      {"restructure",
       "Compute neighbouring ops in a way that the target runs faster",
       {kTargetOption,
        {"to", "LAYOUT that spatial ops will get (default NHWC)"},
        {"assume", "NAME=SIZE of a symbol to optimize for"}},
       createRestructure},
      withoutOptions(simplify(), "Remove ops that do nothing, and merge neighbours"),
  };
  std::ranges::move(interfacePasses(), std::back_inserter(passes));
  return passes;
}

}  // namespace reaxis
