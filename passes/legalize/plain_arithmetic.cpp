// Element-wise functions from products, maxima and inverse roots, which every quantizer handles.
#include <cmath>

#include "passes/legalize/decomposition.h"
#include "passes/legalize/value_bounds.h"

namespace reaxis::legalization {
namespace {

Expression inverseRoot(Expression x) { return x.apply("rsqrt"); }

Replacement negateByMultiplying(const Original& op) { return op.x() * -1; }

Replacement absoluteAsMaximum(const Original& op) { return op.x().apply("max", {op.x() * -1}); }

Replacement minimumAsMaximum(const Original& op) {
  ValueIds others;
  for (int i = 1; i < op.operandCount(); ++i) others.push_back(op.operand(i) * -1);
  return (op.x() * -1).apply("max", others) * -1;
}

Replacement largestAsSmallest(const Original& op) {
  if (op.text("kind") != "max") return std::nullopt;
  Attributes smallest = op.attributes;
  smallest.set("kind", "min");
  return op.again(op.x() * -1, smallest) * -1;
}

// A slope of 0 or below would turn an infinity into a NaN, or lose to it.
Replacement rectifyByMaximum(const Original& op) {
  if (op.is("prelu") && !op.operands[1].data) return std::nullopt;
  const Floats slopes = op.is("prelu") ? op.data(1).values<double>() : Floats{op.real("alpha")};
  if (!std::ranges::all_of(slopes, [](double slope) { return slope > 0 && slope <= 1; }))
    return std::nullopt;
  const Expression slope = op.is("prelu") ? op.operand(1) : op.x().number(slopes[0]);
  return op.x().apply("max", {op.x() * slope});
}

Replacement leakAsPrelu(const Original& op) {
  return op.x().apply("prelu", {op.x().number(op.real("alpha"))});
}

Replacement alignConstants(const Original& op) {
  Node aligned = op.node;
  for (int i = 0; i < op.operandCount(); ++i) {
    const int missing = op.result().rank() - op.rank(i);
    if (!op.operands[i].data || op.rank(i) == 0 || missing == 0) continue;
    Ints shape = toInts(op.shape(i));
    shape.insert(shape.begin(), missing, 1);
    aligned.operands[i] = op.x().constant(op.data(i).reshaped(shape));
  }
  if (aligned.operands == op.node.operands) return std::nullopt;
  return op.builder.insert(aligned);
}

/// Gives a clip a kernel to be fused into.
Replacement clipAfterProduct(const Original& op) {
  return op.again(op.x() * op.x().number(1), op.attributes);
}

// The inverse root of 0 is infinite, and no scale suits a tensor that holds it. So this is only for
// a sum or a maximum, such as a variance with its epsilon, which is hardly ever 0.
Replacement rootByInverseRoots(const Original& op) {
  const Graph& graph = op.builder.graph();
  const auto makes = [&](const char* name) { return graph.producer(op.x(), name) != nullptr; };
  if (!makes("add") && !makes("max") && !makes("reduce")) return std::nullopt;
  // XNNPACK's inverse root of 0 is NaN. This floor moves a root by no more than 1e-15.
  constexpr double kFloor = 1e-30;
  if (op.result().dtype != DType::F32) return std::nullopt;
  const Expression fourthRoot = inverseRoot(inverseRoot(op.x() + kFloor));
  return fourthRoot * fourthRoot;
}

/// The dividend times `inverse`. A reciprocal has no dividend.
Expression timesInverse(const Original& op, Expression inverse) {
  const std::optional<Tensor>& dividend = op.operands[0].data;
  const bool isOne = dividend && dividend->size() == 1 && dividend->values<double>()[0] == 1;
  return isOne ? inverse.reshaped(op.result().shape) : op.x() * inverse;
}

Replacement divideByRoot(const Original& op) {
  const Node* root = op.builder.graph().producer(op.operand(1), "sqrt");
  if (root == nullptr) return std::nullopt;
  return timesInverse(op, inverseRoot(op.x().with(root->operands[0])));
}

Replacement divideByConstant(const Original& op) {
  if (!op.operands[1].data || op.type(1).dtype != DType::F32) return std::nullopt;
  Floats inverses = op.data(1).values<double>();
  for (double& number : inverses) {
    number = 1 / number;
    if (!std::isnormal(static_cast<float>(number))) return std::nullopt;
  }
  return op.x() * op.x().constant(Tensor::of(DType::F32, toInts(op.shape(1)), inverses));
}

Replacement divideByNonNegative(const Original& op) {
  if (op.operands[1].data || !isNeverNegative(op.builder.graph(), op.operand(1)))
    return std::nullopt;
  const Expression root = inverseRoot(op.operand(1));
  return timesInverse(op, root * root);
}

Decomposition ofFloats(const char* name, Strings ops, const char* lifted,
                       Replacement (*apply)(const Original&), Stage stage = Stage::Formulas) {
  return {name, std::move(ops), {lifted}, onFloats(apply), stage};
}

}  // namespace

Decompositions plainArithmeticDecompositions() {
  return {
      ofFloats("neg-as-product", {"neg"}, "quantizer", negateByMultiplying),
      ofFloats("abs-as-max", {"abs"}, "quantizer", absoluteAsMaximum),
      ofFloats("min-as-max", {"min"}, "quantizer", minimumAsMaximum),
      ofFloats("largest-as-smallest", {"reduce"}, "quantizer", largestAsSmallest),
      ofFloats("rectifier-as-max", {"leaky_relu", "prelu"}, "quantizer", rectifyByMaximum),
      {"leaky-relu-as-prelu",
       {"leaky_relu"},
       {"quantizer", "alpha"},
       onFloats(leakAsPrelu),
       Stage::Formulas},
      ofFloats("clip-after-product", {"clip"}, "quantizer", clipAfterProduct, Stage::AfterLayout),
      ofFloats("constants-of-full-rank", {"max"}, "broadcast", alignConstants, Stage::AfterLayout),
      ofFloats("div-by-root", {"div"}, "op", divideByRoot),
      ofFloats("div-by-constant", {"div"}, "op", divideByConstant),
      ofFloats("div-by-non-negative", {"div"}, "op", divideByNonNegative),
      // A stage later, so that a division still finds its root.
      ofFloats("sqrt-by-inverse-roots", {"sqrt"}, "op", rootByInverseRoots, Stage::BeforeLayout),
  };
}

}  // namespace reaxis::legalization
