// Small parts that mappings of several families are made of.
#pragma once

#include <utility>
#include <vector>

#include "frontends/onnx/mapping.h"

namespace reaxis::onnx {

/// ONNX's name and the IR's, for attributes or for the values of one.
using Names = std::vector<std::pair<const char*, const char*>>;

/// For ops that differ only in their names and in those of their attributes.
Importer importAs(const char* op, const Names& attributes = {});
Spelling exportAs(const char* kind, int sinceOpset, const Names& attributes = {});
/// Those of the attributes that are set, under the other side's names.
Attributes givenAttributes(NodeImport& in, const Names& attributes);
Attributes givenAttributes(const Op& op, const Names& attributes);

/// The IR's word for the value of a text attribute, whose default is the first of `words`.
std::string importWord(NodeImport& in, std::string_view attribute, const Names& words);
/// ONNX's first word for one of the IR's.
std::string exportWord(std::string_view word, const Names& words);

/// For the ops that take 6-bit floats from opset 28 on. Reaxis has no such type, and Transpose
/// takes none, so an input whose type is not known has to keep its layout.
void declineUnknownTypes(const NodeImport& in);

ValueId asInt64(NodeExport& out, int operand);
/// The operands, with the one at `indices` as i64 unless it is i32.
ValueIds withIndices(NodeExport& out, int indices);
/// An operand in another shape. This undoes a reshape that an import added, rather than repeat it.
ValueId reshapedAtSource(NodeExport& out, int operand, const Dims& shape);

Ints spatialAxes(int rank, bool channelsLast);
/// Whether only a few bytes of the first operand lie inside each index of `axis`.
bool hasShortRuns(const Op& op, int axis);
/// The size of an operand as a multiple of the result's.
double relativeSize(const Op& op, int operand);
bool wantsChannelsFirst(const TargetFacts& target);

}  // namespace reaxis::onnx
