// The ops that draw random numbers.
#include "frontends/onnx/ops/spelling.h"

namespace reaxis::onnx {
namespace {

constexpr int kHasConstantOfShape = 9;

/// `parameters` have the same names on both sides.
void addDistribution(Mappings& table, const std::string& kind, const char* op,
                     const Names& parameters) {
  const std::string like = kind + "Like";
  table.imports[kind] = table.imports[like] = [=](NodeImport& in) {
    const bool isLike = in.kind() == like;
    const std::optional<Ints> stated = isLike ? std::nullopt : in.ints("shape");
    declineUnless(isLike ? in.opset() >= kHasConstantOfShape : stated.has_value());
    const DType dtype = in.elementType("dtype").value_or(isLike ? in.type(0).dtype : DType::F32);
    declineUnless(isFloat(dtype));
    Attributes attributes = givenAttributes(in, parameters);
    attributes.set("shape", isLike ? in.shape(0) : toDims(*stated));
    attributes.set("dtype", dtype);
    return in.addAll(op, {}, attributes);
  };
  table.exports[op].write = [=](NodeExport& out) {
    const Type& type = out.op().results[0];
    Attributes attributes = givenAttributes(out.op(), parameters);
    attributes.set("dtype", type.dtype);
    // An empty list of extents is no attribute at all to some readers.
    if (type.isStatic() && type.rank() > 0 && out.sourceKind() != like) {
      attributes.set("shape", type.shape);
      return out.emit(kind, {}, attributes);
    }
    const ValueId zeros = type.rank() == 0
                              ? out.scalar(DType::F32, 0)
                              : out.emitHelper("ConstantOfShape", {out.list(type.shape)}, {},
                                               {DType::F32, type.shape});
    return out.emit(like, {zeros}, attributes);
  };
}

ValueIds importBernoulli(NodeImport& in) {
  Attributes attributes = {{"dtype", in.elementType("dtype").value_or(in.dtype(0))}};
  in.copy("seed", attributes, "seed");
  return in.addAll("bernoulli", in.inputs(), attributes);
}

ValueIds exportBernoulli(NodeExport& out) {
  Attributes attributes = givenAttributes(out.op(), {{"seed", "seed"}});
  attributes.set("dtype", out.op().results[0].dtype);
  return out.emit("Bernoulli", out.operands(), attributes);
}

ValueIds importMultinomial(NodeImport& in) {
  Attributes attributes = givenAttributes(in, {{"seed", "seed"}, {"sample_size", "samples"}});
  attributes.set("dtype", in.elementType("dtype").value_or(DType::I32));
  return in.addAll("multinomial", in.inputs(), attributes);
}

}  // namespace

void addRandomMappings(Mappings& table) {
  addDistribution(table, "RandomNormal", "random_normal",
                  {{"mean", "mean"}, {"scale", "scale"}, {"seed", "seed"}});
  addDistribution(table, "RandomUniform", "random_uniform",
                  {{"low", "low"}, {"high", "high"}, {"seed", "seed"}});
  table.imports["Bernoulli"] = importBernoulli;
  table.exports["bernoulli"] = {.write = exportBernoulli, .sinceOpset = 15};
  table.imports["Multinomial"] = importMultinomial;
  table.exports["multinomial"] = exportAs(
      "Multinomial", 7, {{"seed", "seed"}, {"sample_size", "samples"}, {"dtype", "dtype"}});
}

}  // namespace reaxis::onnx
