// Reading a decimal number in any locale. Before version 20, libc++ has no from_chars for floats.
#pragma once

#include <cstddef>
#include <optional>
#include <string_view>

namespace reaxis {

template <class Float>
struct LeadingNumber {
  /// Of its spelling; 0 if the text starts with no number.
  size_t length = 0;
  /// Nothing, too, if the type cannot tell it from zero or infinity.
  std::optional<Float> value;
};

/// The syntax is that of std::from_chars, so `inf` and `nan` are numbers.
template <class Float = double>
LeadingNumber<Float> leadingNumber(std::string_view text);

}  // namespace reaxis
