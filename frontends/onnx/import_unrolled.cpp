// A Loop that only computes shapes or fills a sequence is run while it is read, if the number of
// its iterations is known. Its results are then understood as well as any others.
#include <algorithm>

#include "frontends/onnx/importer.h"

namespace reaxis::onnx {
namespace {

constexpr int64_t kMostUnrolledTrips = 256;

bool hasKnownElements(const Value& value) {
  return value.contents && std::ranges::none_of(*value.contents, &Dim::isUnknown);
}

int64_t knownNumber(const Value& value) {
  declineUnless(value.contents && value.contents->size() == 1 && allStatic(*value.contents));
  return value.contents->front().value();
}

ValueId stackedRows(Builder& builder, ValueIds rows) {
  declineUnless(!rows.empty());
  for (ValueId& row : rows) {
    Type type = builder.type(row);
    declineUnless(type.ranked);
    type.shape.insert(type.shape.begin(), 1);
    row = builder.reshape(row, type.shape);
  }
  return builder.add("concat", rows, {{"axis", 0}});
}

}  // namespace

ValueIds ModelImporter::importUnrolled(const Site& site, const GraphForm& body) {
  Builder& builder = site.scope.builder;
  ValueIds carried(site.inputs.begin() + 2, site.inputs.end());
  const auto isShape = [&](ValueId id) { return hasKnownElements(graph_[id]); };
  const bool fillsSequence = std::ranges::any_of(carried, [&](ValueId id) {
    const Node* maker = graph_.producer(id, "opaque");
    return maker != nullptr && maker->origin.kind.starts_with("Sequence") &&
           graph_[id].type.dtype == DType::Unknown;
  });
  declineUnless(fillsSequence || std::ranges::all_of(carried, isShape));
  declineUnless(body.outputs.size() == site.node.outputs.size() + 1 &&
                body.outputs.size() > carried.size());
  const bool isCounted = site.inputs[0] != ValueId::None;
  const int64_t trips = isCounted ? knownNumber(graph_[site.inputs[0]]) : INT64_MAX;
  const auto control = [&](int argument, DType dtype, int64_t value) {
    const Ints shape(body.inputs[argument].type.rank(), 1);
    return builder.constant(Tensor::of(dtype, shape, Ints{value}));
  };
  // What is left must suffice to read the loop as a loop after all.
  const int64_t reserve = nodesLeft_ / 2;
  std::vector<ValueIds> rows(body.outputs.size() - 1 - carried.size());
  bool goesOn = site.inputs[1] == ValueId::None || knownNumber(graph_[site.inputs[1]]) != 0;
  for (int64_t trip = 0; trip < trips && goesOn; ++trip) {
    declineUnless(trip < kMostUnrolledTrips && nodesLeft_ > reserve);
    ValueIds arguments = {control(0, DType::I64, trip), control(1, DType::Bool, 1)};
    arguments.insert(arguments.end(), carried.begin(), carried.end());
    const ValueIds yields = importBody(body, builder, arguments, site.scope);
    declineUnless(fillsSequence || std::ranges::all_of(yields, isShape));
    goesOn = knownNumber(graph_[yields[0]]) != 0;
    std::copy_n(yields.begin() + 1, carried.size(), carried.begin());
    for (size_t i = 0; i < rows.size(); ++i) rows[i].push_back(yields[1 + carried.size() + i]);
  }
  for (const ValueIds& stack : rows) carried.push_back(stackedRows(builder, stack));
  return carried;
}

}  // namespace reaxis::onnx
