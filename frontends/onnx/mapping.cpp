#include "frontends/onnx/mapping.h"

#include "core/ir/op_hooks.h"
#include "frontends/onnx/own_spellings.h"

namespace reaxis::onnx {

bool isViewOrConstant(const Node& node) {
  return node.is("constant") || node.is("dims") || node.is("reshape") || node.is("transpose") ||
         node.is("assume_rank");
}

const Spelling* spellingOf(const OpDef& def) {
  if (!isBuiltIn(def)) return ownSpellingOf(def);
  const auto found = mappings().exports.find(def.name);
  return found != mappings().exports.end() ? &found->second : nullptr;
}

const Mappings& mappings() {
  static const Mappings kTable = [] {
    Mappings table;
    addAttentionMappings(table);
    addCodeProductDefinitions(table);
    addEinsumMappings(table);
    addElementwiseMappings(table);
    addControlFlowMappings(table);
    addConvMappings(table);
    addMatmulMappings(table);
    addShapeMappings(table);
    addSlicingMappings(table);
    addIndexingMappings(table);
    addNormalizeExports(table);
    addNormalizeImports(table);
    addPadMappings(table);
    addPoolMappings(table);
    addQLinearMappings(table);
    addQuantizeMappings(table);
    addRandomMappings(table);
    addRareDefinitions(table);
    addRecurrentMappings(table);
    addReduceMappings(table);
    addResizeMappings(table);
    addRuntimeAttentionDefinitions(table);
    addRuntimeNormDefinitions(table);
    addRuntimeProductDefinitions(table);
    addSequenceMappings(table);
    addSignalMappings(table);
    addSpatialMappings(table);
    addSuppressionMappings(table);
    return table;
  }();
  return kTable;
}

}  // namespace reaxis::onnx
