// Joining values along an axis, and parting them again.
#include "core/ir/padding_rule.h"
#include "core/ops/support.h"
#include "core/shape/bounds.h"

namespace reaxis {
namespace {

Types inferConcat(const Op& op) {
  Type result{commonDType(op, 0, op.operandCount()), op.shape(0)};
  for (int i = 1; i < op.operandCount(); ++i) {
    checkRank(op, i, op.rank(0));
    for (int axis = 0; axis < op.rank(0); ++axis) {
      Dim& extent = result.shape[axis];
      const Dim& next = op.shape(i)[axis];
      extent =
          axis == op.axis() ? extent + next : sameExtent(extent, next, "the extents off the axis");
    }
  }
  return {result};
}

AxisRule concatRule(const Op& op) {
  AxisRule rule = AxisRule::carried(op.rank(0), op.operandCount());
  Dims lengths;
  for (const Operand& operand : op.operands) lengths.push_back(operand.type.shape[op.axis()]);
  rule.labels[op.axis()] = {Role::Touched, commonGrain(lengths)};
  return rule;
}

void concatPadding(const Op& op, PaddingRule& rule) { rule.joined = op.axis(); }

Tensors evaluateConcat(const Op& op) {
  const Ints shape = resultShape(op);
  const int64_t rows = splitAt(shape, op.axis()).outer;
  return {Tensor::build(op.results[0].dtype, shape, [&](std::span<std::byte> out) {
    auto next = out.begin();
    for (int64_t row = 0; row < rows; ++row) {
      for (const Operand& operand : op.operands) {
        const int64_t length = operand.data->byteSize() / rows;
        next = std::copy_n(operand.data->bytes().begin() + row * length, length, next);
      }
    }
  })};
}

void canonicalizeSplit(Op& op) {
  check(op.has(1) != op.attributes.has("sizes"),
        "expected the sizes as either an operand or an attribute");
  if (const std::optional<Dims> sizes = op.known(1)) {
    op.attributes.set("sizes", *sizes);
    op.dropOperand(1);
  }
}

Types inferSplit(const Op& op) {
  checkRank(op, 1, 1);
  const int64_t parts = op.has(1) ? op.shape(1)[0].value() : std::ssize(op.dims("sizes"));
  check(parts >= 1 && parts <= kMaxListLength, "expected 1 to {} parts, found {}", kMaxListLength,
        parts);
  const Dims sizes = op.has(1) ? Dims(parts, Dim::unknown()) : op.dims("sizes");
  sameExtent(op.shape(0)[op.axis()], std::accumulate(sizes.begin(), sizes.end(), Dim(0)),
             "the sum of the sizes");
  Types results(sizes.size(), op.type(0));
  for (size_t i = 0; i < sizes.size(); ++i) results[i].shape[op.axis()] = sizes[i];
  return results;
}

AxisRule splitRule(const Op& op) {
  AxisRule rule = AxisRule::carried(op.rank(0), 1, static_cast<int>(op.results.size()));
  Dims lengths = op.has(1) ? Dims{1} : op.dims("sizes");
  lengths.push_back(op.shape(0)[op.axis()]);
  rule.labels[op.axis()] = {Role::Touched, commonGrain(lengths)};
  return rule;
}

void splitPadding(const Op& op, PaddingRule& rule) {
  if (op.has(1)) return;
  rule.joined = op.axis();
  rule.refit = [](Op& padded) {
    Dims sizes;
    for (const Type& part : padded.results) sizes.push_back(part.shape[padded.axis()]);
    padded.attributes.set("sizes", sizes);
  };
}

Tensors evaluateSplit(const Op& op) {
  StridedView part{op.data(0).shape(), rowMajorStrides(op.data(0).shape())};
  Tensors results;
  for (int64_t size : op.ints("sizes")) {
    part.shape[op.axis()] = size;
    results.push_back(copyStrided(op.data(0), part));
    part.offset += size * part.strides[op.axis()];
  }
  return results;
}

}  // namespace

void addConcatOps(OpDefs& ops) {
  ops.push_back({
      .name = "concat",
      .summary = "Joins its operands along an axis.",
      .operands = {{"first"}, {"rest", Arity::Variadic}},
      .attributes = {{"axis", Kind::Axis}},
      .infer = inferConcat,
      .axes = concatRule,
      .evaluate = evaluateConcat,
      .isIdentity = [](const Op& op) { return op.operandCount() == 1; },
      .copiedOperands = -1,
      .traits = withTraits(
          {.padding = concatPadding, .example = "(f32[2, 4, 5], f32[2, 6, 5]) {axis = 1}"}),
  });
  ops.push_back({
      .name = "split",
      .summary = "Cuts x along an axis into parts of the given sizes.",
      .operands = {{"x"}, {"sizes", Arity::Optional}},
      .attributes = {{"axis", Kind::Axis},
                     {.name = "sizes", .kind = Kind::Lengths, .optional = true}},
      .canonicalize = canonicalizeSplit,
      .infer = inferSplit,
      .axes = splitRule,
      .evaluate = evaluateSplit,
      .isIdentity = [](const Op& op) { return op.results.size() == 1; },
      .copiedOperands = 1,
      .traits = withTraits(
          {.padding = splitPadding, .example = "(f32[2, 10, 5]) {axis = 1, sizes = [4, 6]}"}),
  });
}

}  // namespace reaxis
