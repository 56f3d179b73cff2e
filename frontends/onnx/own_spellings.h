// The spellings that a program has registered for its own ops, as the mappings see them.
#pragma once

#include "frontends/onnx/mapping.h"
#include "reaxis/onnx_spelling.h"

namespace reaxis::onnx {

/// These give null where there is none.
const Spelling* ownSpellingOf(const OpDef& def);
const OnnxSpelling* ownSpellingOf(const std::string& domain, const std::string& type);

std::optional<int64_t> versionOfOwnDomain(const std::string& domain);

}  // namespace reaxis::onnx
