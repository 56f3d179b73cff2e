// Attributes as LiteralParser reads them.
#pragma once

#include <string>

#include "reaxis/attribute.h"

namespace reaxis::text {

std::string literalText(const Attribute& attribute);
/// `{name = value, ...}`
std::string literalText(const Attributes& attributes);

}  // namespace reaxis::text
