#include "tests/support/decomposition_trials.h"

#include <algorithm>
#include <cmath>
#include <map>
#include <optional>

#include "core/ir/op_hooks.h"
#include "core/layout/named_layout.h"
#include "core/rewrite/dead_nodes.h"
#include "core/rewrite/walk.h"
#include "core/rules/arrangement.h"
#include "core/support/check.h"
#include "core/support/permutation.h"
#include "reaxis/builder.h"
#include "reaxis/text.h"
#include "tests/support/same_values.h"

namespace reaxis {
namespace {

/// One run of a graph.
struct RecordedRun {
  NamedTensors inputs;
  /// With the extents of this run.
  Graph fixed;
  std::map<ValueId, Tensor> values;
};

/// Gives the symbols of the inputs these sizes, in turn.
SymbolSizes sizesInTurn(const Graph& graph, const Ints& sizes) {
  SymbolSizes named;
  for (ValueId input : graph.body().arguments) {
    for (const Dim& extent : graph[input].type.shape) {
      if (const std::string* symbol = extent.symbolName())
        named.emplace(*symbol, sizes[named.size() % sizes.size()]);
    }
  }
  return named;
}

/// Nothing if the graph cannot run at these sizes.
std::optional<RecordedRun> recordRun(const Graph& graph, const SymbolSizes& sizes) {
  try {
    RecordedRun run = {testInputs(graph, sizes), graph};
    std::unordered_map<std::string, Dim> symbols;
    for (size_t i = 0; i < graph.inputs.size(); ++i) {
      const auto data = run.inputs.find(graph.inputs[i].name);
      const Dims& shape = graph[graph.body().arguments[i]].type.shape;
      for (size_t axis = 0; axis < shape.size() && data != run.inputs.end(); ++axis) {
        if (const std::string* symbol = shape[axis].symbolName())
          symbols.emplace(*symbol, data->second.shape()[axis]);
      }
    }
    inferAllTypes(run.fixed, symbols);
    evaluate(run.fixed, run.inputs,
             [&](ValueId id, const Tensor& value) { run.values.emplace(id, value); });
    return run;
  } catch (const Error&) {
    return std::nullopt;
  }
}

DecompositionTrial trialInPlace(const Graph& graph, const Node& node,
                                const std::vector<RecordedRun>& runs) {
  DecompositionTrial trial = {node.def->name, describe(graph, node), graph};
  trial.graph.outputs.clear();
  trial.graph.body().results.clear();
  for (ValueId result : node.results)
    Builder(trial.graph).output(fmt::format("result{}", trial.graph.outputs.size()), result);
  removeDeadNodes(trial.graph);
  for (const RecordedRun& run : runs) trial.inputs.push_back(run.inputs);
  return trial;
}

/// The op as it is, and with its channels last, its axes reversed or its channels in blocks.
std::vector<Arrangement> formsOf(const Op& op) {
  std::vector<Arrangement> forms = {Arrangement::asIs(op)};
  if (isSpatial(*op.def)) {
    for (const auto& [data, kernel] : {std::pair{"NHWC", "OHWI"}, {"NCHW2c", "HWIO"}}) {
      std::map<std::string, NamedLayout> layouts;
      for (const AttributeDef& attribute : op.def->attributes) {
        if (attribute.kind != AttributeKind::Layout) continue;
        const std::string& leading = attribute.leadingAxes;
        if (attribute.name != "layout" && attribute.name != "kernel_layout") continue;
        layouts.emplace(attribute.name,
                        NamedLayout(attribute.name == "layout" ? data : kernel, leading)
                            .withSpatialRank(layoutOf(op, attribute).spatialRank()));
      }
      if (const auto form = arrangeSpatial(op, layouts)) forms.push_back(*form);
    }
    return forms;
  }
  const std::optional<AxisRule> rule = axisRuleOf(op);
  if (!rule || !op.has(0) || !rule->operands[0].labels || !hasLayouts(op.shape(0))) return forms;
  if (op.rank(0) < 2) return forms;
  Ints reversed = countUp(0, op.rank(0));
  std::ranges::reverse(reversed);
  Ints swapped = countUp(0, op.rank(0));
  std::swap(swapped.end()[-1], swapped.end()[-2]);
  for (const Ints& order : {reversed, op.rank(0) > 2 ? swapped : Ints{}}) {
    if (order.empty()) continue;
    for (const Arrangement& form :
         arrange(op, *rule, {0, Layout::transposed(op.shape(0), order)})) {
      if (std::ranges::all_of(form.listOrders, &Ints::empty)) forms.push_back(form);
    }
  }
  return forms;
}

void addTrialsAlone(const RecordedRun& run, NodeId id, bool takesSpecialValues,
                    std::vector<DecompositionTrial>& trials) {
  const Node& node = run.fixed[id];
  Op op = run.fixed.op(node);
  for (int i = 0; i < op.operandCount(); ++i) {
    if (op.has(i)) op.operands[i].type = run.values.at(node.operands[i]).type();
  }
  for (size_t i = 0; i < op.results.size(); ++i)
    op.results[i] = run.values.at(node.results[i]).type();
  for (const Arrangement& form : formsOf(op)) {
    DecompositionTrial trial = {
        op.def->name, describe(run.fixed, node), {}, {{}}, takesSpecialValues};
    Builder builder(trial.graph);
    Node alone = {op.def, ValueIds(form.op.operands.size(), ValueId::None), form.op.attributes};
    for (int i = 0; i < form.op.operandCount(); ++i) {
      if (!form.op.has(i)) continue;
      if (form.op.operands[i].data) {
        alone.operands[i] = builder.constant(form.op.data(i));
        continue;
      }
      const std::string name = fmt::format("operand{}", i);
      alone.operands[i] = builder.input(name, form.type(i));
      const Tensor& data = run.values.at(node.operands[i]);
      trial.inputs[0].emplace(name, data.size() == 0
                                        ? Tensor::zeros(data.dtype(), toInts(form.type(i).shape))
                                        : reordered(data, form.layouts[i], form.type(i).shape));
    }
    for (ValueId result : builder.insert(alone))
      builder.output(fmt::format("result{}", trial.graph.outputs.size()), result);
    removeDeadNodes(trial.graph);
    trials.push_back(std::move(trial));
  }
}

Tensor withOneElement(const Tensor& data, double special) {
  std::vector<double> values = data.values<double>();
  values[values.size() / 3] = special;
  return Tensor::of(data.dtype(), data.shape(), values);
}

/// For each result, which of its elements.
using ElementSets = std::vector<std::vector<bool>>;

void markDifferent(const std::vector<Tensor>& a, const std::vector<Tensor>& b, ElementSets& marks) {
  marks.resize(a.size());
  for (size_t result = 0; result < a.size(); ++result) {
    const Floats left = a[result].values<double>();
    const Floats right = b[result].values<double>();
    marks[result].resize(left.size());
    for (size_t i = 0; i < std::min(left.size(), right.size()); ++i)
      marks[result][i] = marks[result][i] || left[i] != right[i];
  }
}

/// Takes from `found` the elements that are `open`, and those that are finite on neither side.
Tensor withOpenElements(const Tensor& expected, const Tensor& found,
                        const std::vector<bool>& open) {
  if (expected.type() != found.type()) return expected;
  Floats values = expected.values<double>();
  const Floats others = found.values<double>();
  for (size_t i = 0; i < values.size(); ++i) {
    if ((i < open.size() && open[i]) || (!std::isfinite(values[i]) && !std::isfinite(others[i])))
      values[i] = others[i];
  }
  return Tensor::of(expected.dtype(), expected.shape(), values);
}

// Ops that compare do not say whether a NaN wins. So it may do anything to the elements that depend
// on its place, which the infinities reveal, and nothing to the others.
void checkSpecialValues(const Graph& before, const Graph& after, const NamedTensors& inputs,
                        const std::string& name) {
  const std::vector<Tensor> plain = evaluate(before, inputs);
  ElementSets reached;
  for (const double special : {HUGE_VAL, -HUGE_VAL, std::nan("")}) {
    NamedTensors changed = inputs;
    changed.at(name) = withOneElement(inputs.at(name), special);
    std::vector<Tensor> expected;
    try {
      expected = evaluate(before, changed);
    } catch (const Error&) {
      continue;  // The op itself refuses it, as a range does.
    }
    markDifferent(plain, expected, reached);
    const std::vector<Tensor> found = evaluate(after, changed);
    for (size_t i = 0; i < expected.size(); ++i) {
      expected[i] = withOpenElements(expected[i], found.at(i),
                                     std::isnan(special) ? reached[i] : std::vector<bool>());
    }
    const std::string difference = valueDifference(expected, found);
    check(difference.empty(), "with {} in {}: {}", special, name, difference);
  }
}

}  // namespace

std::vector<DecompositionTrial> trialsOfEachNode(const Graph& graph,
                                                 std::vector<SymbolSizes> sizes) {
  std::erase(sizes, SymbolSizes{});
  for (const Ints& more : {Ints{2, 3, 6, 4}, Ints{4}, Ints{1, 1, 4, 5}}) {
    const SymbolSizes named = sizesInTurn(graph, more);
    if (!contains(sizes, named)) sizes.push_back(named);
  }
  std::vector<RecordedRun> runs;
  for (const SymbolSizes& named : sizes) {
    if (std::optional<RecordedRun> run = recordRun(graph, named)) runs.push_back(std::move(*run));
  }
  check(!runs.empty(), "the graph runs at none of the sizes; give it a `sizes:` line");
  std::vector<DecompositionTrial> trials;
  for (NodeId id : graph.body().nodes) {
    if (graph[id].is("constant") || !graph[id].regions.empty()) continue;
    trials.push_back(trialInPlace(graph, graph[id], runs));
    for (const RecordedRun& run : runs) addTrialsAlone(run, id, &run == runs.data(), trials);
  }
  return trials;
}

TrialOutcome runTrial(const DecompositionTrial& trial, const Pass& pass,
                      const Strings& finiteOperands) {
  Graph after = trial.graph;
  bool applied = false;
  try {
    PassManager()
        .add(pass)
        .observe(
            {.after = [&](const Pass&, const Graph&, bool changed, double) { applied = changed; }})
        .run(after);
    if (!applied) return {};
    for (const NamedTensors& inputs : trial.inputs) {
      const std::string difference =
          valueDifference(evaluate(trial.graph, inputs), evaluate(after, inputs));
      check(difference.empty(), "{}", difference);
      for (const auto& [name, data] : inputs) {
        const bool isTried = trial.takesSpecialValues && !contains(finiteOperands, name);
        if (isTried && isFloat(data.dtype()) && data.size() > 0)
          checkSpecialValues(trial.graph, after, inputs, name);
      }
    }
    return {true};
  } catch (const Error& error) {
    return {true, fmt::format("{}: {}\n{}", trial.subject, error.what(), dump(trial.graph))};
  }
}

}  // namespace reaxis
