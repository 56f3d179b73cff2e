// How one file of the fuzzer holds what is not a model. seeds.py writes such files.
#pragma once

#include <algorithm>
#include <string_view>

namespace reaxis::fuzz {

/// It stands between a profile or a rule file and the text IR that it is tried on.
inline constexpr std::string_view kDivider = "\n-----\n";

struct TextAndModel {
  explicit TextAndModel(std::string_view input)
      : text(input.substr(0, input.find(kDivider))),
        model(input.substr(std::min(text.size() + kDivider.size(), input.size()))) {}

  std::string_view text, model;
};

/// What shares the target `other`. A test case is text IR with a pipeline in its comments.
enum class OtherKind : unsigned char { Array, RuleFile, TestCase };

inline OtherKind otherKindOf(std::string_view input) {
  if (input.starts_with("\x93")) return OtherKind::Array;
  return input.find(kDivider) != std::string_view::npos ? OtherKind::RuleFile : OtherKind::TestCase;
}

}  // namespace reaxis::fuzz
