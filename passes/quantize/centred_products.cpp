#include "passes/quantize/centred_products.h"

#include "passes/legalize/expression.h"

namespace reaxis {

ValueIds centredOperands(Builder& builder, const Op& product, const Codes& other,
                         const Codes& centred, int side) {
  const Quantization symmetric = {centred.parameters.scales, {0}};
  const auto rounded = [&](Expression real) {
    return real.with(addDequantize(builder, addQuantize(builder, real, symmetric)));
  };
  const int64_t zero = centred.parameters.zeroPoints[0];
  const Expression b(builder, addDequantize(builder, centred));
  const Expression sameCodes = rounded(b + symmetric.scales[0] * static_cast<double>(zero));
  // As a difference, it needs no constant of b's shape. No code stands for 128, so that is halved.
  const int shares = zero == INT8_MIN ? 2 : 1;
  const Expression offset = rounded((b - sameCodes) * (1.0 / shares));

  const auto along = [&](int operand) -> Attributes {
    const bool isLast =
        product.flag(operand == 0 ? "transpose_a" : "transpose_b") == (operand == 1);
    return {{"axis", product.rank(operand) - (isLast ? 1 : 2)}};
  };
  const Expression a(builder, addDequantize(builder, other));
  ValueIds operands(2);
  operands[side] = sameCodes.apply("concat", ValueIds(shares, offset), along(side));
  operands[1 - side] = a.apply("concat", ValueIds(shares, a), along(1 - side));
  return operands;
}

}  // namespace reaxis
