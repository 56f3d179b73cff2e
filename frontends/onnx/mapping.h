// How ONNX ops and IR ops correspond. Each file in ops/ holds one family: both directions, and what
// a spelling costs and cannot say, so that the target cannot disagree with the exporter.
#pragma once

#include <functional>
#include <map>
#include <optional>
#include <string>
#include <unordered_map>

#include "frontends/onnx/node_export.h"
#include "frontends/onnx/node_import.h"
#include "frontends/onnx/node_limits.h"

namespace reaxis::onnx {

/// Returns a value for each output of the node; trailing ones that the node omits may be left out.
using Importer = std::function<ValueIds(NodeImport&)>;
/// Returns a value for each result of the node, with the result's type.
using Exporter = std::function<ValueIds(NodeExport&)>;

struct TargetFacts {
  int opset;
  /// What the user asked for, such as "NHWC".
  std::string dataLayout;
  bool forOnnxRuntime;
};

/// As Target::penalty. An op as it was imported must always be runnable.
using Penalty =
    std::function<std::optional<double>(const Op& proposed, const Op& current, const TargetFacts&)>;

struct Spelling {
  /// It sees only nodes that break no limit.
  Exporter write;
  /// Without it, every form of the op is free.
  Penalty penalty;
  /// For an op with Layout attributes: the op type that it would have in ONNX Runtime's
  /// channels-last domain. Unless that has a kernel, the op stays channels first for that target.
  std::string runtimeKind;
  /// The operator whose CPU kernel decides the element types, if that is always the same one.
  std::string kernel;
  int sinceOpset = 1;
  /// States any other limits.
  std::function<void(NodeLimits&)> limits;
  /// For an op with Layout attributes: without this it stays channels first where blocks are asked.
  bool takesBlocks = true;
};

struct Mappings {
  /// By ONNX op type. An op of another domain than the default one is "domain:Type".
  std::map<std::string, Importer, std::less<>> imports;
  /// For an op that emitSpatial wrote channels last, where the IR op has no Layout attribute to say
  /// so. The importer sees the operands of the call as they are. Without an entry, the op is
  /// imported between transposes. See NodeExport::emitGroupNorm for "GroupNorm".
  std::map<std::string, Importer, std::less<>> channelsLastImports;
  /// Like `imports`, for ops that stay as they are in ONNX. See definitions.h.
  std::map<std::string, Importer, std::less<>> definitions;
  /// For a definition that differs from the op by more than rounding: what the user is told.
  std::map<std::string, std::string, std::less<>> caveats;
  /// By IR op name.
  std::unordered_map<std::string, Spelling> exports;
};

const Mappings& mappings();

/// Null for an op that has none.
const Spelling* spellingOf(const OpDef& def);

/// Whether it is one of the ops that need no Spelling, because the exporter itself spells them.
bool isViewOrConstant(const Node& node);

void addAttentionMappings(Mappings& table);
void addCodeProductDefinitions(Mappings& table);
void addEinsumMappings(Mappings& table);
void addElementwiseMappings(Mappings& table);
void addControlFlowMappings(Mappings& table);
void addConvMappings(Mappings& table);
void addMatmulMappings(Mappings& table);
void addShapeMappings(Mappings& table);
void addSlicingMappings(Mappings& table);
void addIndexingMappings(Mappings& table);
void addNormalizeExports(Mappings& table);
void addNormalizeImports(Mappings& table);
void addPadMappings(Mappings& table);
void addPoolMappings(Mappings& table);
void addQLinearMappings(Mappings& table);
void addQuantizeMappings(Mappings& table);
void addRandomMappings(Mappings& table);
void addRareDefinitions(Mappings& table);
void addRecurrentMappings(Mappings& table);
void addReduceMappings(Mappings& table);
void addResizeMappings(Mappings& table);
void addRuntimeAttentionDefinitions(Mappings& table);
void addRuntimeNormDefinitions(Mappings& table);
void addRuntimeProductDefinitions(Mappings& table);
void addSequenceMappings(Mappings& table);
void addSignalMappings(Mappings& table);
void addSpatialMappings(Mappings& table);
void addSuppressionMappings(Mappings& table);

}  // namespace reaxis::onnx
