#include "frontends/onnx/omitted_ports.h"

#include <algorithm>

#include "core/support/check.h"
#include "core/support/permutation.h"
#include "frontends/onnx/envelope.h"

namespace reaxis::onnx {

NamedPorts namedPortsOf(const NodeForm& node) {
  NamedPorts named;
  for (const std::string& input : node.inputs) named.operands.push_back(!input.empty());
  for (const std::string& output : node.outputs) named.results.push_back(!output.empty());
  return named;
}

NamedPorts namedPortsOf(const Node& opaque, size_t results) {
  NamedPorts named;
  for (const ValueId operand : opaque.operands) named.operands.push_back(operand != ValueId::None);
  for (size_t i = 0; i < results; ++i) named.results.push_back(!isOmitted(opaque, i));
  return named;
}

bool isOmitted(const Node& opaque, size_t result) {
  const Attribute* omitted = opaque.attributes.find(kOmittedAttribute);
  return omitted != nullptr && contains(omitted->get<Dims>(), static_cast<int64_t>(result));
}

void noteOmitted(Node& opaque, const std::vector<bool>& namedResults) {
  check(!opaque.attributes.has(kOmittedAttribute), "the attribute name '{}' is reserved",
        kOmittedAttribute);
  Ints omitted;
  for (int64_t i = 0; i < std::ssize(namedResults); ++i) {
    if (!namedResults[i]) omitted.push_back(i);
  }
  if (!omitted.empty()) opaque.attributes.set(kOmittedAttribute, omitted);
}

ValueIds withGaps(const ValueIds& values, const std::vector<bool>& named) {
  ValueIds spread;
  size_t next = 0;
  for (const bool isNamed : named) spread.push_back(isNamed ? values.at(next++) : ValueId::None);
  return spread;
}

ValueIds insertWithGaps(Builder& builder, Node opaque, const std::vector<Type>& types,
                        const NamedPorts& named) {
  check(std::ranges::count(named.operands, true) == std::ssize(opaque.operands) &&
            std::ranges::count(named.results, true) == std::ssize(types),
        "expected the operands and results that the node had in its source");
  opaque.operands = withGaps(opaque.operands, named.operands);
  noteOmitted(opaque, named.results);
  std::vector<Type> allTypes;
  auto type = types.begin();
  for (const bool isNamed : named.results) allTypes.push_back(isNamed ? *type++ : Type::unranked());
  const ValueIds all = builder.insert(std::move(opaque), allTypes);
  ValueIds results;
  for (size_t i = 0; i < all.size(); ++i) {
    if (named.results[i]) results.push_back(all[i]);
  }
  return results;
}

}  // namespace reaxis::onnx
