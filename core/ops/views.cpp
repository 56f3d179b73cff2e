// Ops that only look at the same elements in another way. ConvertLayout dissolves them.
#include "core/ir/node_types.h"
#include "core/ir/padding_rule.h"
#include "core/ops/forms.h"
#include "core/ops/support.h"
#include "core/shape/bounds.h"
#include "core/shape/polynomial.h"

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

/// Whether `entry` is never negative, and is 0 only if a value of this shape is empty.
bool isZeroOnlyIfEmpty(const Dim& entry, const Dims& shape) {
  const auto dividesShape = [&](const Dim& factor) {
    const auto divides = [&](const Dim& extent) {
      const std::optional<Dim> rest = exactDiv(extent, factor);
      return rest && !provedAtMost(*rest, 0);
    };
    return std::ranges::any_of(shape, divides) || divides(product(shape));
  };
  if (dividesShape(entry)) return true;
  const std::vector<Term> terms = termsOf(entry);
  if (terms.size() != 1 || !provedAtMost(0, entry)) return false;
  return std::ranges::all_of(terms[0].atoms, [&](const AtomPtr& atom) {
    const auto vanishes = [&](const Dim& extent) {
      // The bound tells what 0 would, and cannot divide by zero.
      const auto atMostZero = [&](const std::string& symbol) {
        return symbol == atom->name ? std::optional(Dim::symbol(symbol, 0)) : std::nullopt;
      };
      return provedAtMost(extent.substitute(atMostZero), 0);
    };
    return dividesShape(dimOf(atom)) ||
           (atom->kind == Atom::Kind::Symbol && std::ranges::any_of(shape, vanishes));
  });
}

/// Whether `to` cuts axes of `from` into blocks, as [h / 7, 7] does [h]. The elements then fill
/// only whole blocks, of which there is at least one.
bool cutsIntoBlocks(const Dims& from, const Dims& to) {
  Dims uncut = to;
  Dim blocks = 1;
  for (Dim& entry : uncut) {
    if (entry.isStatic() || contains(from, entry)) continue;
    const auto findCut = [&]() -> std::pair<Dim, Dim> {
      for (const Dim& block : to) {
        if (!block.isStatic() || block.value() < 2) continue;
        for (const Dim& extent : from) {
          if (floorDiv(extent, block) == entry) return {extent, block};
        }
      }
      return {entry, 1};
    };
    const auto [extent, block] = findCut();
    entry = extent;
    blocks = blocks * block;
  }
  const Dim count = product(uncut);
  return !count.isUnknown() && count == product(from) * blocks;
}

/// The elements of the shape operand. A computed one that may turn out to be 0 or -1, and then
/// mean another extent, is unknown. That it is 0 for an empty operand is not enough for that,
/// since most dynamic reshapes would then hide their extents.
Dims entriesOf(const Op& op) {
  const std::optional<Dims>& tracked = op.operands[1].contents;
  const Dims given = tracked ? *tracked : op.known(1).value();
  const Type& from = op.type(0);
  Dims entries = given;
  for (int axis = 0; axis < std::ssize(given); ++axis) {
    const Dim& entry = given[axis];
    if (entry.isStatic() || entry.isUnknown() || provedAtMost(1, entry)) continue;
    const bool zeroCopies = !op.flag("allow_zero") && (!from.ranked || axis < from.rank());
    if (!zeroCopies && (provedAtMost(0, entry) || contains(given, -1))) continue;
    if (from.ranked && (isZeroOnlyIfEmpty(entry, from.shape) || cutsIntoBlocks(from.shape, given)))
      continue;
    entries[axis] = Dim::unknown();
  }
  return entries;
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
  if (op.has(1) && !op.known(1)) return;
  Dims shape = resolveShape(op, op.has(1) ? entriesOf(op) : op.dims("shape"));
  std::ranges::transform(shape, shape.begin(), asExtent);
  if (std::ranges::any_of(shape, &Dim::isUnknown)) return;
  if (op.has(1)) op.dropOperand(1);
  op.attributes = {{"shape", shape}, {"allow_zero", contains(shape, 0)}};
}

