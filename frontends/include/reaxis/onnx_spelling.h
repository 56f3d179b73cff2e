// How an op of your own is read from ONNX files and written to them.
//
//     registerOnnxSpelling({.op = "npu.roll", .domain = "com.example", .type = "Roll"});
#pragma once

#include <functional>
#include <optional>
#include <string>

#include "reaxis/builder.h"

namespace reaxis {

/// ONNX's ints are int64_t, its floats double, and its lists of ints Dims. On writing, a bool or a
/// DType becomes an int too.
struct OnnxNode {
  /// With ValueId::None for omitted ones.
  ValueIds inputs;
  Attributes attributes;
};

struct OnnxSpelling {
  /// The name of a registered op.
  std::string op;
  /// The ONNX operator. A model that lacks the domain imports it at `version`.
  std::string domain, type;
  int version = 1;

  /// Adds the nodes that stand for an ONNX node, and returns a value for each of its outputs; or
  /// nothing, to leave the node as Reaxis would. By default it adds the op with the same operands
  /// and attributes. It sees only nodes whose inputs have known ranks.
  std::function<std::optional<ValueIds>(Builder&, const OnnxNode&)> read;
  /// Gives the ONNX node for an op, with an output for each of its results. It may add constants,
  /// reshapes and transposes. By default the node has the same operands and every attribute.
  std::function<OnnxNode(Builder&, const Op&, const ValueIds& operands)> write;
};

/// It holds for the rest of the process. Throws Error if the op or the operator has one already.
void registerOnnxSpelling(OnnxSpelling spelling);

}  // namespace reaxis
