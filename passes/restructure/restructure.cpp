#include "passes/restructure/restructure.h"

#include "core/rewrite/dead_nodes.h"
#include "passes/restructure/rewrites.h"

namespace reaxis {
namespace restructuring {
namespace {

bool run(Graph& graph, const LayoutOptions& options, std::vector<ChosenForm>& chosen) {
  if (!options.forms || !options.target || !options.target->pricesWork()) return false;
  Ledger ledger(graph, options, chosen);
  const auto priced = [&](Replacement (*rewrite)(const Match&, Ledger&)) {
    return [&ledger, rewrite](const Match& match) { return rewrite(match, ledger); };
  };
  // A dead reader would keep a value alive.
  bool changed = removeDeadNodes(graph);
  changed |= applyRewrites(
      graph, {{"unread-taps", {"conv"}, priced(dropUnreadTaps)},
              {"conv-before-resize", {"conv"}, priced(convBeforeResize)},
              {"merged-products", {"conv", "matmul"}, priced(mergeProducts)},
              {"product-per-part", {"split", "slice", "gather"}, priced(productPerPart)}});
  changed |= routeChannels(graph, ledger, !options.to.starts_with("NC"));
  changed |= cropEarly(graph, ledger);
  return changed;
}

}  // namespace
}  // namespace restructuring

Pass restructure(LayoutOptions options, std::shared_ptr<std::vector<ChosenForm>> chosen) {
  if (!chosen) chosen = std::make_shared<std::vector<ChosenForm>>();
  return {"restructure", [options = std::move(options), chosen = std::move(chosen)](Graph& graph) {
            return restructuring::run(graph, options, *chosen);
          }};
}

}  // namespace reaxis
