// One IR node as the target looks at it: what keeps the writer from spelling it as one operator.
#pragma once

#include <optional>
#include <string_view>

#include "passes/target/limits.h"

namespace reaxis::onnx {

class NodeLimits : public Limits {
 public:
  NodeLimits(const Graph& graph, const Node& node, int opset, bool fromOnnx)
      : graph_(graph), node_(node), opset_(opset), fromOnnx_(fromOnnx) {}

  const Node& node() const { return node_; }
  /// Made when it is first asked for, since the target sees every node and most need none.
  const Op& op() {
    if (!op_) op_ = graph_.op(node_);
    return *op_;
  }
  DType dtype(int operand = 0) const { return graph_[node_.operands[operand]].type.dtype; }

  /// The oldest that the file may get. What is legal in it must be legal in each newer one.
  int opset() const { return opset_; }
  /// Such a graph keeps its element types, even those for which ONNX Runtime has no kernel.
  bool fromOnnx() const { return fromOnnx_; }

  /// Requires the element types that ONNX Runtime's CPU kernel of the operator `kind` takes.
  void requireKernel(std::string_view kind);

 private:
  const Graph& graph_;
  const Node& node_;
  int opset_;
  bool fromOnnx_;
  std::optional<Op> op_;
};

}  // namespace reaxis::onnx
