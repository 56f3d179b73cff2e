// Ops that make values out of nothing, or out of shapes alone.
#include "core/ir/op_hooks.h"
#include "core/ops/support.h"

namespace reaxis {
namespace {

const Tensor& valueOf(const Op& op) { return op.attribute("value").get<Tensor>(); }

OpDef constant() {
  return {
      .name = "constant",
      .summary = "A tensor that is known ahead of time.",
      .attributes = {{"value", Kind::Tensor}},
      .infer = [](const Op& op) { return Types{valueOf(op).type()}; },
      .evaluate = [](const Op& op) { return Tensors{valueOf(op)}; },
      .track = [](const Op& op) { return operandOf(valueOf(op)).contents; },
      .folds = false,
      .traits = withTraits({.isConstant = true}),
  };
}

OpDef dims() {
  return {
      .name = "dims",
      .summary = "A list of i64 values that are computed from extents.",
      .attributes = {{"values", Kind::Dims}},
      .infer =
          [](const Op& op) {
            return Types{{DType::I64, {std::ssize(op.dims("values"))}}};
          },
      .evaluate = [](const Op& op) { return Tensors{Tensor::list(op.ints("values"))}; },
      .track = [](const Op& op) { return op.dims("values"); },
  };
}

// Since it becomes `dims`, it reads no value and so never asks for a layout.
OpDef shape() {
  OpDef def = dims();
  def.name = "shape";
  def.summary = "The extents of a value. It is always rewritten to `dims`.";
  def.operands = {{"x"}};
  def.attributes = {};
  def.canonicalize = [](Op& op) { op = {&opNamed("dims"), {{"values", op.shape(0)}}}; };
  return def;
}

OpDef opaque() {
  return {
      .name = "opaque",
      .summary =
          "An op without a definition. It passes through, and sees its operands as they were.",
      .operands = {{"operands", Arity::Variadic}},
      .folds = false,
      .acceptsUnranked = true,
  };
}

}  // namespace

void addSourceOps(OpDefs& ops) { ops.insert(ops.end(), {constant(), dims(), shape(), opaque()}); }

}  // namespace reaxis