bool mayHoldTheSame(const Dims& before, const Dims& after) {
  const Dim count = product(before);
  if (provedDifferent(product(after), count)) return false;
  if (!count.isStatic()) return true;
  // No size of a symbol makes up for static extents that do not divide the count.
  int64_t rest = count.value();
  for (const Dim& extent : after) {
    if (!extent.isStatic() || extent.value() <= 0) continue;
    if (rest % extent.value() != 0) return false;
    rest /= extent.value();
  }
  return true;
}

Types inferReshape(const Op& op) {
  if (op.has(1)) {
    checkRank(op, 1, 1);
    const int64_t rank = op.shape(1)[0].value();
    checkRankLimit(rank);
    return {
        {op.type(0).dtype,
         resolveShape(op, op.operands[1].contents ? entriesOf(op) : Dims(rank, Dim::unknown()))}};
  }
  const Dims shape = resolveShape(op, op.dims("shape"));
  check(!op.type(0).ranked || mayHoldTheSame(op.shape(0), shape), "cannot reshape {} to {}",
        op.shape(0), shape);
  return {{op.type(0).dtype, shape}};
}

Types inferAssumeRank(const Op& op) {
  const int64_t rank = op.integer("rank");
  check(rank >= 0 && rank <= kMaxRank, "expected a rank from 0 to {}, found {}", kMaxRank, rank);
  if (!op.type(0).ranked) return {{op.type(0).dtype, Dims(rank, Dim::unknown())}};
  checkRank(op, 0, static_cast<int>(rank));
  return {op.type(0)};
}

/// For each axis of a reshape's operand, the axis of the result that it survives as, or -1. That
/// one has the same extent and the same number of elements outside it.
Ints survivingAxes(const Op& op) {
  const Dims& source = op.shape(0);
  const Dims& result = op.results[0].shape;
  Ints axes(source.size(), -1);
  Dim sourceOuter = 1;
  size_t next = 0;
  for (size_t from = 0; from < source.size(); ++from) {
    Dim outer = 1;
    for (size_t to = 0; to < result.size(); ++to) {
      if (to >= next && outer == sourceOuter && result[to] == source[from]) {
        axes[from] = static_cast<int64_t>(to);
        next = to + 1;
        break;
      }
      outer = outer * result[to];
    }
    sourceOuter = sourceOuter * source[from];
  }
  return axes;
}

void nameReshapedAxes(Op& op) {
  const Strings& names = op.type(0).axisNames;
  if (names.empty()) return;
  const Ints axes = survivingAxes(op);
  for (size_t from = 0; from < axes.size(); ++from) {
    if (axes[from] >= 0) nameAxis(op.results[0], static_cast<int>(axes[from]), names[from]);
  }
}

void reshapePadding(const Op& op, PaddingRule& rule) {
  if (op.has(1) || !op.type(0).ranked) return;
  AxisRule& axes = rule.axes;
  axes.labels.assign(op.results[0].rank(), {Role::Touched});
  axes.results[0] = AxisRule::run(0, op.results[0].rank());
  std::vector<int>& labels = axes.operands[0].labels.emplace();
  for (int64_t to : survivingAxes(op)) {
    labels.push_back(to < 0 ? axes.addLabel({Role::Touched}) : static_cast<int>(to));
    if (to >= 0) axes.labels[to].role = Role::Carried;
  }
  rule.refit = [](Op& padded) { padded.attributes.set("shape", padded.results[0].shape); };
}

void transposePadding(const Op& /*op*/, PaddingRule& rule) {
  for (Label& label : rule.axes.labels) label.role = Role::Carried;
}

/// A symbolic extent that turns out to be 0 is that extent, and copies nothing.
void keepNewZeros(const Dims& before, const Dims& now, Attributes& attributes) {
  if (contains(now, 0) && !contains(before, 0)) attributes.set("allow_zero", true);
}

Ints transposeOrder(const Node& node) { return toInts(node.attributes.find("perm")->get<Dims>()); }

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
      .isView = true,
      .traits = withTraits({.axisOrder = transposeOrder,
                            .padding = transposePadding,
                            .example = "(f32[2, 3, 4]) {perm = [0, 2, 1]}"}),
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
      .isView = true,
      .traits = withTraits({.nameAxes = nameReshapedAxes,
                            .afterDimsChange = keepNewZeros,
                            .padding = reshapePadding}),
      .forms = reshapeForms(),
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
