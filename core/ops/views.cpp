// Ops that only look at the same elements in another way. ConvertLayout dissolves them.
#include "core/bounds.h"
#include "core/ops/support.h"

namespace reaxis {
namespace {

Types inferTranspose(const Op& op) {
  const Ints perm = op.ints("perm");
  check(std::ssize(perm) == op.rank(0) && isPermutation(perm),
        "expected a permutation of {} axes, found {}", op.rank(0), perm);
  return {{op.type(0).dtype, permuted(op.shape(0), perm)}};
}

// The axes are pinned because a transpose that cannot be dissolved stays exactly as it is.
AxisRule transposeRule(const Op& op) {
  const Ints perm = op.ints("perm");
  return {std::vector<Label>(perm.size(), {Role::Pinned}),
          {AxisRule::run(0, op.rank(0))},
          {{std::vector<int>(perm.begin(), perm.end())}}};
}

/// Replaces 0 by the operand's extent, and -1 by what is left.
Dims resolveShape(const Op& op, Dims shape) {
  check(std::ranges::count(shape, -1) <= 1, "expected at most one extent of -1, found {}", shape);
  for (int axis = 0; axis < std::ssize(shape); ++axis) {
    if (shape[axis] != 0 || op.flag("allow_zero")) continue;
    check(!op.type(0).ranked || axis < op.rank(0), "extent {} of {} copies an axis that {} lacks",
          axis, shape, op.type(0));
    shape[axis] = op.type(0).ranked ? op.shape(0)[axis] : Dim::unknown();
  }
  const auto rest = std::ranges::find(shape, -1);
  if (rest == shape.end()) return shape;
  *rest = 1;
  const Dim others = product(shape);
  check(others != 0, "an extent of -1 is ambiguous beside one of 0");
  *rest = op.type(0).ranked ? floorDiv(product(op.shape(0)), others) : Dim::unknown();
  return shape;
}

void canonicalizeReshape(Op& op) {
  check(op.has(1) != op.attributes.has("shape"),
        "expected the shape as either an operand or an attribute");
  const std::optional<Dims> given = op.has(1) ? op.known(1) : op.dims("shape");
  if (!given) return;
  const Dims shape = resolveShape(op, *given);
  if (std::ranges::any_of(shape, &Dim::isUnknown)) return;
  if (op.has(1)) op.dropOperand(1);
  op.attributes = {{"shape", shape}, {"allow_zero", contains(shape, 0)}};
}

Types inferReshape(const Op& op) {
  if (op.has(1)) {
    checkRank(op, 1, 1);
    const int64_t rank = op.shape(1)[0].value();
    checkRankLimit(rank);
    return {{op.type(0).dtype,
             resolveShape(op, op.operands[1].contents.value_or(Dims(rank, Dim::unknown())))}};
  }
  const Dims shape = resolveShape(op, op.dims("shape"));
  check(!op.type(0).ranked || !provedDifferent(product(shape), product(op.shape(0))),
        "cannot reshape {} to {}", op.shape(0), shape);
  return {{op.type(0).dtype, shape}};
}

Types inferAssumeRank(const Op& op) {
  const int64_t rank = op.integer("rank");
  check(rank >= 0 && rank <= kMaxRank, "expected a rank from 0 to {}, found {}", kMaxRank, rank);
  if (!op.type(0).ranked) return {{op.type(0).dtype, Dims(rank, Dim::unknown())}};
  checkRank(op, 0, static_cast<int>(rank));
  return {op.type(0)};
}

}  // namespace

void addViewOps(OpDefs& ops) {
  ops.push_back({
      .name = "transpose",
      .summary = "Axis i of the result is axis `perm[i]` of the operand.",
      .operands = {{"x"}},
      .attributes = {{"perm", Kind::Ints}},
      .infer = inferTranspose,
      .axes = transposeRule,
      .evaluate = [](const Op& op) { return Tensors{op.data(0).transposed(op.ints("perm"))}; },
      .isIdentity = [](const Op& op) { return std::ranges::is_sorted(op.ints("perm")); },
      .copiedOperands = 1,
  });
  ops.push_back({
      .name = "reshape",
      .summary = "The same elements in another shape. -1 takes what is left, and 0 copies an "
                 "extent unless `allow_zero` is set.",
      .operands = {{"x"}, {"shape", Arity::Optional}},
      .attributes = {{.name = "shape", .kind = Kind::Dims, .optional = true},
                     {"allow_zero", Kind::Bool, false}},
      .canonicalize = canonicalizeReshape,
      .infer = inferReshape,
      .evaluate = [](const Op& op) { return Tensors{op.data(0).reshaped(resultShape(op))}; },
      .isIdentity = [](const Op& op) { return op.type(0) == op.results[0]; },
      .copiedOperands = 1,
      .acceptsUnranked = true,
  });
  ops.push_back({
      .name = "assume_rank",
      .summary = "Gives a rank to a value without one, where a reader shows what it must be.",
      .operands = {{"x"}},
      .attributes = {{"rank", Kind::Int}},
      .infer = inferAssumeRank,
      .evaluate = [](const Op& op) { return Tensors{op.data(0)}; },
      .isIdentity = [](const Op& op) { return op.type(0) == op.results[0]; },
      .acceptsUnranked = true,
  });
}

}  // namespace reaxis
