#include "frontends/onnx/node_import.h"

#include <algorithm>

#include "core/eval/fold.h"
#include "core/ir/op_hooks.h"
#include "core/support/check.h"
#include "core/support/permutation.h"
#include "frontends/onnx/model.h"

namespace reaxis::onnx {
namespace {

// Enough for shape arithmetic. Weights are left to fold-constants.
constexpr int64_t kMaxEagerElements = 256;

template <class T>
T valueOr(const Attribute* value, std::string_view name, const std::optional<T>& fallback) {
  if (value != nullptr) {
    return withContext([&] { return fmt::format("attribute '{}'", name); },
                       [&] { return value->get<T>(); });
  }
  check(fallback.has_value(), "missing attribute '{}'", name);
  return *fallback;
}

bool isSmall(const Type& type) {
  return type.isStatic() && product(type.shape).value() <= kMaxEagerElements;
}

}  // namespace

NodeImport::NodeImport(Builder builder, int opset, const std::string& kind, ValueIds inputs,
                       std::vector<bool> wanted, const Attributes& attributes)
    : builder_(builder),
      opset_(opset),
      kind_(kind),
      inputs_(std::move(inputs)),
      wanted_(std::move(wanted)),
      attributes_(attributes),
      attributeCount_(attributes.end() - attributes.begin()) {
  while (!inputs_.empty() && inputs_.back() == ValueId::None) inputs_.pop_back();
}

ValueId NodeImport::input(int input) const {
  check(has(input), "missing input {}", input);
  return inputs_[input];
}

DType NodeImport::dtype(int input) const {
  declineUnless(type(input).dtype != DType::Unknown);
  return type(input).dtype;
}

const Dims& NodeImport::shape(int input) const {
  declineUnless(type(input).ranked);
  return type(input).shape;
}

void NodeImport::assumeRank(int input, int rank) {
  if (has(input) && !type(input).ranked)
    inputs_[input] = builder_.add("assume_rank", {inputs_[input]}, {{"rank", rank}});
}

const Tensor* NodeImport::constant(int input) const {
  return builder_.graph().constant(optionalInput(input));
}

std::optional<Dims> NodeImport::known(int input) const {
  if (!has(input)) return std::nullopt;
  const std::optional<Dims>& contents = builder_.graph()[inputs_[input]].contents;
  if (contents) return std::ranges::any_of(*contents, &Dim::isUnknown) ? std::nullopt : contents;
  const Tensor* data = constant(input);
  if (data == nullptr || !isInteger(data->dtype())) return std::nullopt;
  return toDims(data->values<int64_t>());
}

std::optional<Ints> NodeImport::listFrom(std::string_view name, int input) {
  if (!has(input)) return ints(name);
  const std::optional<Dims> list = known(input);
  declineUnless(list && allStatic(*list));
  return toInts(*list);
}

const Attribute* NodeImport::attribute(std::string_view name) {
  const Attribute* value = attributes_.find(name);
  if (value != nullptr && !contains(read_, value)) read_.push_back(value);
  return value;
}

int64_t NodeImport::integer(std::string_view name, std::optional<int64_t> fallback) {
  return valueOr(attribute(name), name, fallback);
}

double NodeImport::real(std::string_view name, std::optional<float> fallback) {
  return valueOr<double>(attribute(name), name, fallback);
}

std::string NodeImport::text(std::string_view name, std::optional<std::string> fallback) {
  return valueOr(attribute(name), name, fallback);
}

std::optional<Ints> NodeImport::ints(std::string_view name) {
  if (attribute(name) == nullptr) return std::nullopt;
  return toInts(valueOr<Dims>(attribute(name), name, std::nullopt));
}

std::optional<DType> NodeImport::elementType(std::string_view name) {
  if (attribute(name) == nullptr) return std::nullopt;
  const DType dtype = dtypeOfCode(integer(name));
  declineUnless(dtype != DType::Unknown);
  return dtype;
}

void NodeImport::copy(std::string_view onnxName, Attributes& attributes, std::string_view name) {
  if (const Attribute* value = attribute(onnxName)) attributes.set(name, *value);
}

ValueIds NodeImport::addAll(std::string_view op, ValueIds operands, Attributes attributes) {
  const OpDef& def = builtInOp(op);
  for (ValueId operand : operands) {
    if (operand == ValueId::None) continue;
    const Type& type = builder_.type(operand);
    declineUnless((type.ranked || def.acceptsUnranked) && type.dtype != DType::String);
  }
  // The kind names the node in messages; the importer fills in the origin that stays.
  ValueIds results =
      builder_.insert({&def, std::move(operands), std::move(attributes), {.kind = kind_}});
  Graph& graph = builder_.graph();
  const NodeId id = graph[builder_.region()].nodes.back();
  graph[id].origin = {};
  if (!std::ranges::all_of(results, [&](ValueId result) { return isSmall(graph[result].type); }))
    return results;
  Replacement folded = foldNode(builder_, graph[id], kMaxEagerElements * 16);
  return folded ? *folded : results;
}

ValueId NodeImport::reshape(ValueId value, const Dims& shape) {
  const Type& type = builder_.type(value);
  if ((type.ranked && type.shape == shape) || builder_.graph().constant(value) != nullptr)
    return builder_.reshape(value, shape);
  return add("reshape", {value}, {{"shape", shape}, {"allow_zero", true}});
}

int normalizedAxis(int64_t axis, int rank) {
  check(axis >= -rank && axis < rank, "expected an axis of a rank-{} value, found {}", rank, axis);
  return static_cast<int>(axis < 0 ? axis + rank : axis);
}

}  // namespace reaxis::onnx
