// Ops on the bits of integers as arithmetic, and ops on wide integers in 32 bits.
#include <utility>

#include "passes/legalize/decomposition.h"
#include "passes/legalize/index_math.h"
#include "passes/legalize/value_bounds.h"

namespace reaxis::legalization {
namespace {

// This is the one decomposition that is not exact. describeAssumptions() tells the user.
Replacement computeIn32Bits(const Original& op) {
  const DType dtype = op.type(0).dtype;
  if (dtype != DType::I64 && !(dtype == DType::U32 && op.is("div"))) return std::nullopt;
  Node narrow = op.node;
  for (int i = 0; i < op.operandCount(); ++i) {
    const auto fits = [](int64_t value) { return std::in_range<int32_t>(value); };
    if (op.operands[i].data && !std::ranges::all_of(op.data(i).values<int64_t>(), fits))
      return std::nullopt;
    const Expression wide = op.operand(i);
    narrow.operands[i] =
        fitsInI32(op.builder.graph(), wide) ? wide.cast(DType::I32) : wide.apply("assume_i32");
  }
  return op.x().with(op.builder.insert(narrow)[0]).cast(op.result().dtype);
}

bool isIntegerOfUpTo32Bits(DType dtype) { return isInteger(dtype) && bitWidth(dtype) <= 32; }

Expression flooredQuotient(Expression a, Expression b) { return (a - a.apply("mod", {b})) / b; }

// a + b is (a xor b) + 2 * (a and b). Without their lowest bits, the operands cannot overflow.
Replacement combineBitsByXor(const Original& op) {
  if (!isIntegerOfUpTo32Bits(op.type(0).dtype)) return std::nullopt;
  const Expression a = op.x().cast(DType::I32);
  const Expression b = op.operand(1).cast(DType::I32);
  const Expression two = a.number(2);
  const Expression halfOfA = flooredQuotient(a, two);
  const Expression halfOfB = flooredQuotient(b, two);
  const Expression shared = halfOfA + halfOfB - halfOfA.apply("xor", {halfOfB}) +
                            (a - halfOfA * two) * (b - halfOfB * two);
  return (op.is("and") ? shared : a.apply("xor", {b}) + shared).cast(op.result().dtype);
}

/// 2 to the power of i32 `exponents` from 0 to 32, as i64.
Expression powersOfTwo(Expression exponents) {
  Ints powers = countUp(0, 33);
  for (int64_t& power : powers) power = int64_t{1} << power;
  return entriesAt(exponents.constant(Tensor::list(powers)), exponents);
}

Replacement shiftByArithmetic(const Original& op) {
  const DType dtype = op.type(0).dtype;
  if (!isIntegerOfUpTo32Bits(dtype)) return std::nullopt;
  const Expression given = op.operand(1).cast(DType::I64);
  const Expression amounts = lesserOf(greaterOf(given, 0), given.number(32)).cast(DType::I32);
  Expression x = op.x().cast(DType::I32);
  if (op.is("shift_left")) {
    x = x.cast(DType::I64) * powersOfTwo(amounts);
  } else {
    // A divisor must fit in 31 bits, so there are two.
    const Expression first = lesserOf(amounts, amounts.number(16));
    x = flooredQuotient(x, powersOfTwo(first).cast(DType::I32));
    x = flooredQuotient(x, powersOfTwo(amounts - first).cast(DType::I32)).cast(DType::I64);
    if (dtype == DType::U32) x = x.apply("mod", {powersOfTwo(32 - amounts)});
  }
  return where(both(given > -1, given < 64), x, x.number(0)).cast(dtype);
}

}  // namespace

Decompositions integerBitDecompositions() {
  return {
      {"in-32-bits", {"div", "arg_reduce", "and", "or", "xor"}, {"width"}, computeIn32Bits},
      {"bits-by-xor", {"and", "or"}, {"bits"}, combineBitsByXor},
      {"shift-by-arithmetic", {"shift_left", "shift_right"}, {"op", "sign"}, shiftByArithmetic},
  };
}

}  // namespace reaxis::legalization
