#include "frontends/onnx/ops/spelling.h"

#include <algorithm>

#include "core/support/check.h"
#include "core/support/permutation.h"

namespace reaxis::onnx {

Importer importAs(const char* op, const Names& attributes) {
  return
      [=](NodeImport& in) { return in.addAll(op, in.inputs(), givenAttributes(in, attributes)); };
}

Spelling exportAs(const char* kind, int sinceOpset, const Names& attributes) {
  const auto write = [=](NodeExport& out) {
    return out.emit(kind, out.operands(), givenAttributes(out.op(), attributes));
  };
  return {.write = write, .kernel = kind, .sinceOpset = sinceOpset};
}

Attributes givenAttributes(NodeImport& in, const Names& attributes) {
  Attributes given;
  for (const auto& [onnxName, name] : attributes) in.copy(onnxName, given, name);
  return given;
}

Attributes givenAttributes(const Op& op, const Names& attributes) {
  Attributes given;
  for (const auto& [onnxName, name] : attributes) {
    if (const Attribute* value = op.attributes.find(name)) given.set(onnxName, *value);
  }
  return given;
}

std::string importWord(NodeImport& in, std::string_view attribute, const Names& words) {
  const auto found =
      std::ranges::find(words, in.text(attribute, words.front().first), &Names::value_type::first);
  declineUnless(found != words.end());
  return found->second;
}

std::string exportWord(std::string_view word, const Names& words) {
  const auto found = std::ranges::find(words, word, &Names::value_type::second);
  ensure(found != words.end(), "ONNX has a word for each choice");
  return found->first;
}

void declineUnknownTypes(const NodeImport& in) {
  constexpr int kHasSixBitFloats = 28;
  for (int i = 0; i < in.inputCount() && in.opset() >= kHasSixBitFloats; ++i)
    declineUnless(!in.has(i) || in.type(i).dtype != DType::Unknown);
}

ValueId asInt64(NodeExport& out, int operand) {
  const Operand& facts = out.op().operands[operand];
  if (facts.type.dtype == DType::I64 || facts.type.dtype == DType::Unknown)
    return out.operand(operand);
  if (facts.data) return out.builder().constant(facts.data->cast(DType::I64));
  return out.add("cast", {out.operand(operand)}, {{"to", DType::I64}});
}

ValueIds withIndices(NodeExport& out, int indices) {
  ValueIds operands = out.operands();
  if (out.op().type(indices).dtype != DType::I32) operands[indices] = asInt64(out, indices);
  return operands;
}

ValueId reshapedAtSource(NodeExport& out, int operand, const Dims& shape) {
  const Node* reshape = out.builder().graph().producer(out.operand(operand), "reshape");
  return out.builder().reshape(reshape != nullptr ? reshape->operands[0] : out.operand(operand),
                               shape);
}

Ints spatialAxes(int rank, bool channelsLast) {
  return channelsLast ? countUp(1, rank - 1) : countUp(2, rank);
}

bool hasShortRuns(const Op& op, int axis) {
  constexpr int64_t kShortRunBytes = 16;
  const Dim elements = product({op.shape(0).begin() + axis + 1, op.shape(0).end()});
  return provedAtMost(elements * byteWidth(op.type(0).dtype), kShortRunBytes);
}

double relativeSize(const Op& op, int operand) {
  constexpr int64_t kTypicalExtent = 64;
  const auto size = [](const Dims& shape) {
    double elements = 1;
    for (const Dim& extent : shape)
      elements *= static_cast<double>(extent.isStatic() ? extent.value() : kTypicalExtent);
    return std::max(elements, 1.0);
  };
  return size(op.shape(operand)) / size(op.results[0].shape);
}

bool wantsChannelsFirst(const TargetFacts& target) { return target.dataLayout.starts_with("NC"); }

}  // namespace reaxis::onnx
