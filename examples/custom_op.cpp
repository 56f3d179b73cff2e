// An op of one's own. It has no layout code: its axis rule and the kind of its `axis` attribute are
// enough for ConvertLayout to carry it, and for the equivalence test to check that.
#include <algorithm>
#include <iostream>
#include <numeric>

#include "reaxis/convert_layout.h"
#include "reaxis/equivalence.h"
#include "reaxis/error.h"
#include "reaxis/text.h"

using namespace reaxis;

namespace {

std::vector<Type> inferRoll(const Op& op) {
  if (op.type(0).dtype != DType::F32) throw Error("expected f32, found " + toString(op.type(0)));
  return {op.type(0)};
}

AxisRule rollRule(const Op& op) {
  AxisRule rule = AxisRule::carried(op.rank(0));
  rule.labels[op.axis()].role = Role::Touched;  // A layout may move this axis, but not split it.
  return rule;
}

std::vector<Tensor> evaluateRoll(const Op& op) {
  const Ints& shape = op.data(0).shape();
  const auto axis = shape.begin() + op.axis();
  const int64_t step = std::accumulate(axis + 1, shape.end(), int64_t{1}, std::multiplies());
  std::vector<float> values = op.data(0).values<float>();
  for (auto run = values.begin(); run != values.end(); run += *axis * step)
    std::rotate(run, run + (*axis - 1) * step, run + *axis * step);
  return {Tensor::of(DType::F32, shape, values)};
}

}  // namespace

int main() {
  registerOp({.name = "roll",
              .summary = "Moves each element one place along an axis, and the last to the front.",
              .operands = {{"x"}},
              .attributes = {{"axis", AttributeKind::Axis}},  // As an Int, it fails the test below.
              .infer = inferRoll,
              .axes = rollRule,
              .evaluate = evaluateRoll});

  Graph graph = parseText(R"(graph(%x: f32[2, 4, 5, 7]) {
    %a = max_pool(%x) {window = [2, 2]}
    %b = roll(%a) {axis = 1}
    %y = max_pool(%b) {window = [2, 2]}
    return %y
  })");
  const int forms = checkLayoutEquivalence(graph, seededInputs(graph, 0)).at("roll");
  std::cout << "// roll is right in " << forms << " layouts\n";

  PassManager().add(convertLayout({.to = "NHWC"})).run(graph);
  std::cout << dump(graph);
}
