#include "frontends/driver/interface.h"

#include <algorithm>
#include <cmath>

#include "core/support/permutation.h"
#include "frontends/common/option_error.h"
#include "frontends/driver/convert.h"
#include "frontends/driver/ports.h"
#include "passes/interface/interface.h"
#include "passes/interface/port_codes.h"

namespace reaxis {
namespace {

using Renames = std::map<std::string, std::string>;

/// An option may call a port by either of its names. Where that is ambiguous, it means the old one.
std::string oldName(const Renames& renames, const std::string& name) {
  const auto entry = std::ranges::find(renames, name, &Renames::value_type::second);
  return renames.contains(name) || entry == renames.end() ? name : entry->first;
}

std::string newName(const Renames& renames, const std::string& name) {
  return renames.contains(name) ? renames.at(name) : name;
}

template <class T, class Rename>
std::map<std::string, T> withNames(Setting setting, const std::map<std::string, T>& byName,
                                   Rename rename) {
  return blameOption({setting}, [&] {
    std::map<std::string, T> renamed;
    for (const auto& [name, value] : byName) {
      const auto [entry, isNew] = renamed.emplace(rename(name), value);
      check(isNew, "'{}' is given twice", entry->first);
    }
    return renamed;
  });
}

bool preprocesses(const InterfaceOptions& wishes) {
  return !wishes.inputTypes.empty() || !wishes.reversedChannels.empty() || !wishes.means.empty() ||
         !wishes.deviations.empty();
}

bool hasSymbol(const Graph& graph, const std::string& symbol) {
  return std::ranges::any_of(graph.body().arguments, [&](ValueId input) {
    return std::ranges::any_of(graph[input].type.shape, [&](const Dim& extent) {
      return extent.symbolName() != nullptr && *extent.symbolName() == symbol;
    });
  });
}

NoiseRange rangeOfInput(const InputSteps& steps, DType old, DType now) {
  if (isInteger(now) && bitWidth(now) == 8 && (isFloat(old) || bitWidth(old) == 8))
    return isUnsigned(now) ? NoiseRange{0, UINT8_MAX + 1} : NoiseRange{INT8_MIN, INT8_MAX + 1};
  if (!isFloat(now)) return usualNoiseRange(now);
  const auto [least, most] = std::ranges::minmax(steps.mean.empty() ? Floats{0} : steps.mean);
  const double spread = steps.deviation.empty() ? 1 : std::abs(steps.deviation[0]);
  return {least - spread, most + spread};
}

class InterfaceChanger {
 public:
  InterfaceChanger(Graph& graph, ConvertOptions& options)
      : graph_(graph), options_(options), wishes_(options.interface) {}

  InterfaceChange run() {
    options_.inputShapes = loadOptionsOf(options_).inputShapes;
    const bool cuts = !wishes_.startAt.empty() || !wishes_.stopAt.empty();
    if (cuts) cutOut();
    if (!options_.inputShapes.empty())
      apply({Setting::InputShape}, resizeInputs(options_.inputShapes, notes_));
    if (!wishes_.renames.empty()) rename();
    if (preprocesses(wishes_) || !wishes_.outputTypes.empty() || cuts) fixExtentsForGood();
    if (cuts) notePorts();
    if (preprocesses(wishes_)) addInputSteps();
    if (!wishes_.outputTypes.empty()) setOutputTypes();
    change_.notes = *notes_;
    return change_;
  }

 private:
  void apply(const Phrase& blamed, const Pass& pass) {
    blameOption(blamed, [&] { runPasses(graph_, {pass}, options_); });
  }

  Strings oldNames(Strings names) const {
    for (std::string& name : names) name = oldName(wishes_.renames, name);
    return names;
  }

  /// The end goes first, since what is cut off there need not suit the new sizes.
  void cutOut() {
    const Strings starts = oldNames(wishes_.startAt);
    const Strings stops = oldNames(wishes_.stopAt);
    for (const std::string& name : starts)
      blameOption({Setting::StartAt}, [&] { valuesNamed(graph_, name); });
    Strings ends = stops;
    ends.insert(ends.end(), starts.begin(), starts.end());
    if (!stops.empty()) apply({Setting::StopAt}, cut({}, ends));
    if (starts.empty()) return;
    settleSizesOfSource();
    apply({Setting::StartAt}, cut(starts, stops));
  }

  /// Uses up the sizes that are meant for inputs which the cut may drop.
  void settleSizesOfSource() {
    ConvertOptions early = {.dims = options_.dims,
                            .inputShapes = options_.inputShapes,
                            .observers = options_.observers};
    std::erase_if(early.dims, [&](const auto& size) { return !hasSymbol(graph_, size.first); });
    std::erase_if(early.inputShapes,
                  [&](const auto& shape) { return !hasPortNamed(graph_.inputs, shape.first); });
    if (!early.inputShapes.empty())
      apply({Setting::InputShape}, resizeInputs(early.inputShapes, notes_));
    fixExtents(graph_, early);
    for (const auto& [name, size] : early.dims) options_.dims.erase(name);
    for (const auto& [name, shape] : early.inputShapes) options_.inputShapes.erase(name);
  }

  void fixExtentsForGood() {
    fixExtents(graph_, options_);
    options_.dims.clear();
  }

