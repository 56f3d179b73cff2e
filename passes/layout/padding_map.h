// Where the indices of an axis lie once it is padded.
#pragma once

#include <vector>

#include "core/ir/padding_rule.h"

namespace reaxis::layout {

/// For each index of the padded axis, the index that it holds. These rise, and one that comes again
/// is padding. The map is empty for an axis that stays as it is.
using AxisMap = Ints;
/// In place of an index: padding that holds 0.
constexpr int64_t kZeroPadding = -1;
/// A map for each axis of a value.
using Padding = std::vector<AxisMap>;

bool isUnpadded(const Padding& padding);

/// Copies of the last index fill the last block.
AxisMap paddedToBlock(int64_t extent, int64_t block);
/// Axes of the given extents in a row, each with its map.
AxisMap joinedMaps(const std::vector<AxisMap>& maps, const Ints& extents);

/// The map with zeros for its copies, and the other way round.
AxisMap withZeros(AxisMap map);
AxisMap withCopies(AxisMap map);
/// Where each index lies that is no padding.
Ints realPositions(const AxisMap& map);

/// The channels of a grouped convolution. Each group may get wider, and copies of the last group
/// may follow, whichever takes the least work.
struct PaddedGroups {
  AxisMap input, output;
  /// The kernel's axis for the input channels has zeros. It spans all groups or a single one.
  AxisMap inputWeights, singleInputWeights, singleOutput;
};
PaddedGroups paddedGroups(int64_t groups, int64_t inputs, int64_t outputs, int64_t block);

Type paddedType(Type type, const Padding& padding);
/// The op with a Padding for each operand and then each result. Padded operands lose their data.
Op paddedOp(Op op, const PaddingRule& rule, const std::vector<Padding>& ports);
/// Whether such an op is valid. It may have stated the extent of a carried axis in an attribute.
bool infersItsResults(Op op);

}  // namespace reaxis::layout
