// Option values that pass pipelines and the command line spell alike. Bad ones throw Error.
#pragma once

#include <string>
#include <string_view>
#include <utility>

#include "reaxis/convert_layout.h"

namespace reaxis {

/// NAME=SIZE
std::pair<std::string, int64_t> parseSymbolSize(std::string_view text);
/// OP=DATA[,KERNEL]
std::pair<std::string, OpLayouts> parseOpLayouts(std::string_view text);
/// [NAME=]LAYOUT
PortLayout parsePortLayout(std::string_view text);

}  // namespace reaxis
