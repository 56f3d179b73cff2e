// TFLite's operators as a target profile sees them.
#pragma once

#include "frontends/tflite/model.h"
#include "passes/target/operation.h"

namespace reaxis::tflite {

const Vocabulary& operatorVocabulary();

/// Of all subgraphs. It refers to `model`.
Program programOf(const Model& model);

}  // namespace reaxis::tflite