  void rename() {
    apply({Setting::Rename}, renamePorts(wishes_.renames));
    const auto renamed = [&](const std::string& name) { return newName(wishes_.renames, name); };
    options_.inputShapes = withNames(Setting::InputShape, options_.inputShapes, renamed);
    options_.inputs = withNames(Setting::Input, options_.inputs, renamed);
    for (auto* layouts : {&options_.layout.inputs, &options_.layout.outputs}) {
      for (PortLayout& wish : *layouts) wish.name = renamed(wish.name);
    }
  }

  void notePorts() {
    const auto list = [&](const std::vector<Port>& ports, const ValueIds& values) {
      Strings texts;
      for (size_t i = 0; i < ports.size(); ++i)
        texts.push_back(fmt::format("`{}`: {}", ports[i].name, graph_[values[i]].type));
      return texts.empty() ? "nothing" : fmt::to_string(fmt::join(texts, ", "));
    };
    notes_->push_back(fmt::format("The cut takes {}, and gives {}.",
                                  list(graph_.inputs, graph_.body().arguments),
                                  list(graph_.outputs, graph_.body().results)));
  }

  /// An empty name stands for the only input that a caller has to give.
  std::string inputCalled(const std::string& typed) const {
    if (!typed.empty())
      return graph_.inputs[portNamed(graph_.inputs, newName(wishes_.renames, typed), "input")].name;
    Strings names;
    for (const Port& port : graph_.inputs) {
      if (!port.fallback) names.push_back(port.name);
    }
    check(names.size() == 1, "expected the name of an input, one of: {}", fmt::join(names, ", "));
    return names[0];
  }

  /// An empty name stands for the only port, or else for all others that hold real numbers.
  std::map<std::string, DType> typesByPort(bool isInput) const {
    const std::vector<Port>& ports = isInput ? graph_.inputs : graph_.outputs;
    const ValueIds& values = isInput ? graph_.body().arguments : graph_.body().results;
    auto types = withNames(
        isInput ? Setting::InputType : Setting::OutputType,
        isInput ? wishes_.inputTypes : wishes_.outputTypes, [&](const std::string& typed) {
          const std::string name = newName(wishes_.renames, typed);
          return name.empty() ? name
                              : ports[portNamed(ports, name, isInput ? "input" : "output")].name;
        });
    const auto general = types.extract("");
    for (size_t i = 0; general && i < ports.size(); ++i) {
      const bool isReal = isFloat(graph_[values[i]].type.dtype) ||
                          (isInput ? codingOfInput : codingOfOutput)(graph_, i);
      if (ports.size() == 1 || (isReal && !ports[i].fallback))
        types.emplace(ports[i].name, general.mapped());
    }
    if (types.empty()) {
      throw UsageError({isInput ? Setting::InputType : Setting::OutputType,
                        ": expected a name, since no port holds real numbers"});
    }
    return types;
  }

  void addInputSteps() {
    std::map<std::string, InputSteps> steps;
    Phrase given;
    const auto uses = [&](Setting setting, const auto& wishes) {
      if (wishes.empty()) return false;
      if (!given.empty()) given.emplace_back(", ");
      given.emplace_back(setting);
      return true;
    };
    const auto called = [&](const std::string& typed) { return inputCalled(typed); };
    if (uses(Setting::InputType, wishes_.inputTypes)) {
      for (const auto& [name, type] : typesByPort(true)) steps[name].type = type;
    }
    if (uses(Setting::ReverseChannels, wishes_.reversedChannels)) {
      for (const std::string& typed : wishes_.reversedChannels)
        steps[blameOption({Setting::ReverseChannels}, [&] { return called(typed); })]
            .reversesChannels = true;
    }
    if (uses(Setting::Mean, wishes_.means)) {
      for (const auto& [name, mean] : withNames(Setting::Mean, wishes_.means, called))
        steps[name].mean = mean;
    }
    if (uses(Setting::Std, wishes_.deviations)) {
      for (const auto& [name, deviation] : withNames(Setting::Std, wishes_.deviations, called))
        steps[name].deviation = deviation;
    }
    for (const auto& [name, own] : steps) {
      const DType old =
          graph_[graph_.body().arguments[portNamed(graph_.inputs, name, "input")]].type.dtype;
      change_.ranges[name] = rangeOfInput(own, old, own.type.value_or(old));
    }
    apply(given, preprocess(steps, notes_));
  }

  void setOutputTypes() {
    const std::map<std::string, DType> types = typesByPort(false);
    for (const auto& [name, type] : types) {
      const ValueId output = graph_.body().results[portNamed(graph_.outputs, name, "output")];
      if (isFloat(graph_[output].type.dtype) && isInteger(type))
        change_.roundedOutputs.push_back(name);
    }
    apply({Setting::OutputType}, retypeOutputs(types, notes_));
  }

  Graph& graph_;
  ConvertOptions& options_;
  const InterfaceOptions& wishes_;
  SharedNotes notes_ = std::make_shared<Strings>();
  InterfaceChange change_;
};

}  // namespace

LoadOptions loadOptionsOf(const ConvertOptions& options) {
  LoadOptions load = options.load;
  load.inputShapes =
      withNames(Setting::InputShape, options.inputShapes,
                [&](const std::string& name) { return oldName(options.interface.renames, name); });
  return load;
}

InterfaceChange changeInterface(Graph& graph, ConvertOptions& options) {
  InterfaceChange change = InterfaceChanger(graph, options).run();
  if (!change.notes.empty() && !metadataOf(graph).entries.empty()) {
    change.notes.emplace_back(
        "The model's metadata is kept as it is, and may describe the old inputs and outputs.");
  }
  return change;
}

}  // namespace reaxis
