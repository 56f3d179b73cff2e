// Changes that keep a file well-formed enough to get past its parser, which few byte changes do.
#pragma once

#include <random>
#include <string>

namespace reaxis::fuzz {

using Random = std::minstd_rand;

/// Replaces a word, number or value by another of its kind.
std::string mutateText(const std::string& text, Random& random);
/// Changes, repeats or drops a field at any depth, and mends the lengths around it.
std::string mutateProtobuf(const std::string& bytes, Random& random);
/// Changes an aligned word that holds a small number, such as an extent, an index or a count.
std::string mutateFlatBuffer(const std::string& bytes, Random& random);

}  // namespace reaxis::fuzz
