// A transpose in steps that an NPU runs well. It has three axes and no batch, and it crawls where
// a short axis trades places with a long one.
#include <optional>

#include "core/layout/layout.h"
#include "passes/legalize/decomposition.h"

namespace reaxis::legalization {
namespace {

/// Without the axes of extent 1, and with those that stay adjacent merged.
Reordering mergedTranspose(const Dims& shape, const Ints& perm) {
  return Layout::transposed(shape, perm).reordering();
}

std::optional<Reordering> staticMergedTranspose(const Op& op) {
  if (!op.type(0).isStatic() || contains(op.shape(0), 0)) return std::nullopt;
  return mergedTranspose(op.shape(0), op.ints("perm"));
}

/// The permutation in which the axes from `first` up to `middle` trade places with those from there
/// up to `end`.
struct BlockSwap {
  int64_t first, middle, end;

  Ints permutation(int64_t rank) const {
    Ints perm = countUp(0, rank);
    std::rotate(perm.begin() + first, perm.begin() + middle, perm.begin() + end);
    return perm;
  }
};

/// Those that touch either end of the axes, and so are transposes of three merged axes.
std::vector<BlockSwap> outerSwaps(int64_t rank) {
  std::vector<BlockSwap> swaps;
  for (int64_t low = 1; low < rank; ++low) {
    for (int64_t high = low + 1; high < rank; ++high)
      swaps.insert(swaps.end(), {{0, low, high}, {low, high, rank}});
  }
  return swaps;
}

/// It grows as the shortest axis of a transpose shrinks.
double narrownessOf(const Reordering& merged) {
  return 1 / static_cast<double>(std::ranges::min(toInts(merged.shape)));
}

/// The swap that leaves the fewest axes to a second transpose, and among those the widest.
Replacement swapBlocksFirst(const Original& op) {
  const std::optional<Reordering> whole = staticMergedTranspose(op);
  if (!whole || whole->perm.size() <= 3) return std::nullopt;
  const int64_t rank = std::ssize(whole->perm);
  std::optional<std::pair<Reordering, Reordering>> best;
  const auto demerits = [](const std::pair<Reordering, Reordering>& steps) {
    return std::pair(std::max<size_t>(steps.second.perm.size(), 3),
                     narrownessOf(steps.first) + narrownessOf(steps.second));
  };
  for (const BlockSwap& swap : outerSwaps(rank)) {
    const Ints perm = swap.permutation(rank);
    const std::pair steps = {
        mergedTranspose(whole->shape, perm),
        mergedTranspose(permuted(whole->shape, perm), permuted(inverted(perm), whole->perm))};
    if (std::ssize(steps.second.perm) < rank && (!best || demerits(steps) < demerits(*best)))
      best = steps;
  }
  if (!best) return std::nullopt;
  Expression x = op.x();
  for (const Reordering& step : {best->first, best->second})
    x = x.reshaped(step.shape).transposed(step.perm);
  return x.reshaped(op.result().shape);
}

/// The rows of a matrix are cut into short pieces, which move together.
Replacement transposeCutRows(const Original& op) {
  constexpr int64_t kShortestPiece = 16;
  constexpr int64_t kLongestPiece = 64;
  const std::optional<Reordering> matrix = staticMergedTranspose(op);
  if (!matrix || matrix->perm.size() != 2 || op.shape(0).back() != matrix->shape[1])
    return std::nullopt;
  const int64_t length = matrix->shape[1].value();
  for (int64_t piece = std::min(kLongestPiece, length / 2); piece >= kShortestPiece; --piece) {
    if (length % piece != 0) continue;
    return op.x()
        .reshaped({matrix->shape[0], length / piece, piece})
        .transposed({1, 2, 0})
        .reshaped(op.result().shape);
  }
  return std::nullopt;
}

}  // namespace

Decompositions transposeDecompositions() {
  return {
      {"transpose-by-swapping-blocks",
       {"transpose"},
       {"batch"},
       swapBlocksFirst,
       Stage::AfterLayout},
      {"transpose-of-cut-rows", {"transpose"}, {"aspect"}, transposeCutRows, Stage::AfterLayout},
  };
}

}  // namespace reaxis::legalization
