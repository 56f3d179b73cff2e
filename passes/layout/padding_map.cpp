#include "passes/layout/padding_map.h"

#include <algorithm>
#include <numeric>

#include "core/ir/op_hooks.h"
#include "core/support/permutation.h"
#include "reaxis/error.h"

namespace reaxis::layout {
namespace {

int64_t roundedUp(int64_t count, int64_t step) { return (count + step - 1) / step * step; }

AxisMap emptyIfUnpadded(AxisMap map, int64_t extent) {
  if (std::ssize(map) == extent) map.clear();
  return map;
}

/// `count` groups of `width` indices become `newCount` groups of `newWidth`.
struct GroupSizes {
  int64_t count, width, newCount, newWidth;

  AxisMap map(bool hasZeros = false) const {
    AxisMap map;
    for (int64_t group = 0; group < newCount; ++group) {
      for (int64_t i = 0; i < newWidth; ++i) {
        const int64_t copied = std::min(group, count - 1) * width + std::min(i, width - 1);
        map.push_back(hasZeros && i >= width ? kZeroPadding : copied);
      }
    }
    return emptyIfUnpadded(std::move(map), count * width);
  }
  GroupSizes single() const { return {1, width, 1, newWidth}; }
};

}  // namespace

bool isUnpadded(const Padding& padding) { return std::ranges::all_of(padding, &AxisMap::empty); }

AxisMap paddedToBlock(int64_t extent, int64_t block) {
  return GroupSizes{1, extent, 1, roundedUp(extent, block)}.map();
}

AxisMap joinedMaps(const std::vector<AxisMap>& maps, const Ints& extents) {
  AxisMap joined;
  int64_t offset = 0;
  for (size_t i = 0; i < maps.size(); offset += extents[i++]) {
    for (int64_t index : maps[i].empty() ? countUp(0, extents[i]) : maps[i])
      joined.push_back(offset + index);
  }
  return emptyIfUnpadded(std::move(joined), offset);
}

AxisMap withZeros(AxisMap map) {
  int64_t next = 0;
  for (int64_t& index : map) index = index == next ? next++ : kZeroPadding;
  return map;
}

AxisMap withCopies(AxisMap map) {
  for (size_t i = 1; i < map.size(); ++i) {
    if (map[i] == kZeroPadding) map[i] = map[i - 1];
  }
  return map;
}

Ints realPositions(const AxisMap& map) {
  Ints positions;
  for (int64_t position = 0; position < std::ssize(map); ++position) {
    if (map[position] == std::ssize(positions)) positions.push_back(position);
  }
  return positions;
}

PaddedGroups paddedGroups(int64_t groups, int64_t inputs, int64_t outputs, int64_t block) {
  const auto sizesFor = [&](int64_t channels, int64_t count) {
    const int64_t width = channels / groups;
    return GroupSizes{groups, width, count, roundedUp(width, block / std::gcd(block, count))};
  };
  const auto workOf = [&](int64_t count) {
    return static_cast<double>(count * sizesFor(inputs, count).newWidth) *
           static_cast<double>(sizesFor(outputs, count).newWidth);
  };
  const int64_t count = std::ranges::min(countUp(groups, roundedUp(groups, block) + 1), {}, workOf);
  const GroupSizes input = sizesFor(inputs, count);
  const GroupSizes output = sizesFor(outputs, count);
  return {input.map(), output.map(), input.map(true), input.single().map(true),
          output.single().map()};
}

Type paddedType(Type type, const Padding& padding) {
  for (size_t axis = 0; axis < padding.size(); ++axis) {
    if (!padding[axis].empty()) type.shape[axis] = std::ssize(padding[axis]);
  }
  return type;
}

Op paddedOp(Op op, const PaddingRule& rule, const std::vector<Padding>& ports) {
  auto padding = ports.begin();
  for (Operand& operand : op.operands) {
    if (!isUnpadded(*padding)) operand = {paddedType(operand.type, *padding)};
    ++padding;
  }
  for (Type& result : op.results) result = paddedType(result, *padding++);
  if (rule.refit != nullptr) rule.refit(op);
  return op;
}

bool infersItsResults(Op op) {
  const auto agrees = [](const Dim& inferred, const Dim& padded) {
    return inferred == padded || (inferred.isUnknown() && !padded.isStatic());
  };
  try {
    canonicalize(op);
    return std::ranges::equal(inferResults(op), op.results, [&](const Type& a, const Type& b) {
      return std::ranges::equal(a.shape, b.shape, agrees);
    });
  } catch (const Error&) {
    return false;
  }
}

}  // namespace reaxis::layout
