#include "frontends/tflite/lower/magnitude.h"

#include <cmath>
#include <map>

#include "core/ir/op_hooks.h"
#include "core/ops/support.h"

namespace reaxis::tflite {
namespace {

/// From an op and the bound of each operand, which is 0 for an absent one.
using Bound = double (*)(const Op&, const Floats&);

double countOf(const Dim& count) {
  return count.upperBound() ? static_cast<double>(*count.upperBound()) : HUGE_VAL;
}

double unit(const Op& /*op*/, const Floats& /*operands*/) { return 1; }
double first(const Op& /*op*/, const Floats& operands) { return operands[0]; }
double greatest(const Op& /*op*/, const Floats& operands) { return std::ranges::max(operands); }
double total(const Op& /*op*/, const Floats& operands) {
  return std::accumulate(operands.begin(), operands.end(), 0.0);
}

double ofWeightedSum(const Dim& terms, const Floats& operands) {
  return countOf(terms) * operands[0] * operands[1] +
         (std::ssize(operands) > kBias ? operands[kBias] : 0);
}

double ofConvolution(const Op& op, const Floats& operands) {
  Dims kernel = asChannelsFirst(op).shape(kKernel);
  kernel[op.is("conv") ? 0 : 1] = 1;
  return ofWeightedSum(product(kernel), operands);
}

double ofProduct(const Op& op, const Floats& operands) {
  const Dim& terms = op.shape(kA)[op.rank(kA) - (op.flag("transpose_a") ? 2 : 1)];
  return ofWeightedSum(terms, operands) *
         std::max(std::abs(op.real("alpha")), std::abs(op.real("beta")));
}

double ofClip(const Op& op, const Floats& operands) {
  if (!op.has(1) || !op.has(2)) return greatest(op, operands);
  return std::max(operands[1], operands[2]);
}

double ofPad(const Op& op, const Floats& operands) {
  return std::max(operands[0], op.has(2) ? operands[2] : 0);
}

const std::map<std::string, Bound, std::less<>> kBounds = {
    {"abs", first},
    {"add", total},
    {"average_pool", first},
    {"cast", first},
    {"clip", ofClip},
    {"concat", greatest},
    {"conv", ofConvolution},
    {"conv_transpose", ofConvolution},
    {"depth_to_space", first},
    {"dequantize", [](const Op&, const Floats& of) { return 2 * of[kData] * of[kScale]; }},
    {"gelu", first},
    {"hard_swish", first},
    {"leaky_relu",
     [](const Op& op, const Floats& of) { return of[0] * (1 + std::abs(op.real("alpha"))); }},
    {"matmul", ofProduct},
    {"max", greatest},
    {"max_pool", first},
    {"min", greatest},
    {"mul", [](const Op&, const Floats& of) { return of[0] * of[1]; }},
    {"neg", first},
    {"pad", ofPad},
    {"reduce",
     [](const Op& op, const Floats& of) {
       return contains(Strings{"mean", "max", "min"}, op.text("kind")) ? of[0] : HUGE_VAL;
     }},
    {"relu", first},
    {"resize",
     [](const Op& op, const Floats& of) {
       return op.text("mode") == "cubic" || op.attributes.has("outside_value") ? HUGE_VAL : of[0];
     }},
    {"sigmoid", unit},
    {"softmax", [](const Op& op, const Floats&) { return op.flag("log") ? HUGE_VAL : 1; }},
    {"space_to_depth", first},
    {"sub", total},
    {"tanh", unit},
};

double boundOfData(const Tensor& data) {
  double bound = 0;
  for (float element : data.values<float>())
    bound = std::isnan(element) ? HUGE_VAL : std::max<double>(bound, std::abs(element));
  return bound;
}

/// `steps` counts down the values that may still be looked at.
double boundWithin(const Graph& graph, ValueId value, int& steps) {
  if (value == ValueId::None) return 0;
  const DType dtype = graph[value].type.dtype;
  if (dtype == DType::Bool || isInteger(dtype)) return std::ldexp(1.0, bitWidth(dtype));
  if (!isFloat(dtype) || graph[value].producer == NodeId::None || --steps < 0) return HUGE_VAL;
  if (const Tensor* data = graph.constant(value)) return boundOfData(*data);
  const Node& node = graph[graph[value].producer];
  if (node.def->copiedOperands == 1) return boundWithin(graph, node.operands[0], steps);
  const auto bound = kBounds.find(node.def->name);
  if (bound == kBounds.end()) return HUGE_VAL;
  Floats operands;
  for (ValueId operand : node.operands) operands.push_back(boundWithin(graph, operand, steps));
  const double result = bound->second(graph.op(node), operands);
  return std::isnan(result) ? HUGE_VAL : result;
}

}  // namespace

double magnitudeBound(const Graph& graph, ValueId value) {
  int steps = 256;
  return boundWithin(graph, value, steps);
}

}  // namespace reaxis::tflite
