// Targets whose kernels do the work of several ops.
#pragma once

#include <optional>

#include "core/ops/quantization.h"
#include "reaxis/target.h"

namespace reaxis {

/// How a kernel on i8 codes treats their scales and zero points.
enum class IntegerUse : uint8_t {
  None,        ///< There is no such kernel.
  Copies,      ///< It only moves codes or picks among them, so all share their parameters.
  Blends,      ///< Its result has the parameters of its input.
  Rescales,    ///< It brings each input to the parameters of its result.
  Multiplies,  ///< It brings the product of its inputs to them.
  Contracts,   ///< It does so with sums of such products, in 32 bits.
  Weighs,      ///< It sums products with constant weights, and a bias, in 32 bits.
  LooksUp,     ///< It reads its result, with any parameters, from a table of all codes.
  Prescribes,  ///< Its result has parameters of its own.
};

struct IntegerKernel {
  IntegerUse use = IntegerUse::None;
  /// How many leading operands are codes, for the kernels that neither copy nor weigh.
  int inputs = 1;
  /// For Prescribes.
  Quantization result;
  /// For Weighs: two operands, and the axis of the weights that has the output channels.
  int data = 0, weights = 1, channelAxis = 0;
  /// For Contracts: whether the back end takes it only if its right side has the zero point 0.
  bool needsSymmetry = false;
};

class FusingTarget : public Target {
 public:
  /// Whether the kernel of `host` can apply `activation` to its result.
  virtual bool takesActivation(const Graph& graph, const Node& host,
                               const Node& activation) const = 0;
  /// The twin of a legal f32 op.
  virtual IntegerKernel integerKernelOf(const Graph& graph, const Node& node) const = 0;
  /// Whether the kernel of a legal op can fail on an operand without elements.
  virtual bool failsOnEmptyTensors(const Graph& graph, const Node& node) const = 0;
};

}  // namespace reaxis
