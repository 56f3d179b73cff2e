// Telling users what they gave instead of a model.
#pragma once

#include <string_view>

namespace reaxis {

/// What a file looks like by its first bytes, such as "an ONNX model"; or "".
std::string_view lookalike(std::string_view bytes);

/// For a file that could not be read as `expected`: throws Error if it looks like something else.
void refuseLookalike(std::string_view bytes, std::string_view expected);

}  // namespace reaxis
