// What the fuzzer does with an input. Reaxis may answer it with Error. Any other way of failing is
// a finding, and leaves these functions as an exception.
#pragma once

#include <string>
#include <string_view>

namespace reaxis::fuzz {

/// Reads a model, runs it, converts it, writes it, reads it back and compares the values.
void tryModel(std::string_view contents, const std::string& formatName);
/// The same for a model that comes after a profile, with that profile as the target.
void tryProfile(std::string_view input);
/// For each OtherKind.
void tryOther(std::string_view input);

}  // namespace reaxis::fuzz
