#include "frontends/tflite/interface.h"

#include <fmt/ranges.h>

#include <map>
#include <set>

#include "core/support/check.h"
#include "core/support/permutation.h"
#include "frontends/common/files.h"
#include "frontends/tflite/facts.h"
#include "frontends/tflite/kept.h"
#include "passes/cleanup/cleanup.h"
#include "passes/interface/port_codes.h"
#include "passes/interface/port_names.h"

namespace reaxis::tflite {
namespace {

constexpr const char* kShellAttribute = "tflite.shell";
constexpr const char* kPortsAttribute = "tflite.ports";
constexpr const char* kFloat16Attribute = "tflite.float16";

/// The inputs or the outputs of an entry.
struct Side {
  TensorIds Subgraph::*tensors;
  std::vector<Signature::Port> Signature::*ports;
  Strings Interface::*names;
  const char* word;
};

constexpr std::array<Side, 2> kSides = {
    {{&Subgraph::inputs, &Signature::inputs, &Interface::inputs, "input"},
     {&Subgraph::outputs, &Signature::outputs, &Interface::outputs, "output"}}};

std::vector<Signature> chosenSignatures(const Model& model, const std::string& key) {
  Strings keys;
  for (const Signature& signature : model.signatures) {
    if (!key.empty() && signature.key == key) return {signature};
    keys.push_back(signature.key);
  }
  check(key.empty(), "there is no signature '{}'; the signatures are: {}", key,
        fmt::join(keys.empty() ? Strings{"none"} : keys, ", "));
  return model.signatures;
}

/// In the shell each input and output has a tensor of its own. A tensor that is an output several
/// times goes to one port after the other.
void pointAtShell(Signature& signature, const Subgraph& source, const Subgraph& shell) {
  for (const Side& side : kSides) {
    std::map<TensorId, TensorIds> unclaimed;
    for (size_t i = (source.*side.tensors).size(); i-- > 0;)
      unclaimed[(source.*side.tensors)[i]].push_back((shell.*side.tensors)[i]);
    for (Signature::Port& port : signature.*side.ports) {
      TensorIds& candidates = unclaimed[port.tensor];
      check(!candidates.empty(), "signature '{}': expected '{}' to be an {} of its subgraph",
            signature.key, port.name, side.word);
      port.tensor = candidates.back();
      if (candidates.size() > 1) candidates.pop_back();
    }
  }
}

Subgraph shellOf(const Subgraph& source) {
  Subgraph shell = {source.name};
  for (const Side& side : kSides) {
    for (TensorId id : source.*side.tensors) {
      (shell.*side.tensors).push_back(addTensor(shell, source.tensors[id]));
      shell.tensors.back().data.reset();
      shell.tensors.back().address.reset();
    }
  }
  return shell;
}

/// A signature's name for each tensor of an entry of the shell, or else the tensor's own.
Strings callersNames(const Model& shell, int entry) {
  Strings names;
  for (const TensorInfo& tensor : shell.subgraphs[entry].tensors) names.push_back(tensor.name);
  const auto signature = std::ranges::find(shell.signatures, entry, &Signature::subgraph);
  if (signature == shell.signatures.end()) return names;
  const std::string prefix = shell.subgraphs.size() > 1 ? signature->key + "/" : "";
  for (const Side& side : kSides) {
    for (const Signature::Port& port : *signature.*side.ports)
      names[port.tensor] = prefix + port.name;
  }
  return names;
}

void namePorts(Interface& interface) {
  std::set<std::string> taken;
  for (int entry = 0; entry < std::ssize(interface.subgraphs); ++entry) {
    const Strings names = callersNames(interface.shell, entry);
    for (const Side& side : kSides) {
      for (TensorId id : interface.shell.subgraphs[entry].*side.tensors) {
        std::string name = names[id].empty() ? side.word : names[id];
        while (!taken.insert(name).second) name += fmt::format("_{}", taken.size());
        (interface.*side.names).push_back(name);
      }
    }
  }
}

/// Such metadata speaks of operators by number, so a rewritten model makes it wrong.
bool isPositional(const Metadata& metadata) {
  return metadata.name == "model_control_dependencies";
}

Strings portNames(const Graph& graph) {
  Strings names;
  for (const auto* ports : {&graph.inputs, &graph.outputs}) {
    for (const Port& port : *ports) names.push_back(port.name);
  }
  return names;
}

void recordCodingOf(const TensorInfo& tensor, const std::string& port, Graph& graph) {
  const std::optional<Quantization>& given = tensor.quantization;
  if (given && isInteger(tensor.dtype) && given->scales.size() == 1 &&
      given->zeroPoints.size() == 1)
    recordCoding(graph, port, {tensor.dtype, given->scales[0], given->zeroPoints[0]});
}

/// `source`, with one entry that has the graph's ports. Those that `source` has keep their facts.
Model shellAround(const Graph& graph, Model source, const Strings& sourcePorts) {
  std::vector<TensorInfo> known;
  for (const Side& side : kSides) {
    for (const Subgraph& entry : source.subgraphs) {
      for (TensorId id : entry.*side.tensors) known.push_back(entry.tensors[id]);
    }
  }
  Subgraph main = {source.subgraphs.size() == 1 ? source.subgraphs[0].name : "main"};
  Signature signature = {source.signatures.size() == 1 ? source.signatures[0].key
                                                       : "serving_default"};
  for (const std::string& name : portNames(graph)) {
    const Side& side = kSides[main.tensors.size() < graph.inputs.size() ? 0 : 1];
    const auto position = std::ranges::find(sourcePorts, sourceNameOf(graph, name));
    TensorInfo tensor =
        position == sourcePorts.end() ? TensorInfo() : known[position - sourcePorts.begin()];
    if (!contains(sourcePorts, name)) tensor.name = name;
    const TensorId id = addTensor(main, std::move(tensor));
    (main.*side.tensors).push_back(id);
    (signature.*side.ports).push_back({name, id});
  }
  source.subgraphs = {main};
  source.signatures = {signature};
  return source;
}

void renamePort(Model& shell, int entry, const Side& side, TensorId id, const std::string& name) {
  shell.subgraphs[entry].tensors[id].name = name;
  for (Signature& signature : shell.signatures) {
    const std::string prefix = shell.subgraphs.size() > 1 ? signature.key + "/" : "";
    for (Signature::Port& port : signature.*side.ports) {
      if (signature.subgraph == entry && port.tensor == id)
        port.name = name.substr(name.starts_with(prefix) && name != prefix ? prefix.size() : 0);
    }
  }
}

/// The entries and signatures stay as they were only while the graph has the same ports.
Model recalledShell(const Graph& graph) {
  std::optional<Model> shell = rememberedShell(graph);
  const Attribute* attribute = graph.attributes.find(kPortsAttribute);
  if (!shell || attribute == nullptr) return shellAround(graph, {kOwnDescription}, {});
  const auto& sourcePorts = attribute->get<Strings>();
  size_t inputs = 0;
  size_t outputs = 0;
  for (const Subgraph& entry : shell->subgraphs) {
    inputs += entry.inputs.size();
    outputs += entry.outputs.size();
  }
  check(inputs + outputs == sourcePorts.size(),
        "expected {} to describe the graph's inputs and outputs", kShellAttribute);
  const Strings names = portNames(graph);
  const auto sourceName = [&](const std::string& name) { return sourceNameOf(graph, name); };
  if (inputs != graph.inputs.size() || !std::ranges::equal(names, sourcePorts, {}, sourceName))
    return shellAround(graph, std::move(*shell), sourcePorts);
  size_t position = 0;
  for (const Side& side : kSides) {
    for (int entry = 0; entry < std::ssize(shell->subgraphs); ++entry) {
      for (TensorId id : shell->subgraphs[entry].*side.tensors) {
        if (names[position] != sourcePorts[position])
          renamePort(*shell, entry, side, id, names[position]);
        ++position;
      }
    }
  }
  return std::move(*shell);
}

template <class T>
void keepRun(std::vector<T>& items, int64_t first, int64_t count) {
  items = {items.begin() + first, items.begin() + first + count};
}

Graph entryOf(Graph graph, const Model& shell, int entry) {
  int64_t firstInput = 0;
  int64_t firstOutput = 0;
  for (int before = 0; before < entry; ++before) {
    firstInput += std::ssize(shell.subgraphs[before].inputs);
    firstOutput += std::ssize(shell.subgraphs[before].outputs);
  }
  const Subgraph& ports = shell.subgraphs[entry];
  keepRun(graph.inputs, firstInput, std::ssize(ports.inputs));
  keepRun(graph.body().arguments, firstInput, std::ssize(ports.inputs));
  keepRun(graph.outputs, firstOutput, std::ssize(ports.outputs));
  keepRun(graph.body().results, firstOutput, std::ssize(ports.outputs));
  for (NodeId id : graph.body().nodes) {
    const Attribute* owner = graph[id].attributes.find(kEntryAttribute);
    if (owner != nullptr && *owner != entry && graph[id].origin.domain == kKeptDomain)
      graph[id].attributes = {};
  }
  removeDeadNodes(graph);
  withContext([] { return "the signatures depend on each other"; }, [&] { verify(graph); });
  return graph;
}

/// Puts a written entry in the place of its shell, and its further subgraphs at the end.
void fillEntry(Model& model, int entry, std::vector<Subgraph> written) {
  const int64_t shift = std::ssize(model.subgraphs) - 1;
  for (Subgraph& subgraph : written)
    renumberCalls(subgraph, [&](int64_t number) { return number + shift; });
  Subgraph& shell = model.subgraphs[entry];
  TensorIds ids(shell.tensors.size());
  for (const Side& side : kSides) {
    for (size_t i = 0; i < (shell.*side.tensors).size(); ++i) {
      const TensorId id = ids[(shell.*side.tensors)[i]] = (written[0].*side.tensors)[i];
      written[0].tensors[id].name = shell.tensors[(shell.*side.tensors)[i]].name;
    }
    for (Signature& signature : model.signatures) {
      if (signature.subgraph != entry) continue;
      for (Signature::Port& port : signature.*side.ports) port.tensor = ids[port.tensor];
    }
  }
  written[0].name = shell.name;
  shell = std::move(written[0]);
  std::move(written.begin() + 1, written.end(), std::back_inserter(model.subgraphs));
}

}  // namespace

Interface interfaceOf(const Model& model, const std::string& signature) {
  Interface interface;
  Model& shell = interface.shell;
  shell = {
      model.description, {}, chosenSignatures(model, signature), model.metadata, model.archive};
  std::erase_if(shell.metadata, isPositional);
  const auto entryFor = [&](int number) {
    if (!contains(interface.subgraphs, number)) {
      interface.subgraphs.push_back(number);
      shell.subgraphs.push_back(shellOf(model.subgraphs[number]));
    }
    return static_cast<int>(std::ranges::find(interface.subgraphs, number) -
                            interface.subgraphs.begin());
  };
  if (signature.empty()) entryFor(0);
  for (Signature& chosen : shell.signatures) {
    const Subgraph& source = model.subgraphs[chosen.subgraph];
    chosen.subgraph = entryFor(chosen.subgraph);
    pointAtShell(chosen, source, shell.subgraphs[chosen.subgraph]);
  }
  namePorts(interface);
  interface.hasFloat16Weights = std::ranges::any_of(
      model.subgraphs[interface.subgraphs[0]].tensors,
      [](const TensorInfo& tensor) { return tensor.data && tensor.dtype == DType::F16; });
  return interface;
}

void remember(const Interface& interface, Graph& graph) {
  const auto bytes = std::make_shared<const std::string>(packed(interface.shell));
  const Strings names = portNames(graph);
  graph.attributes.set(kPortsAttribute, names);
  graph.attributes.set(kShellAttribute, Tensor::borrow(DType::U8, {std::ssize(*bytes)},
                                                       std::as_bytes(std::span(*bytes)), bytes));
  auto name = names.begin();
  for (const Side& side : kSides) {
    for (const Subgraph& entry : interface.shell.subgraphs) {
      for (TensorId id : entry.*side.tensors) recordCodingOf(entry.tensors[id], *name++, graph);
    }
  }
  if (interface.hasFloat16Weights) graph.attributes.set(kFloat16Attribute, true);
}

std::optional<Model> rememberedShell(const Graph& graph) {
  const Attribute* bytes = graph.attributes.find(kShellAttribute);
  if (bytes == nullptr) return std::nullopt;
  return unpacked(std::string(MappedFile{bytes->get<Tensor>().bytes()}.text()));
}

std::string extentSymbol(const std::string& input, int64_t axis) {
  return fmt::format("{}_{}", input, axis);
}

bool cameWithFloat16Weights(const Graph& graph) { return graph.attributes.has(kFloat16Attribute); }

Model exportEntries(const Graph& graph, const EntryExport& exportEntry) {
  const Model shell = recalledShell(graph);
  Model model = shell;
  for (int entry = 0; entry < std::ssize(shell.subgraphs); ++entry) {
    const Subgraph& ports = shell.subgraphs[entry];
    Model written = shell.subgraphs.size() == 1 ? exportEntry(graph, ports)
                                                : exportEntry(entryOf(graph, shell, entry), ports);
    fillEntry(model, entry, std::move(written.subgraphs));
  }
  spliceKeptOperators(model);
  return model;
}

}  // namespace reaxis::tflite
