// infer-shapes derives every type again from the inputs' types, after fixing some of their symbols.
// An extent that no rule can derive keeps its symbol. An `if` of which only one branch can run
// gives way to that branch.
#include "passes/cleanup/infer_shapes.h"

#include <spdlog/spdlog.h>

#include "core/ir/references.h"
#include "core/shape/bounds.h"
#include "passes/cleanup/symbols.h"

namespace reaxis {

Pass inferShapesWith(SymbolSizes fixedSymbols, NodeRewrite rewrite) {
  return {"infer-shapes",
          [sizes = std::move(fixedSymbols), rewrite = std::move(rewrite)](Graph& graph) {
            checkReferences(graph);
            const auto types = [&] {
              std::vector<Type> all;
              for (size_t i = 0; i < graph.valueCount(); ++i)
                all.push_back(graph[static_cast<ValueId>(i)].type);
              return all;
            };
            const std::vector<Type> before = types();
            checkFixedSizes(graph, sizes);
            Strings warnings;
            const bool replaced =
                fixSymbols(graph, {sizes.begin(), sizes.end()}, rewrite,
                           [&](const std::string& warning) { warnings.push_back(warning); });
            for (const std::string& warning : warnings) spdlog::warn("{}", warning);
            if (!sizes.empty()) {
              // Inference has not seen the types of inputs and of opaque ops.
              for (const Type& type : types()) checkType(type);
              declareStaticExtents(graph);
            }
            return replaced || types() != before;
          }};
}

Pass inferShapes(std::map<std::string, int64_t> fixedSymbols) {
  return inferShapesWith(std::move(fixedSymbols), nullptr);
}

}  // namespace reaxis
