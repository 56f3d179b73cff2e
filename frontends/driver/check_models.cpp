#include "frontends/driver/check_models.h"

#include <algorithm>
#include <cmath>

#include "core/ir/op_hooks.h"
#include "core/layout/named_layout.h"
#include "core/support/check.h"
#include "core/support/permutation.h"
#include "frontends/common/option_error.h"
#include "frontends/driver/first_difference.h"
#include "frontends/driver/ports.h"
#include "frontends/onnx/definitions.h"

namespace reaxis {
namespace {

/// A port with a default value may be missing from the other model, so it has no position.
Strings namesOf(const std::vector<Port>& ports) {
  Strings names;
  for (const Port& port : ports) {
    if (!port.fallback) names.push_back(port.name);
  }
  return names;
}

/// For each name of the first model, a position among those of the second.
std::vector<size_t> pairUp(const Strings& first, const Strings& second, std::string_view kind) {
  check(first.size() == second.size(), "expected the {}s [{}] in the second model, found [{}]",
        kind, fmt::join(first, ", "), fmt::join(second, ", "));
  const bool byName = first != second && std::ranges::is_permutation(first, second);
  std::vector<size_t> positions;
  for (const std::string& name : first) {
    positions.push_back(byName ? std::ranges::find(second, name) - second.begin()
                               : positions.size());
  }
  return positions;
}

NamedTensors inputsOfSecond(const Graph& first, const Graph& second, const NamedTensors& inputs,
                            const std::vector<ChangedPort>& changes) {
  const Strings names = namesOf(first.inputs);
  const Strings otherNames = namesOf(second.inputs);
  const std::vector<size_t> positions = pairUp(names, otherNames, "input");
  NamedTensors result;
  for (const auto& [name, data] : inputs) {
    const auto known = std::ranges::find(names, name);
    result.emplace(known == names.end() ? name : otherNames[positions[known - names.begin()]],
                   inChangedLayout(data, name, true, changes));
  }
  SymbolSizes sizes;
  for (const auto& [name, data] : result) {
    try {
      bindInputShape(second, name, data.shape(), sizes);
    } catch (const Error& error) {
      throw OptionError({"the second model's ", error.what(),
                         "; if its extents or layout were changed, give ", Setting::Dim, " or ",
                         Setting::InputLayout});
    }
  }
  return result;
}

/// An op that is opaque only for want of a rank can be evaluated once the inputs settle that.
Graph settledFor(Graph graph, const NamedTensors& inputs) {
  onnx::expandDefinitions().run(graph);
  bool hasOpaque = false;
  graph.forEachNode([&](NodeId id) { hasOpaque |= isOpaque(*graph[id].def); });
  if (!hasOpaque) return graph;
  SymbolSizes sizes;
  std::map<std::string, Ints> shapes;
  for (const auto& [name, data] : inputs)
    bindInputShape(graph, name, shapes[name] = data.shape(), sizes);
  settleShapes(graph, sizes, shapes).run(graph);
  return graph;
}

bool isVacuous(const Tensor& data) {
  return isFloat(data.dtype()) && isComputable(data.dtype()) && data.size() > 0 &&
         std::ranges::none_of(data.values<double>(), [](double x) { return std::isfinite(x); });
}

}  // namespace

Tensor inChangedLayout(const Tensor& data, const std::string& name, bool isInput,
                       const std::vector<ChangedPort>& changes) {
  for (const ChangedPort& port : changes) {
    if (port.isInput != isInput || port.name != name) continue;
    return NamedLayout(port.to, "NC").apply(NamedLayout(port.from, "NC").undo(data));
  }
  return data;
}

CheckResult checkModels(const Graph& first, const Graph& second, const NamedTensors& inputs,
                        const CheckOptions& options) {
  const NamedTensors otherInputs = inputsOfSecond(first, second, inputs, options.changedPorts);
  const std::vector<size_t> positions =
      pairUp(namesOf(first.outputs), namesOf(second.outputs), "output");
  Graph expected;
  std::vector<Tensor> left;
  try {
    expected = settledFor(first, inputs);
    left = evaluate(expected, inputs);
  } catch (const Error& error) {
    throw FirstModelFails(error.what());
  }
  Graph found;
  const std::vector<Tensor> right = withContext([] { return "cannot run the second model"; },
                                                [&] {
                                                  found = settledFor(second, otherInputs);
                                                  return evaluate(found, otherInputs);
                                                });

  CheckResult result;
  ValueIds wrongOutputs;
  for (size_t i = 0; i < positions.size(); ++i) {
    const std::string& name = expected.outputs[i].name;
    Tolerance tolerance = options.tolerance;
    if (contains(options.roundedOutputs, name) && !tolerance.absolute) tolerance.absolute = 1;
    const Difference difference =
        compareTensors(inChangedLayout(left[i], name, false, options.changedPorts),
                       right[positions[i]], tolerance);
    result.outputs.push_back({name, difference, isVacuous(left[i])});
    if (!difference.mismatch.empty()) wrongOutputs.push_back(expected.body().results[i]);
  }
  if (wrongOutputs.empty()) return result;

  const Value& value = expected[firstDifference({expected, inputs}, {found, otherInputs},
                                                wrongOutputs, options.tolerance)];
  result.firstDifference = value.name.empty() ? "an output" : fmt::format("`{}`", value.name);
  if (value.producer != NodeId::None) {
    result.firstDifference += ", made by " + describe(expected, expected[value.producer]);
  }
  return result;
}

}  // namespace reaxis
