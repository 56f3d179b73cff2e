// If, Loop and Scan. The types of their arguments come from their operands, never from the file.
#include <algorithm>

#include "core/support/check.h"
#include "core/support/permutation.h"
#include "frontends/onnx/envelope.h"
#include "frontends/onnx/importer.h"

namespace reaxis::onnx {
namespace {

const Subgraph& subgraphOf(const NodeForm& node, std::string_view attribute, size_t inputs) {
  const auto found = std::ranges::find(node.subgraphs, attribute, &Subgraph::attribute);
  declineUnless(found != node.subgraphs.end() && found->graph.inputs.size() == inputs);
  return *found;
}

ValueIds insertNode(Builder& builder, const NodeForm& form, Node node) {
  node.origin = {form.name, form.domain, form.kind, form.rest};
  ValueIds results = builder.insert(std::move(node));
  declineUnless(results.size() == form.outputs.size());
  return results;
}

/// Makes `carried` hold for a value that continues as `yielded`; returns whether it had to change.
bool widen(Type& carried, const Type& yielded) {
  if (!carried.ranked) return false;
  if (!yielded.ranked || yielded.rank() != carried.rank()) {
    carried = Type::unranked(carried.dtype);
    return true;
  }
  bool changed = false;
  for (int axis = 0; axis < carried.rank(); ++axis) {
    if (carried.shape[axis].isUnknown() || carried.shape[axis] == yielded.shape[axis]) continue;
    carried.shape[axis] = Dim::unknown();
    changed = true;
  }
  return changed;
}

/// The permutation that brings an axis to the front, where a scan has it.
Ints axisFirst(const Type& type, int64_t axis) {
  Ints perm = countUp(0, type.rank());
  if (axis == 0) return perm;
  declineUnless(type.ranked);
  const auto moved = perm.begin() + normalizedAxis(axis, type.rank());
  std::rotate(perm.begin(), moved, moved + 1);
  return perm;
}

/// The positions at which a list of scan directions is 1.
Ints reversedPositions(const std::optional<Ints>& directions) {
  Ints positions;
  for (int64_t i = 0; directions && i < std::ssize(*directions); ++i) {
    if ((*directions)[i] != 0) positions.push_back(i);
  }
  return positions;
}

}  // namespace

ValueIds ModelImporter::importControlFlow(const Site& site) {
  const NodeForm& node = site.node;
  declineUnless(isDefaultDomain(node.domain) && opset_ <= kNewestKnownOpset);
  declineUnless(node.subgraphs.size() == (node.kind == "If" ? 2 : 1));
  if (node.kind == "Scan") return importScan(site);
  declineUnless(node.attributes.empty() && (node.kind == "If" || node.kind == "Loop"));
  return node.kind == "If" ? importIf(site) : importLoop(site);
}

ValueIds ModelImporter::importIf(const Site& site) {
  declineUnless(site.inputs.size() == 1 && site.inputs[0] != ValueId::None);
  const Subgraph& whenTrue = subgraphOf(site.node, "then_branch", 0);
  const Subgraph& whenFalse = subgraphOf(site.node, "else_branch", 0);
  // Exporters guard a Squeeze in this way, and only the branch that runs gives the rank.
  const std::optional<Dims>& condition = graph_[site.inputs[0]].contents;
  if (condition && condition->size() == 1 && allStatic(*condition)) {
    const GraphForm& taken = (condition->front() != 0 ? whenTrue : whenFalse).graph;
    declineUnless(taken.outputs.size() == site.node.outputs.size());
    return importBody(taken, site.scope.builder, {}, site.scope);
  }
  return insertNode(site.scope.builder, site.node,
                    {.def = &opNamed("if"),
                     .operands = site.inputs,
                     .regions = {importRegion(whenTrue, {}, site.scope),
                                 importRegion(whenFalse, {}, site.scope)}});
}

RegionId ModelImporter::importIteration(const Site& site, std::vector<Type> arguments,
                                        size_t firstCarried, size_t firstYield, size_t carried) {
  const Subgraph& body = subgraphOf(site.node, "body", arguments.size());
  declineUnless(body.graph.outputs.size() >= firstYield + carried);
  while (true) {
    const RegionId region = importRegion(body, arguments, site.scope);
    bool changed = false;
    for (size_t i = 0; i < carried; ++i)
      changed |=
          widen(arguments[firstCarried + i], graph_[graph_[region].results[firstYield + i]].type);
    if (!changed) return region;
  }
}

ValueIds ModelImporter::importLoop(const Site& site) {
  constexpr size_t kControls = 2;
  declineUnless(site.inputs.size() >= kControls);
  const GraphForm& body = subgraphOf(site.node, "body", site.inputs.size()).graph;
  std::vector<Type> arguments;
  // Runtimes pass the trip number and the condition with the rank that the body declares.
  for (const DType dtype : {DType::I64, DType::Bool}) {
    const Type& declared = body.inputs[arguments.size()].type;
    arguments.push_back(declared.ranked ? Type{dtype, Dims(declared.rank(), 1)}
                                        : Type::unranked(dtype));
  }
  for (size_t i = kControls; i < site.inputs.size(); ++i) {
    declineUnless(site.inputs[i] != ValueId::None);
    arguments.push_back(graph_[site.inputs[i]].type);
  }
  std::vector<NodeId>& added = graph_[site.scope.builder.region()].nodes;
  const size_t firstNewNode = added.size();
  for (const auto plainer : {&ModelImporter::importUnrolled, &ModelImporter::importFillingLoop}) {
    try {
      return (this->*plainer)(site, body);
    } catch (const Declined&) {
      added.resize(firstNewNode);
    }
  }
  const RegionId region =
      importIteration(site, arguments, kControls, 1, arguments.size() - kControls);
  return insertNode(site.scope.builder, site.node,
                    {.def = &opNamed("loop"), .operands = site.inputs, .regions = {region}});
}

ValueIds ModelImporter::importScan(const Site& site) {
  NodeImport in(site.scope.builder, opset_, site.node.kind, site.inputs, {}, site.node.attributes);
  const int64_t scanned = in.integer("num_scan_inputs");
  const Attributes attributes = {
      {"scanned", scanned},
      {"reversed_inputs", reversedPositions(in.ints("scan_input_directions"))},
      {"reversed_outputs", reversedPositions(in.ints("scan_output_directions"))}};
  const Ints inputAxes = in.ints("scan_input_axes").value_or(Ints{});
  const Ints outputAxes = in.ints("scan_output_axes").value_or(Ints{});
  declineUnless(opset_ >= 9 && in.readAllAttributes() && scanned >= 1 &&
                scanned <= in.inputCount());
  const int64_t carried = in.inputCount() - scanned;
  Builder& builder = site.scope.builder;
  ValueIds operands = in.inputs();
  declineUnless(std::ssize(inputAxes) <= scanned);
  for (int i = 0; i < std::ssize(inputAxes); ++i) {
    const ValueId whole = in.input(static_cast<int>(carried + i));
    operands[carried + i] = builder.transpose(whole, axisFirst(builder.type(whole), inputAxes[i]));
  }
  std::vector<Type> arguments;
  for (int i = 0; i < in.inputCount(); ++i) {
    check(in.has(i), "missing input {}", i);
    Type& type = arguments.emplace_back(builder.type(operands[i]));
    if (i < carried) continue;
    declineUnless(in.rank(i) > 0);
    type.shape.erase(type.shape.begin());
  }
  const RegionId region = importIteration(site, arguments, 0, 0, carried);
  ValueIds results =
      insertNode(builder, site.node, {&opNamed("scan"), operands, attributes, {}, {region}});
  declineUnless(carried + outputAxes.size() <= results.size());
  for (size_t i = 0; i < outputAxes.size(); ++i) {
    ValueId& stack = results[carried + i];
    stack = builder.transpose(stack, inverted(axisFirst(builder.type(stack), outputAxes[i])));
  }
  return results;
}

}  // namespace reaxis::onnx
