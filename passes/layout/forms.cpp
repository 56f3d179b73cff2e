#include "passes/layout/forms.h"

#include <algorithm>
#include <map>

#include "core/ir/op_hooks.h"
#include "core/ir/op_traits.h"
#include "core/rewrite/walk.h"
#include "passes/layout/plan.h"
#include "passes/target/chosen_form.h"

namespace reaxis::layout {
namespace {

class FormPolicy {
 public:
  FormPolicy(const Graph& graph, const Context& context, const Buffers& buffers, const Sites& sites)
      : graph_(graph), context_(context), buffers_(buffers), reads_(graph.valueCount()) {
    for (const Site& site : sites.all) {
      for (size_t i = 0; i < site.reads; ++i) {
        if (site.uses[i].value != ValueId::None)
          ++reads_[indexOf(buffers[site.uses[i].value].root)];
      }
    }
  }

  bool allows(const Site& site) const {
    if (site.node == NodeId::None || site.candidates.empty() || !site.candidates[0].isAsItStands())
      return false;
    const Node& node = graph_[site.node];
    if (node.def->forms.empty() || !node.regions.empty()) return false;
    // The form of a view is only other views, which any target can price.
    if (node.def->isView) return true;
    const LayoutOptions& options = context_.options;
    const bool isPinnedByName =
        isSpatial(*node.def) && (options.perNode || options.perOp.contains(node.def->name));
    return context_.target.pricesWork() && !isPinnedByName &&
           std::ranges::none_of(node.operands, [&](ValueId id) { return forbids(node, id); });
  }

 private:
  bool forbids(const Node& node, ValueId operand) const {
    constexpr int64_t kSmallConstant = 4096;
    if (operand == ValueId::None) return false;
    const ValueId root = buffers_[operand].root;
    // Shared weights would be stored twice.
    if (const Tensor* data = graph_.constant(root))
      return reads_[indexOf(root)] > 1 && data->size() > kSmallConstant;
    // The values between the parts would have no scales, and the parts would run in floats.
    return node.def->copiedOperands == 0 && graph_.producer(root, "dequantize") != nullptr;
  }

  const Graph& graph_;
  const Context& context_;
  const Buffers& buffers_;
  std::vector<int> reads_;
};

}  // namespace

void FormMenus::addTo(Sites& sites, const Graph& graph, const Buffers& buffers) {
  const FormPolicy policy(graph, context_, buffers, sites);
  for (Site& site : sites.all) {
    if (!policy.allows(site)) continue;
    const Node& node = graph[site.node];
    site.forms = known_.find({graph, node, Signature::kNoElements},
                             [&] { return &menus_.emplace_back(context_, graph.op(node)); });
    for (const Option* option : site.forms->with(0, kRowMajor))
      sites.addCandidate(site, option, buffers, context_.table);
  }
}

std::vector<ChosenForm> applyForms(Graph& graph, Context& context, const Plan& plan) {
  std::map<ValueId, const Plan::Form*> byResult;
  for (const Plan::Form& form : plan.forms())
    byResult[graph[plan.sites().all[form.site].node].results[0]] = &form;
  const double timePerCost = context.target.timePerByte() / kCostPerByte;
  std::vector<ChosenForm> built;
  rewriteNodes(graph, [&](Builder& builder, const Node& node) -> Replacement {
    const auto found = node.results.empty() ? byResult.end() : byResult.find(node.results[0]);
    if (found == byResult.end()) return std::nullopt;
    const FormChoice& choice = plan.chosen(found->second->site).option->form.value();
    const std::vector<NodeId>& nodes = graph[builder.region()].nodes;
    const auto firstNew = std::ssize(nodes);
    Replacement results = buildForm(choice, builder, graph.op(node), node.operands, context.table);
    if (!results) return std::nullopt;
    const auto heir = std::find_if(nodes.begin() + firstNew, nodes.end(), [&](NodeId id) {
      return !graph[id].def->isView && !isConstant(graph[id]);
    });
    if (heir != nodes.end()) graph[*heir].origin.name = node.origin.name;
    built.push_back(chosenForm(choice.form->name, graph, node, context.target,
                               static_cast<double>(found->second->saved) * timePerCost));
    return results;
  });
  return built;
}

}  // namespace reaxis::layout
