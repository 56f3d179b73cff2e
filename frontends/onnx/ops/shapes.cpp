// Constants, views and shape readers on their way in. The exporter spells them in spell_views.cpp.
#include <algorithm>

#include "core/shape/bounds.h"
#include "core/support/check.h"
#include "core/support/permutation.h"
#include "frontends/onnx/envelope.h"
#include "frontends/onnx/mapping.h"

namespace reaxis::onnx {
namespace {

ValueIds importConstant(NodeImport& in) {
  const auto constant = [&](Tensor data) {
    return ValueIds{in.builder().constant(std::move(data))};
  };
  if (const Attribute* value = in.attribute("value")) return constant(value->get<Tensor>());
  if (const Attribute* value = in.attribute("value_int"))
    return constant(Tensor::list({value->get<int64_t>()}).reshaped({}));
  if (const std::optional<Ints> values = in.ints("value_ints"))
    return constant(Tensor::list(*values));
  if (const Attribute* value = in.attribute("value_float"))
    return constant(Tensor::scalar(DType::F32, value->get<double>()));
  const Attribute* values = in.attribute("value_floats");
  declineUnless(values != nullptr);
  return constant(
      Tensor::of(DType::F32, {std::ssize(values->get<Floats>())}, values->get<Floats>()));
}

ValueIds importDropout(NodeImport& in) {
  in.attribute("ratio");
  in.attribute("seed");
  declineUnless(!in.has(2) || in.known(2) == Dims{0});
  return {in.input(0)};
}

ValueIds importTranspose(NodeImport& in) {
  std::optional<Ints> perm = in.ints("perm");
  if (!perm) {
    perm = countUp(0, in.rank(0));
    std::ranges::reverse(*perm);
  }
  in.assumeRank(0, static_cast<int>(perm->size()));
  return in.addAll("transpose", {in.input(0)}, {{"perm", *perm}});
}

ValueIds importReshape(NodeImport& in) {
  declineUnless(in.type(1).isStatic());
  const ValueId result =
      in.add("reshape", in.inputs(), {{"allow_zero", in.flag("allowzero", false)}});
  const Dims given = in.known(1).value_or(Dims{});
  if (contains(given, -1) && in.builder().region() == RegionId::Body) {
    for (size_t axis = 0; axis < given.size(); ++axis) {
      if (given[axis] != -1)
        noteNeverZero(in.builder().graph(), in.builder().type(result).shape[axis]);
    }
  }
  return {result};
}

/// Declines a shape too complicated to be a Dim.
ValueIds reshaped(NodeImport& in, const Dims& shape) {
  declineUnless(std::ranges::none_of(shape, &Dim::isUnknown));
  return {in.reshape(in.input(0), shape)};
}

ValueIds importFlatten(NodeImport& in) {
  const Dims& shape = in.shape(0);
  const int64_t given = in.integer("axis", 1);
  const int64_t axis = given == in.rank(0) ? given : normalizedAxis(given, in.rank(0));
  return reshaped(in, {product({shape.begin(), shape.begin() + axis}),
                       product({shape.begin() + axis, shape.end()})});
}

ValueIds importSqueeze(NodeImport& in) {
  const std::optional<Ints> axes = in.listFrom("axes", 1);
  Dims shape = in.shape(0);
  // Runtimes disagree on an empty list.
  declineUnless(!axes || !axes->empty());
  for (int64_t axis : axes.value_or(Ints{})) {
    Dim& extent = shape[normalizedAxis(axis, in.rank(0))];
    check(!provedDifferent(extent, 1), "expected an extent of 1 on axis {}, found {}", axis,
          in.shape(0));
    extent = Dim::unknown();
  }
  for (Dim& extent : shape) {
    declineUnless(axes || extent == 1 || provedDifferent(extent, 1));
    if (!axes && extent == 1) extent = Dim::unknown();
  }
  std::erase_if(shape, std::mem_fn(&Dim::isUnknown));
  return reshaped(in, shape);
}

ValueIds importUnsqueeze(NodeImport& in) {
  std::optional<Ints> axes = in.listFrom("axes", 1);
  check(axes.has_value(), "missing the axes");
  Dims shape = in.shape(0);
  const int64_t rank = in.rank(0) + std::ssize(*axes);
  checkRankLimit(rank);
  for (int64_t& axis : *axes) axis = normalizedAxis(axis, static_cast<int>(rank));
  std::ranges::sort(*axes);
  check(std::ranges::adjacent_find(*axes) == axes->end(), "expected distinct axes, found {}",
        *axes);
  for (int64_t axis : *axes) shape.insert(shape.begin() + axis, 1);
  return reshaped(in, shape);
}

ValueIds importShape(NodeImport& in) {
  const int64_t rank = in.rank(0);
  const auto bound = [&](const char* name, int64_t fallback) {
    const int64_t given = in.integer(name, fallback);
    return std::clamp<int64_t>(given < 0 ? given + rank : given, 0, rank);
  };
  const int64_t start = bound("start", 0);
  const int64_t end = std::max(start, bound("end", rank));
  return {in.builder().list({in.shape(0).begin() + start, in.shape(0).begin() + end})};
}

ValueIds importSize(NodeImport& in) {
  const Dim size = product(in.shape(0));
  declineUnless(!size.isUnknown());
  return {in.reshape(in.builder().list({size}), {})};
}

}  // namespace

void addShapeMappings(Mappings& table) {
  table.imports["Constant"] = importConstant;
  table.imports["Identity"] = [](NodeImport& in) { return ValueIds{in.input(0)}; };
  table.imports["Dropout"] = importDropout;
  table.imports["Transpose"] = importTranspose;
  table.imports["Reshape"] = importReshape;
  table.imports["Flatten"] = importFlatten;
  table.imports["Squeeze"] = importSqueeze;
  table.imports["Unsqueeze"] = importUnsqueeze;
  table.imports["Shape"] = importShape;
  table.imports["Size"] = importSize;
}

}  // namespace reaxis::onnx
