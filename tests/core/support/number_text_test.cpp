#include "core/support/number_text.h"

#include <gtest/gtest.h>

#include <limits>

namespace reaxis {
namespace {

using DoubleLimits = std::numeric_limits<double>;

TEST(LeadingNumber, EndsWhereTheNumberDoes) {
  EXPECT_EQ(leadingNumber("-1.5e3]").length, 6);
  EXPECT_EQ(leadingNumber("-1.5e3]").value, -1500);
  EXPECT_EQ(leadingNumber("2else").length, 1);
  EXPECT_EQ(leadingNumber("x1").length, 0);
  EXPECT_EQ(leadingNumber("x1").value, std::nullopt);
}

TEST(LeadingNumber, HasNoValueOutOfRange) {
  EXPECT_EQ(leadingNumber("1.7976931348623157e308").value, DoubleLimits::max());
  EXPECT_EQ(leadingNumber("5e-324").value, DoubleLimits::denorm_min());
  EXPECT_EQ(leadingNumber("-inf").value, -DoubleLimits::infinity());
  EXPECT_EQ(leadingNumber("0.0e-999").value, 0);
  EXPECT_EQ(leadingNumber<float>("3.5e38").value, std::nullopt);
  for (const std::string_view text : {"1.8e308", "-1e999", "2e-324", "0.001e-999"}) {
    EXPECT_EQ(leadingNumber(text).length, text.size());
    EXPECT_EQ(leadingNumber(text).value, std::nullopt) << text;
  }
}

}  // namespace
}  // namespace reaxis
