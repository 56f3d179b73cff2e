// NumPy's file format for one array.
#pragma once

#include <filesystem>

#include "frontends/common/endpoints.h"
#include "reaxis/tensor.h"

namespace reaxis {

Tensor readNpy(const Readable& source);
/// Element types that NumPy lacks are widened to f32, i8 or u8.
void writeNpy(const Tensor& tensor, const std::filesystem::path& path);

}  // namespace reaxis
