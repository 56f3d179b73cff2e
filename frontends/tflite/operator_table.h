// What is known of each of TFLite's built-in operators, in one row.
#pragma once

#include <functional>
#include <string>
#include <vector>

#include "frontends/tflite/model.h"
#include "passes/target/kernels.h"

namespace reaxis::tflite {

using DTypes = std::vector<DType>;

/// An operator with its tensors.
struct Use {
  const Subgraph& subgraph;
  const Operator& op;

  const TensorInfo& input(int i = 0) const { return subgraph.tensors[op.inputs.at(i)]; }
  const TensorInfo& output() const { return subgraph.tensors[op.outputs.at(0)]; }
};

/// An operator's version tells an old runtime to refuse it, rather than ignore what is new in it.
struct Version {
  /// The first runtime that has it.
  const char* release;
  /// When an operator needs it. Without one, only an operator that is kept from a source has it.
  std::function<bool(const Use&)> isNeeded;
};

/// Where LiteRT may put an operator's result.
enum class Memory : uint8_t { OwnBuffer, SharesInput, OverwritesInput };

/// What a kernel does with 16-bit codes.
enum class Int16Kernel : uint8_t {
  Agrees,             ///< The same as with 8-bit ones.
  IgnoresParameters,  ///< It does not rescale, or not in every runtime.
  TakesInt8Weights,   ///< It reads its second input as int8, whatever the type.
  Overflows,          ///< Its partial results do not fit.
};

/// What decides whether an operator is translated or stays opaque, and how it is read.
struct Reading {
  /// The table of its options, unless that is `activationOptions` or is named after the operator.
  std::string options;
  /// By input, where the kernel takes the bytes of any other type for one of these. Empty for any.
  std::vector<DTypes> knownTypes;
  /// The narrow integers that it computes on when they have no parameters. A kernel that rescales
  /// takes the others for codes with a scale of 0.
  DTypes plainIntegers;
  Int16Kernel int16 = Int16Kernel::Agrees;
  /// Whether it can be written again on f64 and u64.
  bool keepsAnyType = false;
  /// Whether it is written again on i8 codes though it has no `integer`, as other operators.
  bool staysInteger = false;
  /// Whether it converts between codes and real numbers.
  bool converts = false;
  /// Whether it picks a few entries of its first input.
  bool looksUp = false;
};

struct OperatorRow {
  /// The element types in which Reaxis writes it, quantized ones aside. Empty for any.
  DTypes types;
  /// The highest rank at which XNNPACK and old runtimes run it.
  int rank = 5;
  /// Whether it fails above that rank. Otherwise XNNPACK only leaves it to the built-in kernel.
  bool failsAboveRank = false;
  /// Where it is lower than `rank`: the highest at which old runtimes broadcast.
  int broadcastRank = 0;
  /// Its kernel on i8 codes, as far as Reaxis writes one.
  IntegerKernel integer;
  /// The table of its options, if that has a fused activation.
  std::string activationOptions;
  Memory memory = Memory::OwnBuffer;
  /// Whether XNNPACK refuses an input without elements, or leaves the result's extents unset.
  bool failsOnEmpty = false;
  Reading reading;
  /// From 1 on.
  std::vector<Version> versions;
};

/// An operator that the table lacks has the defaults.
const OperatorRow& rowOf(const std::string& code);

/// The name of a table of options, without what differs between its spellings.
std::string optionsKey(std::string table);
/// The same for the table of an operator.
std::string optionsKeyOf(const std::string& code);

/// Runtimes pass over a table that is meant for another operator.
inline bool isOptionsTableOf(const std::string& code, const std::string& table) {
  return optionsKey(table) == optionsKeyOf(code);
}

/// Whether its result is its first input in another shape or order.
inline bool isView(const Operator& op) {
  return op.code == "TRANSPOSE" || rowOf(op.code).memory == Memory::SharesInput;
}

}  // namespace reaxis::tflite
