// ONNX's softmaxes and norms want their axes in a fixed pattern, such as batch, channels, space. An
// IR op fits if a reshape gives it that pattern, so unit axes may lie anywhere.
#pragma once

#include <optional>
#include <vector>

#include "frontends/onnx/mapping.h"

namespace reaxis::onnx {

/// Whether the operands after the first have more than one entry along an axis.
enum class Parameters : uint8_t { Never, Always, Either };

/// What a run of neighbouring axes must be like.
struct Run {
  bool reduced = false;
  Parameters parameters = Parameters::Never;
};

/// The axes of each run, some perhaps empty, without unit ones.
using Runs = std::vector<Ints>;

std::optional<Runs> matchRuns(const Op& op, const Ints& reducedAxes,
                              const std::vector<Run>& pattern);

/// The product of these extents of the first operand.
Dim extentOf(const Op& op, const Ints& axes);

/// The shape of a broadcast operand at the rank of the first.
Dims alignedShape(const Op& op, int operand);

/// Calls `emit` with the first operand in another shape and with the type of that, and reshapes the
/// answer back.
ValueIds inShape(NodeExport& out, const Dims& shape,
                 const std::function<ValueIds(ValueId, const Type&)>& emit);

/// Emits an op of one operand that works along the one axis in its attribute `axis`, which must
/// be the last if `lastOnly`. A reshape must be able to make one of `axes`.
ValueIds emitAlongAxes(NodeExport& out, std::string_view kind, const Ints& axes,
                       Attributes attributes, bool lastOnly = false);

}  // namespace reaxis::onnx
