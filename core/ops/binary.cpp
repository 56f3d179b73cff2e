// Functions of several elements, whose operands broadcast as in NumPy.
#include <cmath>

#include "core/ops/elements.h"
#include "core/tensor/minifloat.h"

namespace reaxis {
namespace {

enum class Form : uint8_t { Binary, Variadic, Comparison };

struct BinaryFunction {
  const char* name;
  const char* summary;
  Form form;
  double (*real)(double, double);
  int64_t (*integer)(int64_t, int64_t);
  /// The same on extents, where that is of use.
  Dim (*symbolic)(const Dim&, const Dim&) = nullptr;
  /// See OpTraits::isMonotone.
  bool isMonotone = false;
};

// In unsigned arithmetic, where overflow wraps.
template <class Operator>
int64_t wrapping(int64_t a, int64_t b) {
  return static_cast<int64_t>(Operator()(static_cast<uint64_t>(a), static_cast<uint64_t>(b)));
}

template <class Operator, class T>
T applied(T a, T b) {
  return Operator()(a, b);
}

template <class Operator>
BinaryFunction arithmetic(const char* name, const char* summary, Form form) {
  return {name,
          summary,
          form,
          applied<Operator, double>,
          wrapping<Operator>,
          [](const Dim& a, const Dim& b) { return Operator()(a, b); },
          true};
}

template <class Operator>
Dim compareExtents(const Dim& a, const Dim& b) {
  const Dim difference = a - b;
  const auto sign = [](int64_t value) { return std::clamp<int64_t>(value, -1, 1); };
  const int64_t low = sign(difference.lowerBound().value_or(-1));
  const int64_t high = sign(difference.upperBound().value_or(1));
  const bool outcome = Operator()(low, 0);
  const bool decided =
      Operator()(high, 0) == outcome && (high - low < 2 || Operator()(0, 0) == outcome);
  return decided ? Dim(outcome ? 1 : 0) : Dim::unknown();
}

template <class Operator>
BinaryFunction comparison(const char* name, const char* summary) {
  return {name,
          summary,
          Form::Comparison,
          applied<Operator, double>,
          applied<Operator, int64_t>,
          compareExtents<Operator>};
}

template <class Operator>
BinaryFunction bitwise(const char* name, const char* summary) {
  return {name, summary, Form::Binary, nullptr, applied<Operator, int64_t>};
}

int64_t quotient(int64_t a, int64_t b) {
  check(b != 0, "integer division by zero");
  return b == -1 ? wrapping<std::minus<>>(0, a) : a / b;
}

int64_t remainder(int64_t a, int64_t b) { return b == -1 ? 0 : a - quotient(a, b) * b; }

template <class T>
T withSignOf(T rest, T divisor) {
  return rest != 0 && (rest < 0) != (divisor < 0) ? rest + divisor : rest;
}

// Rounding towards zero is a floor for what is not negative, and gives 0 down to 1 - b.
Dim truncatedQuotient(const Dim& a, const Dim& b) {
  if (a.isStatic() && b.isStatic()) return quotient(a.value(), b.value());
  if (const std::optional<Dim> exact = exactDiv(a, b)) return *exact;
  if (!provedAtMost(0, b)) return Dim::unknown();
  if (provedAtMost(0, a)) return floorDiv(a, b);
  return provedAtMost(1 - b, a) ? floorDiv(max(a, 0), b) : Dim::unknown();
}

std::vector<BinaryFunction> functions() {
  return {
      arithmetic<std::plus<>>("add", "The sum of its operands", Form::Variadic),
      arithmetic<std::minus<>>("sub", "a - b", Form::Binary),
      arithmetic<std::multiplies<>>("mul", "a * b", Form::Binary),
      {"div", "a / b; integers round towards zero", Form::Binary, applied<std::divides<>, double>,
       quotient, truncatedQuotient},
      {"mod", "The remainder with the sign of b", Form::Binary,
       [](double a, double b) { return withSignOf(std::fmod(a, b), b); },
       [](int64_t a, int64_t b) { return withSignOf(remainder(a, b), b); }, floorMod},
      {"fmod", "The remainder with the sign of a", Form::Binary,
       [](double a, double b) { return std::fmod(a, b); }, remainder},
      {"min", "The least of its operands", Form::Variadic,
       [](double a, double b) { return a < b || std::isnan(a) ? a : b; },
       [](int64_t a, int64_t b) { return std::min(a, b); }, min, true},
      {"max", "The greatest of its operands", Form::Variadic,
       [](double a, double b) { return a > b || std::isnan(a) ? a : b; },
       [](int64_t a, int64_t b) { return std::max(a, b); }, max, true},
      {"prelu", "a, or b * a below 0", Form::Binary,
       [](double a, double b) { return a < 0 ? a * b : a; },
       [](int64_t a, int64_t b) { return a < 0 ? wrapping<std::multiplies<>>(a, b) : a; }},
      comparison<std::equal_to<>>("equal", "a == b"),
      comparison<std::less<>>("less", "a < b"),
      comparison<std::less_equal<>>("less_equal", "a <= b"),
      comparison<std::greater<>>("greater", "a > b"),
      comparison<std::greater_equal<>>("greater_equal", "a >= b"),
      bitwise<std::bit_and<>>("and", "Conjunction, of booleans or of each bit"),
      bitwise<std::bit_or<>>("or", "Disjunction, of booleans or of each bit"),
      bitwise<std::bit_xor<>>("xor", "Exclusive or, of booleans or of each bit"),
      {"shift_left", "a << b", Form::Binary, nullptr,
       [](int64_t a, int64_t b) { return b < 0 || b > 63 ? 0 : a << b; }},
      {"shift_right", "a >> b", Form::Binary, nullptr,
       [](int64_t a, int64_t b) { return b < 0 || b > 63 ? 0 : a >> b; }},
  };
}

Dims broadcastOperands(const Op& op) {
  Dims shape = op.shape(0);
  for (int i = 1; i < op.operandCount(); ++i) shape = broadcastShapes(shape, op.shape(i));
  return shape;
}

Types inferUniform(const Op& op) {
  return {{commonDType(op, 0, op.operandCount()), broadcastOperands(op)}};
}

/// Folds `combine` over all operands, from the left.
template <class T, class Combine>
std::vector<T> combined(const Op& op, Combine combine) {
  const Ints shape = resultShape(op);
  std::vector<T> values = broadcastValues<T>(op.data(0), shape);
  for (int i = 1; i < op.operandCount(); ++i) {
    std::ranges::transform(values, broadcastValues<T>(op.data(i), shape), values.begin(), combine);
  }
  return values;
}

template <class T>
Tensors resultOf(const Op& op, const std::vector<T>& values) {
  return {Tensor::of(op.results[0].dtype, resultShape(op), values)};
}

Dims broadcastContents(const Op& op, int operand) {
  const Ints own = toInts(op.shape(operand));
  const Dims contents =
      op.operands[operand].contents.value_or(Dims(elementCount(own), Dim::unknown()));
  const Tensor positions = Tensor::of(DType::I64, own, countUp(0, std::ssize(contents)));
  return permuted(contents, broadcastValues<int64_t>(positions, resultShape(op)));
}

std::optional<Dims> trackFunction(const BinaryFunction& function, const Op& op) {
  if (function.symbolic == nullptr ||
      !std::ranges::all_of(op.operands, [](const Operand& o) { return o.contents.has_value(); })) {
    return std::nullopt;
  }
  Dims values = broadcastContents(op, 0);
  for (int i = 1; i < op.operandCount(); ++i) {
    std::ranges::transform(values, broadcastContents(op, i), values.begin(), function.symbolic);
  }
  for (Dim& value : values) {
    if (op.results[0].dtype == DType::I32 && value.isStatic())
      value = static_cast<int32_t>(value.value());
  }
  return values;
}

OpDef broadcasting(std::string name, std::string summary, std::vector<OperandDef> operands,
                   std::function<Tensors(const Op&)> evaluate) {
  return {.name = std::move(name),
          .summary = std::move(summary),
          .operands = std::move(operands),
          .infer = inferUniform,
          .axes = elementwiseRule,
          .evaluate = inChunks(std::move(evaluate))};
}

OpDef defineBinary(const BinaryFunction& function) {
  OpDef def = broadcasting(function.name, fmt::format("{}.", function.summary), {{"a"}, {"b"}},
                           [function](const Op& op) {
                             if (!isFloat(op.type(0).dtype))
                               return resultOf(op, combined<int64_t>(op, function.integer));
                             check(function.real != nullptr,
                                   "expected integers or booleans, found {}", op.type(0));
                             return resultOf(op, combined<double>(op, function.real));
                           });
  def.track = [function](const Op& op) { return trackFunction(function, op); };
  def.traits = withTraits({.isMonotone = function.isMonotone});
  if (function.form == Form::Variadic) {
    def.operands.back().arity = Arity::Variadic;
    def.isIdentity = [](const Op& op) { return op.operandCount() == 1; };
  }
  if (function.form == Form::Comparison) {
    def.infer = [](const Op& op) { return Types{{DType::Bool, inferUniform(op)[0].shape}}; };
  }
  return def;
}

OpDef power() {
  OpDef def = broadcasting(
      "pow", "a to the power b, which may have another type.", {{"a"}, {"b"}}, [](const Op& op) {
        return resultOf(op,
                        combined<double>(op, [](double a, double b) { return std::pow(a, b); }));
      });
  def.infer = [](const Op& op) { return Types{{op.type(0).dtype, broadcastOperands(op)}}; };
  return def;
}

OpDef mean() {
  return broadcasting("mean", "The mean of its operands.", {{"a"}, {"b", Arity::Variadic}},
                      [](const Op& op) {
                        Floats values = combined<double>(op, std::plus<>());
                        for (double& value : values) value /= op.operandCount();
                        return resultOf(op, values);
                      });
}

Tensors evaluateClip(const Op& op) {
  return computeAs(op.type(0).dtype, [&]<class T>(T) {
    const Ints shape = resultShape(op);
    std::vector<T> values = broadcastValues<T>(op.data(0), shape);
    const DType dtype = op.type(0).dtype;
    const auto limit = [&](int operand, double sign, auto pick) {
      if (!op.has(operand) && !isFloat(dtype)) return;
      const Tensor bound =
          op.has(operand) ? op.data(operand) : Tensor::scalar(dtype, sign * largestFinite(dtype));
      std::ranges::transform(values, broadcastValues<T>(bound, shape), values.begin(), pick);
    };
    limit(1, -1, [](T x, T low) { return x >= low || std::isnan(x) ? x : low; });
    limit(2, 1, [](T x, T high) { return x <= high || std::isnan(x) ? x : high; });
    return resultOf(op, values);
  });
}

std::optional<Dims> trackClip(const Op& op) {
  if (!op.operands[0].contents) return std::nullopt;
  Dims values = broadcastContents(op, 0);
  if (op.has(1)) std::ranges::transform(values, broadcastContents(op, 1), values.begin(), max);
  if (op.has(2)) std::ranges::transform(values, broadcastContents(op, 2), values.begin(), min);
  return values;
}

OpDef clip() {
  OpDef def = broadcasting(
      "clip", "min(max(x, low), high). A limit that is left out is the type's last finite number.",
      {{"x"}, {"low", Arity::Optional}, {"high", Arity::Optional}}, evaluateClip);
  def.track = trackClip;
  def.traits = withTraits({.isMonotone = true});
  return def;
}

Tensors evaluateWhere(const Op& op) {
  const Ints shape = resultShape(op);
  const Tensor condition = broadcastTo(op.data(0), shape);
  const std::array branches = {broadcastTo(op.data(2), shape), broadcastTo(op.data(1), shape)};
  const std::array bytes = {branches[0].bytes(), branches[1].bytes()};
  const size_t width = byteWidth(op.results[0].dtype);
  return {Tensor::build(op.results[0].dtype, shape,
                        [&, taken = condition.bytes()](std::span<std::byte> out) {
                          for (size_t i = 0; i < out.size(); ++i)
                            out[i] = bytes[taken[i / width] != std::byte{0} ? 1 : 0][i];
                        })};
}

std::optional<Dims> trackWhere(const Op& op) {
  if (!op.operands[0].contents) return std::nullopt;
  Dims values = broadcastContents(op, 0);
  const Dims ifTrue = broadcastContents(op, 1);
  const Dims ifFalse = broadcastContents(op, 2);
  for (size_t i = 0; i < values.size(); ++i) {
    if (!values[i].isUnknown()) values[i] = values[i] == 0 ? ifFalse[i] : ifTrue[i];
  }
  return values;
}

OpDef where() {
  OpDef def = broadcasting("where", "a where the condition holds, and b elsewhere.",
                           {{"condition"}, {"a"}, {"b"}}, evaluateWhere);
  def.infer = [](const Op& op) {
    checkDType(op, 0, DType::Bool);
    return Types{{commonDType(op, 1, 3), broadcastOperands(op)}};
  };
  def.track = trackWhere;
  def.traits = withTraits({.isMonotone = true, .example = "(bool[4], f32[2, 3, 4], f32[])"});
  return def;
}

}  // namespace

void addBinaryOps(OpDefs& ops) {
  for (const BinaryFunction& function : functions()) ops.push_back(defineBinary(function));
  ops.insert(ops.end(), {power(), mean(), where(), clip()});
}

}  // namespace reaxis
