// Sequences are no values of the IR, so the ops that make them stay opaque. An op that takes
// tensors out of a sequence looks back through those ops instead, and they die once nothing reads
// them. Optional values that are plain tensors go in the same way.
#include <deque>

#include "core/ir/op_hooks.h"
#include "core/support/check.h"
#include "core/support/permutation.h"
#include "frontends/onnx/envelope.h"
#include "frontends/onnx/ops/spelling.h"

namespace reaxis::onnx {
namespace {

constexpr int64_t kLongestSequence = 4096;

/// A tensor, or a part of one that is cut out when it is needed.
struct SequenceElement {
  ValueId whole;
  std::optional<int> axis;
  Dim first, count;
  bool dropsAxis = false;

  ValueId value(NodeImport& in) const {
    if (!axis) return whole;
    Dims shape = in.builder().type(whole).shape;
    Dims start(shape.size(), 0);
    Dims stop = shape;
    start[*axis] = first;
    stop[*axis] = first + count;
    shape[*axis] = count;
    if (dropsAxis) shape.erase(shape.begin() + *axis);
    return in.reshape(in.add("slice", {whole}, {{"start", start}, {"stop", stop}}), shape);
  }
};

using Sequence = std::deque<SequenceElement>;

/// The standard op that makes a value which is no tensor.
const Node& opaqueMakerOf(const Graph& graph, ValueId value) {
  declineUnless(value != ValueId::None && graph[value].producer != NodeId::None);
  const Node& node = graph[graph[value].producer];
  declineUnless(isOpaque(*node.def) && isDefaultDomain(node.origin.domain) && node.regions.empty());
  return node;
}

ValueId operandOrNone(const Node& node, size_t index) {
  return index < node.operands.size() ? node.operands[index] : ValueId::None;
}

Dims knownElements(const Graph& graph, ValueId value) {
  declineUnless(value != ValueId::None);
  const Tensor* data = graph.constant(value);
  if (data != nullptr && isInteger(data->dtype())) return toDims(data->values<int64_t>());
  const std::optional<Dims>& contents = graph[value].contents;
  declineUnless(contents && std::ranges::none_of(*contents, &Dim::isUnknown));
  return *contents;
}

/// A position that may count from the end, among `places` in a sequence of `size`.
int64_t positionIn(const Graph& graph, ValueId value, int64_t size, int64_t places) {
  const Dims given = knownElements(graph, value);
  declineUnless(given.size() == 1 && allStatic(given));
  const int64_t position = given[0].value() < 0 ? given[0].value() + size : given[0].value();
  declineUnless(position >= 0 && position < places);
  return position;
}

int64_t integerOf(const Node& node, const char* attribute, int64_t fallback) {
  const Attribute* value = node.attributes.find(attribute);
  return value != nullptr ? value->get<int64_t>() : fallback;
}

/// A sequence of any length, whose elements lie along one axis of a tensor.
struct SequenceRows {
  ValueId whole;
  int axis;
  bool dropsAxis;
};

/// Whether a SplitToSequence cuts its axis into single entries.
bool splitsIntoRows(const Graph& graph, const Node& split) {
  const ValueId size = operandOrNone(split, 1);
  return size == ValueId::None ||
         (graph[size].type.rank() == 0 && knownElements(graph, size) == Dims{1});
}

// The standard ignores `keepdims` beside a size. ONNX Runtime heeds it, and PyTorch counts on that.
SequenceRows operandOfSplit(const Graph& graph, const Node& split) {
  const ValueId whole = operandOrNone(split, 0);
  declineUnless(whole != ValueId::None && graph[whole].type.ranked);
  return {whole, normalizedAxis(integerOf(split, "axis", 0), graph[whole].type.rank()),
          integerOf(split, "keepdims", 1) == 0 && splitsIntoRows(graph, split)};
}

Sequence partsOfSplit(const Graph& graph, const Node& split) {
  const auto [whole, axis, dropsAxis] = operandOfSplit(graph, split);
  const Dim& extent = graph[whole].type.shape[axis];
  const ValueId given = operandOrNone(split, 1);
  Dims sizes = given == ValueId::None ? Dims{1} : knownElements(graph, given);
  if (given == ValueId::None || graph[given].type.rank() == 0) {
    const Dim size = sizes[0];
    declineUnless(!provedAtMost(size, 0));
    const Dim count = exactDiv(extent, size).value_or(ceilDiv(extent, size));
    declineUnless(count.isStatic() && count.value() <= kLongestSequence);
    sizes.assign(count.value(), size);
    if (!sizes.empty()) sizes.back() = extent - size * (count - 1);
  }
  Sequence parts;
  Dim first = 0;
  for (const Dim& size : sizes) {
    declineUnless(!provedAtMost(size, -1));
    parts.push_back({whole, axis, first, size, dropsAxis});
    first = first + size;
  }
  declineUnless(!provedDifferent(first, extent));
  return parts;
}

Sequence elementsOfSequence(const Graph& graph, ValueId value) {
  std::vector<const Node*> edits;
  const Node* source = &opaqueMakerOf(graph, value);
  while (contains(Strings{"SequenceInsert", "SequenceErase", "Identity"}, source->origin.kind)) {
    declineUnless(std::ssize(edits) < kLongestSequence);
    if (source->origin.kind != "Identity") edits.push_back(source);
    source = &opaqueMakerOf(graph, operandOrNone(*source, 0));
  }
  Sequence sequence;
  if (source->origin.kind == "SplitToSequence") {
    sequence = partsOfSplit(graph, *source);
  } else {
    declineUnless(source->origin.kind == "SequenceConstruct" ||
                  source->origin.kind == "SequenceEmpty");
    for (ValueId operand : source->operands) sequence.push_back({operand});
  }
  for (auto edit = edits.rbegin(); edit != edits.rend(); ++edit) {
    const bool inserts = (*edit)->origin.kind == "SequenceInsert";
    const int64_t size = std::ssize(sequence);
    const int64_t places = inserts ? size + 1 : size;
    const ValueId given = operandOrNone(**edit, inserts ? 2 : 1);
    declineUnless(places > 0);
    const auto place =
        sequence.begin() +
        (given == ValueId::None ? places - 1 : positionIn(graph, given, size, places));
    if (inserts) {
      sequence.insert(place, {operandOrNone(**edit, 1)});
    } else {
      sequence.erase(place);
    }
  }
  declineUnless(std::ranges::count(sequence, ValueId::None, &SequenceElement::whole) == 0);
  return sequence;
}

ValueIds pickKnownElement(NodeImport& in) {
  const Graph& graph = in.builder().graph();
  const Sequence sequence = elementsOfSequence(graph, in.input(0));
  const int64_t size = std::ssize(sequence);
  return {sequence[positionIn(graph, in.input(1), size, size)].value(in)};
}

ValueIds countKnownElements(NodeImport& in) {
  const Sequence sequence = elementsOfSequence(in.builder().graph(), in.input(0));
  return {in.builder().constant(Tensor::list({std::ssize(sequence)}).reshaped({}))};
}

ValueIds joinKnownElements(NodeImport& in) {
  const int64_t axis = in.integer("axis");
  const bool addsAxis = in.flag("new_axis", false);
  ValueIds parts;
  for (const SequenceElement& element : elementsOfSequence(in.builder().graph(), in.input(0))) {
    ValueId& part = parts.emplace_back(element.value(in));
    if (!addsAxis) continue;
    Type type = in.builder().type(part);
    declineUnless(type.ranked);
    type.shape.insert(type.shape.begin() + normalizedAxis(axis, type.rank() + 1), 1);
    part = in.reshape(part, type.shape);
  }
  declineUnless(!parts.empty());
  return in.addAll("concat", parts, {{"axis", axis}});
}

SequenceRows rowsOfSequence(NodeImport& in) {
  const Graph& graph = in.builder().graph();
  const Node& split = opaqueMakerOf(graph, in.input(0));
  declineUnless(split.origin.kind == "SplitToSequence" && splitsIntoRows(graph, split));
  return operandOfSplit(graph, split);
}

ValueIds pickRow(NodeImport& in) {
  const auto [whole, axis, dropsAxis] = rowsOfSequence(in);
  declineUnless(product(in.shape(1)) == 1);
  const ValueId position = in.reshape(in.input(1), dropsAxis ? Dims{} : Dims{1});
  return in.addAll("gather", {whole, position}, {{"axis", axis}});
}

ValueIds countRows(NodeImport& in) {
  const auto [whole, axis, dropsAxis] = rowsOfSequence(in);
  return {in.reshape(in.builder().list({in.builder().type(whole).shape[axis]}), {})};
}

ValueIds joinRows(NodeImport& in) {
  const auto [whole, axis, dropsAxis] = rowsOfSequence(in);
  Dims shape = in.builder().type(whole).shape;
  if (!dropsAxis) shape.insert(shape.begin() + axis + 1, 1);
  const bool addsAxis = in.flag("new_axis", false);
  const int rank = static_cast<int>(shape.size());
  const int place = normalizedAxis(in.integer("axis"), addsAxis ? rank : rank - 1);
  Ints perm = countUp(0, rank);
  perm.erase(perm.begin() + axis);
  perm.insert(perm.begin() + place, axis);
  const ValueId stacked = in.builder().transpose(in.reshape(whole, shape), perm);
  if (addsAxis) return {stacked};
  shape = permuted(shape, perm);
  shape[place + 1] = shape[place] * shape[place + 1];
  shape.erase(shape.begin() + place);
  return {in.reshape(stacked, shape)};
}

Importer firstThatSuits(Importer first, Importer second) {
  return [first = std::move(first), second = std::move(second)](NodeImport& in) {
    try {
      return first(in);
    } catch (const Declined&) {
      return second(in);
    }
  };
}

/// The tensor that an optional value is known to hold.
ValueId heldTensor(NodeImport& in) {
  if (in.type(0).dtype != DType::Unknown) return in.input(0);
  const Node& maker = opaqueMakerOf(in.builder().graph(), in.input(0));
  declineUnless(maker.origin.kind == "Optional" && operandOrNone(maker, 0) != ValueId::None);
  return maker.operands[0];
}

}  // namespace

void addSequenceMappings(Mappings& table) {
  table.imports["SequenceAt"] = firstThatSuits(pickKnownElement, pickRow);
  table.imports["SequenceLength"] = firstThatSuits(countKnownElements, countRows);
  table.imports["ConcatFromSequence"] = firstThatSuits(joinKnownElements, joinRows);
  table.imports["OptionalGetElement"] = [](NodeImport& in) { return ValueIds{heldTensor(in)}; };
  table.imports["OptionalHasElement"] = [](NodeImport& in) {
    const bool holds = in.has(0) && heldTensor(in) != ValueId::None;
    return ValueIds{in.builder().constant(Tensor::scalar(DType::Bool, holds ? 1 : 0))};
  };
}

}  // namespace reaxis::onnx
