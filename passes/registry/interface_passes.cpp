#include "passes/registry/interface_passes.h"

#include "core/support/check.h"
#include "passes/interface/interface.h"
#include "passes/registry/option_syntax.h"

namespace reaxis {
namespace {

/// The values of the option `key`, each of which gives a name and something for it.
template <class Parse>
auto optionsByName(const PassOptions& given, std::string_view key, Parse parse) {
  std::map<std::string, decltype(parse("").second)> parsed;
  for (const auto& [option, value] : given) {
    if (option != key) continue;
    const auto [entry, isNew] = parsed.insert(parse(value));
    check(!entry->first.empty(), "expected {}=NAME={}", key, value);
    check(isNew, "'{}' is given twice", entry->first);
  }
  return parsed;
}

Strings valuesOfOption(const PassOptions& given, std::string_view key) {
  Strings values;
  for (const auto& [option, value] : given) {
    if (option == key) values.push_back(value);
  }
  return values;
}

Pass createPreprocess(const PassOptions& given) {
  std::map<std::string, InputSteps> steps;
  for (const auto& [name, type] : optionsByName(given, "type", parsePortType))
    steps[name].type = type;
  for (const std::string& name : valuesOfOption(given, "reverse"))
    steps[name].reversesChannels = true;
  for (const auto& [name, mean] : optionsByName(given, "mean", parseNumbers))
    steps[name].mean = mean;
  for (const auto& [name, deviation] : optionsByName(given, "std", parseNumbers))
    steps[name].deviation = deviation;
  return preprocess(std::move(steps));
}

}  // namespace

std::vector<PassInfo> interfacePasses() {
  return {
      {"cut",
       "Make inner values the inputs or the outputs, and drop the rest",
       {{"start-at", "NAME of a new input"}, {"stop-at", "NAME of a new output"}},
       [](const PassOptions& given) {
         return cut(valuesOfOption(given, "start-at"), valuesOfOption(given, "stop-at"));
       }},
      {"preprocess",
       "Let the model see (reversed(cast(x)) - mean) / std",
       {{"type", "NAME=TYPE in which the caller gives an input"},
        {"reverse", "NAME of an input whose channels come in reverse order"},
        {"mean", "NAME=A,B,C to subtract"},
        {"std", "NAME=A,B,C to divide by"}},
       createPreprocess},
      {"rename",
       "Rename inputs and outputs",
       {{"port", "OLD=NEW"}},
       [](const PassOptions& given) {
         return renamePorts(optionsByName(given, "port", parseRename));
       }},
      {"resize-inputs",
       "Change static extents of inputs, such as the batch",
       {{"shape", "NAME=1x3x224x224"}},
       [](const PassOptions& given) {
         return resizeInputs(optionsByName(given, "shape", parseInputShape));
       }},
      {"retype-outputs",
       "Give outputs other element types",
       {{"type", "NAME=TYPE"}},
       [](const PassOptions& given) {
         return retypeOutputs(optionsByName(given, "type", parsePortType));
       }},
  };
}

}  // namespace reaxis
