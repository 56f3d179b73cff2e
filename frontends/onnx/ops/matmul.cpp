// MatMul and Gemm. Only Gemm has transposition flags; a transposed result is the product of the
// transposed operands in the other order.
#include <array>
#include <cmath>

#include "core/ops/operands.h"
#include "core/support/check.h"
#include "core/support/permutation.h"
#include "frontends/onnx/ops/spelling.h"

namespace reaxis::onnx {
namespace {

ValueIds importMatMul(NodeImport& in) {
  const bool rowVector = in.rank(kA) == 1;
  const bool columnVector = in.rank(kB) == 1;
  const ValueId product = in.add(
      "matmul", {rowVector ? in.reshape(in.input(kA), {1, in.shape(kA)[0]}) : in.input(kA),
                 columnVector ? in.reshape(in.input(kB), {in.shape(kB)[0], 1}) : in.input(kB)});
  Dims shape = in.builder().type(product).shape;
  if (rowVector) shape.erase(shape.end() - 2);
  if (columnVector) shape.pop_back();
  return {in.reshape(product, shape)};
}

constexpr int kGemmHasAnyRank = 29;

ValueIds importGemm(NodeImport& in) {
  if (in.opset() < kGemmHasAnyRank) in.assumeRank(kA, 2);
  in.assumeRank(kB, 2);
  declineUnless(in.rank(kB) == 2 && in.rank(kA) > 0 &&
                (in.rank(kA) == 2 || in.opset() >= kGemmHasAnyRank));
  const bool isVector = in.rank(kA) == 1;
  // As in BLAS, C is not read if beta is 0, so a NaN there does not reach the result.
  const bool readsBias = in.real("beta", 1) != 0;
  const ValueId result =
      in.add("matmul",
             {isVector ? in.reshape(in.input(kA), {1, in.shape(kA)[0]}) : in.input(kA),
              in.input(kB), readsBias ? in.optionalInput(kBias) : ValueId::None},
             {{"transpose_a", in.flag("transA", false) && !isVector},
              {"transpose_b", in.flag("transB", false)},
              {"alpha", in.real("alpha", 1)},
              {"beta", readsBias ? in.real("beta", 1) : 1}});
  return {isVector ? in.reshape(result, {in.builder().type(result).shape[1]}) : result};
}

/// An operand of a product whose result is not transposed.
struct Side {
  int operand;
  bool transposed;

  friend bool operator==(const Side&, const Side&) = default;
};

std::array<Side, 2> sidesOf(const Op& op) {
  const bool a = op.flag("transpose_a");
  const bool b = op.flag("transpose_b");
  if (op.flag("transpose_result")) return {Side{kB, !b}, Side{kA, !a}};
  return {Side{kA, a}, Side{kB, b}};
}

bool fitsGemm(const Op& op) {
  return op.rank(kA) == 2 && op.rank(kB) == 2 && isFloat(op.results[0].dtype);
}

Ints matrixTransposition(int rank) {
  Ints perm = countUp(0, rank);
  std::swap(perm[rank - 2], perm[rank - 1]);
  return perm;
}

ValueIds exportGemm(NodeExport& out) {
  const Op& op = out.op();
  const auto [left, right] = sidesOf(op);
  Attributes attributes;
  for (const char* name : {"alpha", "beta"}) {
    if (op.real(name) != 1) attributes.set(name, op.real(name));
  }
  if (left.transposed) attributes.set("transA", 1);
  if (right.transposed) attributes.set("transB", 1);
  constexpr int kBiasIsOptional = 11;
  const ValueId bias = op.has(kBias) || out.opset() >= kBiasIsOptional
                           ? out.operand(kBias)
                           : out.builder().constant(Tensor::zeros(op.results[0].dtype, {1}));
  return out.emit("Gemm", {out.operand(left.operand), out.operand(right.operand), bias},
                  attributes);
}

bool isGemm(const Op& op, std::string_view sourceKind) {
  const auto [left, right] = sidesOf(op);
  const bool plain =
      !left.transposed && !right.transposed && op.real("alpha") == 1 && !op.has(kBias);
  const bool wasGemm = sourceKind == "Gemm" && op.rank(kA) == 2 && op.rank(kB) == 2;
  return wasGemm || (!plain && fitsGemm(op));
}

void matmulLimits(NodeLimits& limits) {
  const Node& node = limits.node();
  if ((node.attributes.empty() && node.operands.size() == 2) ||
      isGemm(limits.op(), node.origin.kind))
    return;
  const Op& op = limits.op();
  for (const char* name : {"alpha", "beta"}) {
    const double factor = op.real(name);
    if (isInteger(op.results[0].dtype) && factor != std::trunc(factor)) {
      return limits.require(
          false, "factor", "expected a whole {} for a product of integers, found {}", name, factor);
    }
  }
  const auto [left, right] = sidesOf(op);
  limits.require(op.real("alpha") == 1 && op.real("beta") == 1, "alpha", "MatMul has no factors");
  limits.require(!op.has(kBias), "bias", "MatMul has no bias");
  limits.require(!left.transposed && !right.transposed, "flags", "MatMul transposes nothing");
}

ValueIds exportMatmul(NodeExport& out) {
  if (isGemm(out.op(), out.sourceKind())) return exportGemm(out);
  const auto [left, right] = sidesOf(out.op());
  return out.emit("MatMul", {out.operand(left.operand), out.operand(right.operand)});
}

std::optional<double> matmulPenalty(const Op& proposed, const Op& current,
                                    const TargetFacts& /*facts*/) {
  const std::array<Side, 2> sides = sidesOf(proposed);
  double penalty = 0;
  for (const Side& side : sides) {
    const bool isCopied =
        side.transposed && !fitsGemm(proposed) && !current.operands[side.operand].data &&
        reorders(proposed.shape(side.operand), matrixTransposition(proposed.rank(side.operand)));
    if (!isCopied) continue;
    // A transpose that the solver can see serves better than one that legalizing adds.
    if (sides != sidesOf(current)) return std::nullopt;
    penalty += relativeSize(proposed, side.operand);
  }
  // ONNX Runtime packs a constant on the right once, and one on the left in every run.
  const int left = sides[0].operand;
  if (current.operands[left].data && left != sidesOf(current)[0].operand)
    penalty += relativeSize(proposed, left);
  return penalty;
}

}  // namespace

void addMatmulMappings(Mappings& table) {
  table.imports["MatMul"] = importMatMul;
  table.imports["Gemm"] = importGemm;
  table.exports["matmul"] = {
      .write = exportMatmul, .penalty = matmulPenalty, .kernel = "MatMul", .limits = matmulLimits};
}

}  // namespace reaxis::onnx
