// A product of each row or pixel with one constant f32 matrix, plus a constant bias, whether it is
// spelled as a matmul or as a pointwise convolution.
#pragma once

#include <optional>
#include <vector>

#include "core/ops/conv_view.h"
#include "reaxis/rewrite.h"

namespace reaxis::restructuring {

struct DenseLayer {
  static std::optional<DenseLayer> of(const Graph& graph, const Node& node);
  /// The one that makes `value`, with or without an `add` of its bias, if nothing else reads what
  /// lies between.
  static std::optional<DenseLayer> making(const Match& match, ValueId value);

  /// The product, and the `add` if there is one.
  std::vector<const Node*> nodes;
  std::optional<ConvView> conv;
  /// The channels of both the operand and the result.
  int axis;
  /// A row for each channel of the result.
  Tensor weights;
  std::optional<Tensor> bias;

  ValueId operand() const { return nodes[0]->operands[0]; }
  /// In the same spelling, with the present weights and bias.
  ValueId build(Builder& builder) const;
};

}  // namespace reaxis::restructuring
