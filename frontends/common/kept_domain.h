#pragma once

#include <string_view>

namespace reaxis {

/// The Origin::domain of an opaque op that stands for TFLite operators, which its Origin::extra
/// holds as a small TFLite file. Writers of other formats refuse such an op.
constexpr std::string_view kKeptDomain = "reaxis.tflite";

}  // namespace reaxis
