// A rewrite of one's own, which turns x * sigmoid(x) into one op.
#include <iostream>

#include "reaxis/pass.h"
#include "reaxis/rewrite.h"
#include "reaxis/text.h"

using namespace reaxis;

namespace {

Replacement fuseSwish(const Match& match) {
  for (const int gate : {0, 1}) {
    const Node* sigmoid = match.producer(gate, "sigmoid");
    const ValueId x = match.operand(1 - gate);
    // A sigmoid with another reader would stay, and be computed twice.
    if (sigmoid != nullptr && sigmoid->operands[0] == x && match.hasOneReader(match.operand(gate)))
      return ValueIds{match.builder().add("swish", {x})};
  }
  return std::nullopt;
}

bool fuseSwishes(Graph& graph) { return applyRewrites(graph, {{"swish", {"mul"}, fuseSwish}}); }

}  // namespace

int main() {
  Graph graph = parseText(R"(graph(%x: f32[n, 8]) {
    %s = sigmoid(%x)
    %gated = mul(%x, %s)
    %gate = sigmoid(%gated)
    %y = mul(%gate, %gated)
    return %y, %gate
  })");
  PassManager().add(Pass{"fuse-swishes", fuseSwishes}).run(graph);
  std::cout << dump(graph);
}
