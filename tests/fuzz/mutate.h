// Changes that keep a file well-formed enough to get past its parser, which few byte changes do.
#pragma once

#include <string>
#include <vector>

#include "tests/fuzz/random.h"

namespace reaxis::fuzz {

/// Replaces a word, number or value by another of its kind.
std::string mutateText(const std::string& text, Random& random);
/// Changes, repeats or drops a field at any depth, and mends the lengths around it.
std::string mutateProtobuf(const std::string& bytes, Random& random);
/// Changes an aligned word that holds a small number, such as an extent, an index or a count.
std::string mutateFlatBuffer(const std::string& bytes, Random& random);
/// Replaces a number by another, or a word by one of `words` or of the text.
std::string mutateWords(const std::string& text, const std::vector<std::string>& words,
                        Random& random);
/// Adds, changes or drops a field or a part of a formula, or else changes the model after it.
std::string mutateProfile(const std::string& input, Random& random);
/// For each OtherKind.
std::string mutateOther(const std::string& input, Random& random);

}  // namespace reaxis::fuzz
