// If, Loop and Scan on their way out. Their import needs scopes, and is in import_control_flow.cpp.
#include "core/support/permutation.h"
#include "frontends/onnx/mapping.h"

namespace reaxis::onnx {
namespace {

ValueIds exportLoop(NodeExport& out) {
  ValueIds operands = out.operands();
  if (operands.size() < 2) operands.resize(2, ValueId::None);
  return out.emitWithRegions("Loop", operands, {}, {"body"});
}

ValueIds exportScan(NodeExport& out) {
  const Op& op = out.op();
  const int64_t scanned = op.integer("scanned");
  Attributes attributes = {{"num_scan_inputs", scanned}};
  const auto addDirections = [&](const char* name, const Ints& reversed, int64_t count) {
    Ints directions;
    for (int64_t i = 0; i < count; ++i) directions.push_back(contains(reversed, i) ? 1 : 0);
    if (!reversed.empty()) attributes.set(name, directions);
  };
  addDirections("scan_input_directions", op.ints("reversed_inputs"), scanned);
  addDirections("scan_output_directions", op.ints("reversed_outputs"),
                std::ssize(op.results) - (op.operandCount() - scanned));
  return out.emitWithRegions("Scan", out.operands(), attributes, {"body"});
}

}  // namespace

void addControlFlowMappings(Mappings& table) {
  table.exports["if"].write = [](NodeExport& out) {
    return out.emitWithRegions("If", out.operands(), {}, {"then_branch", "else_branch"});
  };
  table.exports["loop"] = {exportLoop};
  table.exports["scan"] = {.write = exportScan, .sinceOpset = 9};
}

}  // namespace reaxis::onnx
