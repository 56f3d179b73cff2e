#pragma once

#include "frontends/common/endpoints.h"
#include "frontends/report/model_info.h"
#include "reaxis/io.h"

namespace reaxis {

report::ModelInfo readInfo(const Readable& model, const LoadOptions& options);

}  // namespace reaxis
