// A product of codes whose sums are only cast to floats, as dynamic quantization leaves it, is a
// float product. Constant codes stay codes, behind a dequantize with the scale 1. A bias that is
// added to the sums before the cast is cast too.
//
//     %sums = matmul_integer(%q, %w, %zero)        %a = sub(cast(%q), cast(%zero))
//     %y = cast(%sums) {to = f32}              =>  %y = matmul(%a, dequantize(%w, 1))
#include "core/ir/op_hooks.h"
#include "core/ops/operands.h"
#include "passes/recognise/idioms.h"

namespace reaxis {
namespace {

/// `zero` broadcasts against `codes`, or is None.
ValueId centredCodes(Builder& builder, ValueId codes, ValueId zero) {
  const Graph& graph = builder.graph();
  const Tensor* knownZero = graph.constant(zero);
  if (graph.constant(codes) != nullptr && (zero == ValueId::None || knownZero != nullptr)) {
    const Ints shape = knownZero != nullptr ? knownZero->shape() : Ints{};
    const Floats ones(product(toDims(shape)).value(), 1);
    return builder.add("dequantize",
                       {codes, builder.constant(Tensor::of(DType::F32, shape, ones)), zero});
  }
  const auto real = [&](ValueId x) { return builder.add("cast", {x}, {{"to", DType::F32}}); };
  if (zero == ValueId::None) return real(codes);
  const ValueId offset = real(zero);
  const Node* source = graph.producer(codes, "dynamic_quantize");
  if (source == nullptr || source->results[0] != codes || source->results[kZeroPoint] != zero ||
      builder.type(source->operands[0]).dtype != DType::F32)
    return builder.add("sub", {real(codes), offset});
  // The same numbers without the way through bytes, which back ends leave to slow kernels.
  const ValueId steps =
      builder.add("round", {builder.add("div", {source->operands[0], source->results[kScale]})});
  const ValueId raised = builder.add("max", {steps, builder.add("neg", {offset})});
  const ValueId lastCode = builder.constant(Tensor::scalar(DType::F32, UINT8_MAX));
  return builder.add("min", {raised, builder.add("sub", {lastCode, offset})});
}

/// The floats for `sums`, if that is a product of codes which nothing else reads.
std::optional<ValueId> floatProductFor(const Match& match, ValueId sums) {
  const Node* conv = match.graph().producer(sums, "conv_integer");
  const Node* node = conv != nullptr ? conv : match.graph().producer(sums, "matmul_integer");
  if (node == nullptr || !match.hasOneReader(sums) || !match.isInSameRegion(sums))
    return std::nullopt;
  const Op op = match.graph().op(*node);
  // Zero points follow the result's axes, which are the operands' own only in these forms.
  const bool linesUp = conv != nullptr
                           ? layoutOf(op, *op.def->findAttribute("kernel_layout")).isChannelsFirst()
                           : op.attributes.empty();
  if (!linesUp) return std::nullopt;
  Builder& builder = match.builder();
  ValueIds factors;
  for (const int side : {kA, kB}) {
    ValueId zero = op.has(side + 2) ? node->operands[side + 2] : ValueId::None;
    if (zero != ValueId::None) {
      Dims shape = op.shape(side + 2);
      if (conv != nullptr) shape.resize(op.rank(side), 1);
      zero = builder.reshape(zero, product(shape) == 1 ? Dims{} : shape);
    }
    factors.push_back(centredCodes(builder, node->operands[side], zero));
  }
  return builder.add(conv != nullptr ? "conv" : "matmul", factors, op.attributes);
}

Replacement productOfCastSums(const Match& match) {
  if (match.op().results[0].dtype != DType::F32) return std::nullopt;
  if (const auto product = floatProductFor(match, match.operand(0))) return ValueIds{*product};
  const Node* sum = match.producer(0, "add");
  if (sum == nullptr || !match.hasOneReader(match.operand(0))) return std::nullopt;
  Builder& builder = match.builder();
  for (const int side : {0, 1}) {
    const std::optional<ValueId> product = floatProductFor(match, sum->operands[side]);
    if (!product) continue;
    const ValueId bias = builder.add("cast", {sum->operands[1 - side]}, {{"to", DType::F32}});
    return ValueIds{builder.add("add", {*product, bias})};
  }
  return std::nullopt;
}

}  // namespace

bool recogniseScaledProducts(Graph& graph) {
  return applyRewrites(graph, {{"scaled-product", {"cast"}, productOfCastSums}});
}

}  // namespace reaxis
