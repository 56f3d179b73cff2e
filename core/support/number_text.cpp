#include "core/support/number_text.h"

#include <fast_float/fast_float.h>

#include <cmath>

namespace reaxis {

template <class Float>
LeadingNumber<Float> leadingNumber(std::string_view text) {
  Float value = 0;
  const char* end = fast_float::from_chars(text.data(), text.data() + text.size(), value).ptr;
  const std::string_view spelling(text.data(), end);
  const bool hasNonzeroDigit = spelling.find_first_of("123456789") < spelling.find_first_of("eE");
  const bool isOutOfRange = hasNonzeroDigit && (value == 0 || std::isinf(value));
  if (spelling.empty() || isOutOfRange) return {spelling.size()};
  return {spelling.size(), value};
}

template LeadingNumber<float> leadingNumber(std::string_view);
template LeadingNumber<double> leadingNumber(std::string_view);

}  // namespace reaxis
