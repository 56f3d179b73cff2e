// A reshape that cuts a dynamic extent into blocks, as [h] to [h / 7, 7], or joins them again. Its
// two shapes are not proved to have the same number of elements, so it is no view. But it only runs
// if they have. If each group of axes on one side spans at most its partner on the other, then each
// spans exactly its partner, and the groups may come in any order.
#include <algorithm>

#include "core/ops/forms.h"
#include "core/support/permutation.h"

namespace reaxis {
namespace {

/// The axes of both shapes that hold the same elements.
struct AxisGroup {
  Ints smaller, larger;
};

/// Whether axes with these extents span at most `whole`, as [h / 7, 7] do h.
bool spanAtMost(const Dims& extents, const Dim& whole) {
  const Dim span = product(extents);
  const auto isBlock = [&](const Dim& block) {
    return block.isStatic() && block.value() > 1 && floorDiv(whole, block) * block == span;
  };
  if (span.isStatic()) return span == whole;
  return provedAtMost(span, whole) || std::ranges::any_of(extents, isBlock);
}

/// Adds the finest groups that cover the axes from `i` and `j` on, if there are any.
bool addGroups(const Dims& smaller, const Dims& larger, int64_t i, int64_t j,
               std::vector<AxisGroup>& groups) {
  if (i == std::ssize(smaller) && j == std::ssize(larger)) return true;
  for (int64_t jEnd = j + 1; jEnd <= std::ssize(larger); ++jEnd) {
    for (int64_t iEnd = i + 1; iEnd <= std::ssize(smaller); ++iEnd) {
      if (!spanAtMost({smaller.begin() + i, smaller.begin() + iEnd}, extentOf(larger, j, jEnd)))
        continue;
      groups.push_back({countUp(i, iEnd), countUp(j, jEnd)});
      if (addGroups(smaller, larger, iEnd, jEnd, groups)) return true;
      groups.pop_back();
    }
  }
  return false;
}

FormResults inAnotherOrder(const FormRequest& request) {
  constexpr int kHighestRank = 8;
  const Op& op = request.op;
  const Dims& from = op.shape(0);
  const Dims& to = op.results[0].shape;
  if (op.operandCount() != 1 || std::ssize(from) > kHighestRank || std::ssize(to) > kHighestRank)
    return std::nullopt;
  std::vector<AxisGroup> groups;
  const bool joins = addGroups(from, to, 0, 0, groups);
  if (!joins && !addGroups(to, from, 0, 0, groups)) return std::nullopt;
  const auto axesOf = [&](const AxisGroup& group, int port) -> const Ints& {
    return (port == 0) == joins ? group.smaller : group.larger;
  };
  // Each group goes where the request has its innermost part.
  std::ranges::stable_sort(groups, {}, [&](const AxisGroup& group) {
    const auto isOwn = [&](const AxisPart& part) {
      return contains(axesOf(group, request.port), part.axis);
    };
    return request.order.rend() - std::find_if(request.order.rbegin(), request.order.rend(), isOwn);
  });
  const auto permOf = [&](int port) {
    Ints perm;
    for (const AxisGroup& group : groups)
      std::ranges::copy(axesOf(group, port), back_inserter(perm));
    return perm;
  };
  if (!reorders(from, permOf(0))) return std::nullopt;
  Builder& builder = request.builder;
  const ValueId x = builder.transpose(request.operands[0], permOf(0));
  const ValueId y = builder.reshape(x, permuted(to, permOf(1)));
  return ValueIds{builder.transpose(y, inverted(permOf(1)))};
}

}  // namespace

std::vector<OpForm> reshapeForms() {
  return {
      {"blocks-in-any-order",
       "A reshape that cuts dynamic extents into blocks, or joins blocks, with its other axes in "
       "another order.",
       inAnotherOrder}};
}

}  // namespace reaxis
