// How each op of the IR is written, and when it cannot be. The target, the exporter and the
// importer all read this table.
#pragma once

#include <functional>
#include <map>
#include <string>

#include "core/ops/support.h"
#include "frontends/tflite/export/emitter.h"
#include "frontends/tflite/operator_table.h"
#include "passes/target/limits.h"

namespace reaxis::tflite {

/// The operator that does an op's work. Its row has the op's types and ranks.
using Code = std::function<std::string(const Op&)>;

inline Code codeIs(const char* code) {
  return [code](const Op& /*op*/) { return code; };
}

struct Mapping {
  /// Null for an op that is only ever decomposed.
  Code code;
  /// For an op within its limits. It gets a tensor for each operand, and gives one for each result.
  /// Around the operator it may reshape and cast, and compute indices and extents.
  std::function<TensorIds(Emitter&, const Op&, const TensorIds&)> write;
  /// Optional. The limits beyond those of the operator's row.
  std::function<void(const Op&, Limits&)> limits;
  /// Optional. See Target::penalty.
  std::function<std::optional<double>(const Op&)> penalty;
  /// The operand whose type is that of the data.
  int dataOperand = 0;
  /// The operator that is the same function of the same operands, if there is one.
  std::string twin;
};

using Mappings = std::map<std::string, Mapping, std::less<>>;

/// By the kind of a `reduce`.
inline const std::map<std::string, std::string> kReductionCodes = {{"sum", "SUM"},
                                                                   {"mean", "MEAN"},
                                                                   {"max", "REDUCE_MAX"},
                                                                   {"min", "REDUCE_MIN"},
                                                                   {"prod", "REDUCE_PROD"}};

const Mappings& allMappings();
/// Null for an op that TFLite lacks.
const Mapping* findMapping(const OpDef& def);

/// The limits of an op's mapping and of its operator's row.
void addOpLimits(const Op& op, Limits& limits);
/// Whether its mapping can write it as it stands.
bool isWritable(const Op& op);

/// For an op that TFLite lacks, and that not always has a decomposition: `reason` says when.
Mapping lacking(std::string reason);

/// The fused activation that an op is, or else empty.
std::string activationOf(const Op& op);
/// Which operands of a convolution or product are its data and its weights.
IntegerKernel weighingKernelOf(const Op& op);
/// Empty if a TFLite tensor can have this type.
std::string whyNotWritable(const Type& type);

void addElementwiseMappings(Mappings& mappings);
void addIndexingMappings(Mappings& mappings);
void addMatmulMappings(Mappings& mappings);
void addMovementMappings(Mappings& mappings);
void addQuantizeMappings(Mappings& mappings);
void addRandomMappings(Mappings& mappings);
void addRecurrentMappings(Mappings& mappings);
void addReductionMappings(Mappings& mappings);
void addResizeMappings(Mappings& mappings);
void addSpatialMappings(Mappings& mappings);
void addSuppressionMappings(Mappings& mappings);

}  // namespace reaxis::tflite
