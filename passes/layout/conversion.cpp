#include "passes/layout/conversion.h"

#include "core/support/check.h"
#include "core/support/permutation.h"

namespace reaxis::layout {
namespace {

/// Each step brings as many further factors into place as the rank allows. One more takes rank 4.
void addSteps(const Layout& layout, int maxRank, std::vector<Layout>& steps) {
  const Reordering whole = layout.reordering();
  const auto count = std::ssize(whole.perm);
  Ints order = countUp(0, count);
  const auto stepPlacing = [&](int64_t placed, Ints& next) {
    next.assign(whole.perm.begin(), whole.perm.begin() + placed);
    for (int64_t factor : order) {
      if (!contains(next, factor)) next.push_back(factor);
    }
    return Layout::transposed(permuted(whole.shape, order), permuted(inverted(order), next));
  };
  while (order != whole.perm) {
    const int64_t least = std::ranges::mismatch(order, whole.perm).in1 - order.begin() + 1;
    Ints next;
    int64_t placed = count;
    while (placed > least && std::ssize(stepPlacing(placed, next).factors()) > maxRank) --placed;
    steps.push_back(stepPlacing(placed, next));
    order = next;
  }
}

/// The permutation of whole axes that puts `shape` into `layout`, with unit axes where `goal` has
/// them if it can.
std::optional<Ints> wholeAxisPermutation(const Dims& shape, const Layout& layout,
                                         const Dims& goal) {
  const std::optional<std::vector<AxisPart>> parts = layout.cut(shape);
  if (!parts || std::ssize(*parts) != std::ssize(shape) - std::ranges::count(shape, 1))
    return std::nullopt;
  const bool unitsFit =
      goal.size() == shape.size() && std::ranges::count(goal, 1) == std::ranges::count(shape, 1);
  Ints perm;
  auto part = parts->begin();
  auto unit = shape.begin();
  for (const Dim& extent : unitsFit ? goal : shape) {
    if (extent == 1) unit = std::find(unit, shape.end(), 1);
    perm.push_back(extent == 1 ? unit++ - shape.begin() : part++->axis);
  }
  return perm;
}

// Runtimes have fast kernels for moving one axis, but do not always merge axes to find that out.
// So a transpose of whole axes is only preferred where the lowest rank would be no simpler.
ValueId emitStep(Builder& builder, ValueId value, const Layout& step, const Dims& goal,
                 int maxRank) {
  const Reordering lowest = step.reordering();
  const auto serves = [&](const std::optional<Ints>& perm) {
    return perm && std::ssize(*perm) <= maxRank &&
           (movesOneAxis(*perm) || perm->size() == lowest.perm.size());
  };
  if (const auto perm = wholeAxisPermutation(builder.type(value).shape, step, goal); serves(perm))
    return builder.transpose(value, *perm);
  if (const auto back =
          goal.empty() ? std::nullopt : wholeAxisPermutation(goal, step.inverse(), goal);
      serves(back)) {
    return builder.transpose(builder.reshape(value, permuted(goal, *back)), inverted(*back));
  }
  return builder.transpose(builder.reshape(value, lowest.shape), lowest.perm);
}

/// The price of bringing row-major data into `layout`.
StepsPrice priceOf(Context& context, LayoutId layout, DType dtype) {
  const auto [entry, isNew] = context.prices[dtype].try_emplace(layout);
  StepsPrice& price = entry->second;
  if (!isNew) return price;
  std::vector<Layout> steps;
  addSteps(context.table[layout], context.target.maxTransposeRank(), steps);
  for (const Layout& step : steps) {
    const auto [shape, perm] = step.reordering();
    const Op transpose{&opNamed("transpose"),
                       {{"perm", perm}},
                       {{{dtype, shape}}},
                       {{dtype, permuted(shape, perm)}}};
    ++price.count;
    const double bytes = context.sizes.bytes(transpose.results[0]);
    const std::optional<Target::Price> own = context.priceOf(transpose, transpose);
    if (own && bytes > 0) price.penalty += own->time / bytes - 1;
  }
  return price;
}

}  // namespace

std::vector<Layout> conversionSteps(LayoutTable& table, LayoutId from, LayoutId to, int maxRank) {
  std::vector<Layout> steps;
  if (const std::optional<LayoutId> direct = table.between(from, to)) {
    addSteps(table[*direct], maxRank, steps);
  } else {
    addSteps(table[from].inverse(), maxRank, steps);
    addSteps(table[to], maxRank, steps);
  }
  return steps;
}

StepsPrice priceSteps(Context& context, LayoutId from, LayoutId to, DType dtype) {
  if (from == to) return {};
  if (const std::optional<LayoutId> direct = context.table.between(from, to))
    return priceOf(context, *direct, dtype);
  const StepsPrice back =
      priceOf(context, context.table.intern(context.table[from].inverse()), dtype);
  const StepsPrice forth = priceOf(context, to, dtype);
  return {back.count + forth.count, back.penalty + forth.penalty};
}

ValueId emitConversion(Builder& builder, ValueId value, const std::vector<Layout>& steps,
                       const Dims& shape, int maxRank) {
  for (const Layout& step : steps)
    value = emitStep(builder, value, step, &step == &steps.back() ? shape : Dims{}, maxRank);
  return builder.reshape(value, shape);
}

}  // namespace reaxis::layout
