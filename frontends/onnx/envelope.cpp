#include "frontends/onnx/envelope.h"

#include <algorithm>

#include "core/shape/polynomial.h"
#include "core/support/permutation.h"
#include "frontends/onnx/codec.h"

namespace reaxis::onnx {
namespace {

// The number is the version of what the attribute holds, since text IR stores it.
constexpr std::string_view kEnvelopeAttribute = "onnx.envelope.v1";
constexpr std::string_view kNeverZeroAttribute = "onnx.never_zero";

/// The printed forms of factors whose product is 0 only if one of them is.
Strings factorsOf(const Dim& extent) {
  const std::vector<Term> terms = termsOf(extent);
  if (terms.size() != 1) return {toString(extent)};
  Strings factors;
  for (const AtomPtr& atom : terms[0].atoms) factors.push_back(atom->text);
  return factors;
}

}  // namespace

std::optional<int> fixedOpset(const Graph& graph) {
  const Attribute* opset = graph.attributes.find(kOpsetAttribute);
  if (opset == nullptr) return std::nullopt;
  return static_cast<int>(std::clamp<int64_t>(opset->get<int64_t>(), 1, INT32_MAX));
}

// As a tensor, which dumps elide.
void storeEnvelope(Graph& graph, const Model& envelope) {
  const auto bytes = std::make_shared<const std::string>(toBytes(envelope));
  graph.attributes.set(kEnvelopeAttribute, Tensor::borrow(DType::U8, {std::ssize(*bytes)},
                                                          std::as_bytes(std::span(*bytes)), bytes));
}

bool hasEnvelope(const Graph& graph) { return graph.attributes.has(kEnvelopeAttribute); }

std::optional<Model> loadEnvelope(const Graph& graph) {
  const Attribute* stored = graph.attributes.find(kEnvelopeAttribute);
  if (stored == nullptr) return std::nullopt;
  const auto tensor = std::make_shared<const Tensor>(stored->get<Tensor>());
  return decodeModel({tensor->bytes(), tensor});
}

GraphForm shellOf(const GraphForm& graph) {
  return {graph.name, graph.inputs, graph.outputs, graph.valueInfos, {}, {}, graph.rest};
}

void noteNeverZero(Graph& graph, const Dim& extent) {
  // Forgetting a fact only costs a longer spelling, and keeps look-ups short.
  constexpr size_t kMaxFacts = 256;
  if (extent.isStatic() || extent.isUnknown() || isNeverZero(graph, extent)) return;
  const Attribute* stored = graph.attributes.find(kNeverZeroAttribute);
  Strings facts = stored == nullptr ? Strings{} : stored->get<Strings>();
  for (std::string& factor : factorsOf(extent)) {
    if (facts.size() < kMaxFacts && !contains(facts, factor)) facts.push_back(std::move(factor));
  }
  graph.attributes.set(kNeverZeroAttribute, std::move(facts));
}

bool isNeverZero(const Graph& graph, const Dim& extent) {
  if (provedAtMost(1, extent)) return true;
  const Attribute* stored = graph.attributes.find(kNeverZeroAttribute);
  return stored != nullptr &&
         std::ranges::all_of(factorsOf(extent), [&](const std::string& factor) {
           return contains(stored->get<Strings>(), factor);
         });
}

Type labelsOf(const Type& type) {
  Type labels{.dtype = type.dtype, .shape = type.shape, .ranked = type.ranked};
  for (Dim& extent : labels.shape) {
    const std::string* symbol = extent.symbolName();
    if (!extent.isStatic() && (symbol == nullptr || symbol->starts_with('?')))
      extent = Dim::unknown();
  }
  return labels;
}

}  // namespace reaxis::onnx
