// Values of codes, and the nodes that make and read them.
#pragma once

#include <optional>
#include <vector>

#include "core/ops/quantization.h"
#include "reaxis/builder.h"

namespace reaxis {

struct Codes {
  ValueId value;
  Quantization parameters;
};

/// The i8 codes that `real` is dequantized from.
std::optional<Codes> codesOf(const Graph& graph, ValueId real);

ValueId addDequantize(Builder& builder, const Codes& codes);
/// A constant gives a constant, and so does a dequantized one.
Codes addQuantize(Builder& builder, ValueId real, const Quantization& parameters,
                  DType dtype = DType::I8);

/// A float op with the activation that is fused with it.
struct FloatKernel {
  const Node* main = nullptr;
  const Node* activation = nullptr;
};

/// Adds a `fused` node that runs `kernel` on codes, and gives results with the parameters `result`.
/// `operands` has the codes that stand in for each operand of the main op, where there are any.
ValueIds addIntegerKernel(Builder& builder, const FloatKernel& kernel,
                          const std::vector<std::optional<Codes>>& operands,
                          const Quantization& result);

/// The same real numbers under other parameters.
Codes addRequantize(Builder& builder, const Codes& codes, const Quantization& parameters,
                    DType dtype = DType::I8);

}  // namespace reaxis
