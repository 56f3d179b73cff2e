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
/// NAME=1x3x224x224; commas may stand for the x.
std::pair<std::string, Ints> parseInputShape(std::string_view text);
/// [NAME=]TYPE, where the type is as in text IR or as in NumPy.
std::pair<std::string, DType> parsePortType(std::string_view text);
/// [NAME=]A,B,C, with or without brackets and blanks.
std::pair<std::string, Floats> parseNumbers(std::string_view text);
/// OLD=NEW
std::pair<std::string, std::string> parseRename(std::string_view text);

}  // namespace reaxis
