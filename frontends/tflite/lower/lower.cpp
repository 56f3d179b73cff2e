// lower-for-tflite replaces the ops that TFLite lacks by ones it has, and joins up those that it
// has as one. It runs before layouts are chosen, so the transposes that it adds are only views.
//
//     %y = softmax(%x) {axes = [0]}  =>  %t = transpose(%x) {perm = [1, 0]}
//                                        %s = softmax(%t) {axes = [1]}
//                                        %y = transpose(%s) {perm = [1, 0]}
//
// What it cannot replace stays, for the exporter to report.
#include "core/ir/op_hooks.h"
#include "frontends/tflite/export/mapping.h"
#include "frontends/tflite/lower/lowering.h"
#include "frontends/tflite/tflite.h"
#include "passes/cleanup/cleanup.h"
#include "passes/cleanup/valid_sizes.h"

namespace reaxis::tflite {
namespace {

Lowerings collected(std::initializer_list<void (*)(Lowerings&)> families) {
  Lowerings lowerings;
  for (const auto add : families) add(lowerings);
  return lowerings;
}

/// A signature has no defaults.
bool freezeInputsWithFallbacks(Graph& graph) {
  std::vector<Port> inputs;
  ValueIds arguments;
  std::vector<NodeId> constants;
  for (size_t i = 0; i < graph.inputs.size(); ++i) {
    const ValueId value = graph.body().arguments[i];
    if (const std::optional<Tensor>& fallback = graph.inputs[i].fallback) {
      graph[value].type = fallback->type();
      constants.push_back(graph.addNode(
          {.def = &opNamed("constant"), .attributes = {{"value", *fallback}}, .results = {value}}));
    } else {
      inputs.push_back(graph.inputs[i]);
      arguments.push_back(value);
    }
  }
  if (constants.empty()) return false;
  graph.inputs = std::move(inputs);
  graph.body().arguments = std::move(arguments);
  graph.body().nodes.insert(graph.body().nodes.begin(), constants.begin(), constants.end());
  inferAllTypes(graph);
  return true;
}

/// The transpose that brings the axes to channels first, each with its blocks right after it.
Ints channelsFirstOrder(const NamedLayout& layout) {
  const Ints sources = layout.sourceAxes();
  Ints perm = countUp(0, layout.rank());
  std::ranges::stable_sort(perm, {}, [&](int64_t axis) { return sources[axis]; });
  return perm;
}

/// Lowerings see spatial ops as their definitions do, whatever layout the source had.
Replacement toChannelsFirst(Builder& builder, const Node& node) {
  const Op op = builder.graph().op(node);
  Node plain = node;
  std::vector<std::pair<int, Ints>> resultOrders;
  bool changes = false;
  for (const AttributeDef& attribute : node.def->attributes) {
    if (attribute.kind != Kind::Layout) continue;
    const NamedLayout layout = layoutOf(op, attribute);
    changes = changes || layout.isBlocked() || !layout.isChannelsFirst();
    const Ints order = channelsFirstOrder(layout);
    plain.attributes.erase(attribute.name);
    for (int i : attribute.operands) {
      if (!op.has(i)) continue;
      plain.operands[i] = Expression(builder, node.operands[i])
                              .transposed(order)
                              .reshaped(layout.undo(op.shape(i)));
    }
    for (int i : attribute.results) resultOrders.emplace_back(i, order);
  }
  if (!changes) return std::nullopt;
  ValueIds results = builder.insert(plain);
  for (const auto& [i, order] : resultOrders) {
    if (i >= std::ssize(results)) continue;
    results[i] = Expression(builder, results[i])
                     .reshaped(permuted(op.results[i].shape, order))
                     .transposed(inverted(order));
  }
  return results;
}

/// Many kernels refuse a tensor without elements, but what it holds is known.
Replacement replaceEmptyOperands(Builder& builder, const Node& node) {
  if (isOpaque(*node.def) || !node.regions.empty()) return std::nullopt;
  Node changed = node;
  for (ValueId& operand : changed.operands) {
    if (operand == ValueId::None || builder.graph().constant(operand) != nullptr) continue;
    const Type& type = builder.type(operand);
    if (type.isStatic() && contains(type.shape, 0) && isComputable(type.dtype))
      operand = builder.constant(Tensor::zeros(type.dtype, toInts(type.shape)));
  }
  if (changed.operands == node.operands) return std::nullopt;
  return builder.insert(changed);
}

/// Runs an op in a wider type where TFLite has no kernel for its own.
Replacement widen(Builder& builder, const Node& node) {
  const Graph& graph = builder.graph();
  const Op op = graph.op(node);
  const Mapping* mapping = findMapping(op);
  if (mapping == nullptr || mapping->types.empty()) return std::nullopt;
  const DType narrow = op.type(mapping->dataOperand).dtype;
  const std::optional<DType> wide = widerType(narrow, mapping->types);
  if (!wide) return std::nullopt;
  Node widened = node;
  for (ValueId& operand : widened.operands) {
    if (operand == ValueId::None || builder.type(operand).dtype != narrow) continue;
    // Floats stay wide from one such op to the next.
    const Node* narrowing = graph.producer(operand, "cast");
    const bool wasWide = narrowing != nullptr && narrowing->origin.extra == "widened";
    operand = wasWide ? narrowing->operands[0] : Expression(builder, operand).cast(*wide);
  }
  ValueIds results = builder.insert(widened);
  for (size_t i = 0; i < results.size(); ++i) {
    if (builder.type(results[i]).dtype == op.results[i].dtype) continue;
    results[i] = builder.insert({.def = &opNamed("cast"),
                                 .operands = {results[i]},
                                 .attributes = {{"to", op.results[i].dtype}},
                                 .origin = {.extra = isFloat(narrow) ? "widened" : ""}})[0];
  }
  return results;
}

bool hasKnownTypes(const Op& op) {
  return std::ranges::all_of(op.operands, [](const Operand& operand) {
    return !operand.present || (operand.type.ranked && isComputable(operand.type.dtype));
  });
}

/// Its new nodes take the origin of the old one, so that a refusal can name it.
NodeRewrite applying(const Lowerings& lowerings) {
  return [&lowerings](Builder& builder, const Node& node) -> Replacement {
    Graph& graph = builder.graph();
    const size_t firstNew = graph.nodeCount();
    const Site site{graph.op(node), builder, node};
    Replacement replacement;
    auto [entry, end] = lowerings.equal_range(node.def->name);
    for (; entry != end && !replacement && hasKnownTypes(site); ++entry)
      replacement = entry->second(site);
    for (size_t id = firstNew; id < graph.nodeCount(); ++id) {
      Node& added = graph[static_cast<NodeId>(id)];
      if (added.is("constant")) continue;
      added.origin = {node.origin.name.empty() ? graph[node.results[0]].name : node.origin.name, "",
                      node.origin.kind.empty() ? node.def->name : node.origin.kind};
    }
    return replacement;
  };
}

bool rewriteFully(Graph& graph, const NodeRewrite& rewrite) {
  bool changed = false;
  while (rewriteNodes(graph, rewrite)) {
    removeDeadNodes(graph);
    foldConstants(graph);
    changed = true;
  }
  removeDeadNodes(graph);
  return changed;
}

bool lower(Graph& graph) {
  static const Lowerings kIntegerOps = collected({addIntegerOpLowerings});
  // These leave factors and addends that the weights before them can take.
  static const Lowerings kEarly = collected({addElementwiseLowerings, addProductLowerings});
  static const Lowerings kAll =
      collected({addConvolutionLowerings, addElementwiseLowerings, addIndexingLowerings,
                 addMovementLowerings, addPoolLowerings, addProductLowerings, addQuantizeLowerings,
                 addReductionLowerings, addResizeLowerings});
  bool changed = freezeInputsWithFallbacks(graph);
  if (changed) foldConstants(graph);
  changed |= inlineCalls(graph, [](const Node&) { return true; });
  changed |= fixForcedExtents(graph);
  for (const auto rewrite : {toChannelsFirst, replaceEmptyOperands})
    changed |= rewriteFully(graph, rewrite);
  changed |= rewriteFully(graph, applying(kIntegerOps));
  if (changed) simplify(graph);
  changed |= rewriteFully(graph, recognizeActivation);
  changed |= rewriteFully(graph, applying(kEarly));
  changed |= foldIntoWeights(graph);
  changed |= rewriteFully(graph, applying(kAll));
  changed |= rewriteFully(graph, widen);
  changed |= mergeCommonSubexpressions(graph);
  changed |= removeDeadNodes(graph);
  return changed;
}

}  // namespace
}  // namespace reaxis::tflite

namespace reaxis {

Pass lowerForTflite() { return {"lower-for-tflite", tflite::lower}; }

}  // namespace reaxis
