// NonMaxSuppression.
#include "frontends/onnx/ops/spelling.h"

namespace reaxis::onnx {
namespace {

ValueIds importSuppression(NodeImport& in) {
  in.assumeRank(0, 3);
  in.assumeRank(1, 3);
  // Runtimes read the first element of a longer list.
  for (int i = 2; i < in.inputCount(); ++i)
    declineUnless(!in.has(i) || !provedDifferent(product(in.shape(i)), 1));
  return in.addAll("non_max_suppression", in.inputs(),
                   {{"centred", in.flag("center_point_box", false)}});
}

}  // namespace

void addSuppressionMappings(Mappings& table) {
  table.imports["NonMaxSuppression"] = importSuppression;
  table.exports["non_max_suppression"] =
      exportAs("NonMaxSuppression", 10, {{"center_point_box", "centred"}});
  table.exports["padded_suppression"].limits = [](NodeLimits& limits) {
    limits.require(false, "padding", "NonMaxSuppression does not pad its result");
  };
}

}  // namespace reaxis::onnx
