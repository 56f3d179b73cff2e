#include "frontends/tflite/export/mapping.h"

#include "core/ir/op_hooks.h"
#include "frontends/tflite/flatbuffer.h"

namespace reaxis::tflite {

const Mappings& allMappings() {
  static const Mappings kMappings = [] {
    Mappings mappings;
    for (const auto add :
         {addElementwiseMappings, addIndexingMappings, addMatmulMappings, addMovementMappings,
          addQuantizeMappings, addRandomMappings, addRecurrentMappings, addReductionMappings,
          addResizeMappings, addSpatialMappings, addSuppressionMappings}) {
      add(mappings);
    }
    return mappings;
  }();
  return kMappings;
}

const Mapping* findMapping(const OpDef& def) {
  const auto found = allMappings().find(def.name);
  return found == allMappings().end() || !isBuiltIn(def) ? nullptr : &found->second;
}

Mapping lacking(std::string reason) {
  return {.limits = [reason = std::move(reason)](const Op& /*op*/, Limits& limits) {
    limits.require(false, "op", "{}", reason);
  }};
}

std::string whyNotWritable(const Type& type) {
  if (type.dtype == DType::Unknown)
    return fmt::format("expected a tensor of a known type, found {}", type);
  if (!hasTensorType(type.dtype) || type.dtype == DType::String)
    return fmt::format("TFLite tensors of type {} cannot be written", type.dtype);
  return type.ranked ? "" : fmt::format("expected a tensor of a known rank, found {}", type);
}

}  // namespace reaxis::tflite
