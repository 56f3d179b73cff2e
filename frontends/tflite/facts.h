#pragma once

#include "frontends/common/model_facts.h"
#include "frontends/tflite/model.h"

namespace reaxis::tflite {

/// The description of a model that had none.
constexpr const char* kOwnDescription = "Written by Reaxis";

/// Stores metadata that came from another format so that tfliteMetadataOf gives it back.
void addMetadata(Model& model, const ModelMetadata& metadata);

}  // namespace reaxis::tflite
