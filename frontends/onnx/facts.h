#pragma once

#include "frontends/common/model_facts.h"
#include "frontends/onnx/model.h"

namespace reaxis::onnx {

/// Stores metadata that came from another format so that onnxMetadataOf gives it back.
void addMetadata(Model& model, const ModelMetadata& metadata);

}  // namespace reaxis::onnx
