#include "passes/layout/form_menu.h"

#include <algorithm>
#include <set>

#include "core/ir/node_types.h"
#include "core/ir/op_hooks.h"
#include "core/ir/op_traits.h"
#include "core/support/check.h"
#include "core/support/permutation.h"
#include "passes/layout/conversion.h"
#include "passes/layout/pins.h"
#include "passes/legalize/outlook.h"

namespace reaxis::layout {
namespace {

/// Prices are estimates, so a form that changes no layout has to save this share of the op's time.
constexpr double kDoubt = 0.05;

/// The nodes that compute, in order.
std::vector<NodeId> partsIn(const Graph& graph, const Buffers& buffers) {
  std::vector<NodeId> parts = graph.body().nodes;
  std::erase_if(parts,
                [&](NodeId id) { return buffers.isView(graph[id]) || isConstant(graph[id]); });
  return parts;
}

/// For each value that the parts read, the layouts in which they do.
std::map<ValueId, std::set<LayoutId>> layoutsRead(const Graph& graph, const Buffers& buffers) {
  std::map<ValueId, std::set<LayoutId>> read;
  for (NodeId id : partsIn(graph, buffers)) {
    for (ValueId operand : graph[id].operands) {
      if (operand != ValueId::None && !buffers.isConstant(operand))
        read[buffers[operand].root].insert(buffers[operand].layout);
    }
  }
  return read;
}

bool hasAllowedLayout(const Context& context, const Graph& graph, const Node& node) {
  if (!isSpatial(*node.def)) return true;
  const Op op = graph.op(node);
  return std::ranges::any_of(
      allowedLayouts(context, graph, node, op), [&](const OpLayouts& wanted) {
        return dataLayoutOf(op).value().withSpatialRank(2).name() == spelledOut(wanted.data);
      });
}

void checkResults(const OpForm& form, const Op& op, const Graph& graph, const ValueIds& results) {
  const auto hasType = [&](ValueId value, const Type& type) {
    return fitsType(graph[value].type, type);
  };
  check(std::ranges::equal(results, op.results, hasType),
        "the form '{}' of {} must give results of the op's own types: {}", form.name, op.def->name,
        fmt::join(op.results, ", "));
}

}  // namespace

std::optional<ValueIds> buildForm(const FormChoice& choice, Builder& builder, const Op& op,
                                  const ValueIds& operands, const LayoutTable& table) {
  const Type& type = Arrangement::portType(op, choice.port);
  if (!type.ranked || !hasLayouts(type.shape)) return std::nullopt;
  const std::optional<AxisParts> order =
      choice.layout == kRowMajor ? wholeAxes(type.shape) : table[choice.layout].cut(type.shape);
  if (!order) return std::nullopt;
  std::optional<ValueIds> results =
      choice.form->build({builder, op, operands, choice.port, *order});
  if (results) checkResults(*choice.form, op, builder.graph(), *results);
  return results;
}

FormMenu::FormMenu(Context& context, Op op) : context_(context), op_(std::move(op)) {
  Builder builder(scratch_);
  for (const Operand& operand : op_.operands) {
    operands_.push_back(!operand.present ? ValueId::None
                        : operand.data   ? builder.constant(*operand.data)
                                         : builder.input("", operand.type));
  }
  operandNodes_ = scratch_.body().nodes.size();
}

const Options& FormMenu::with(int port, LayoutId layout) {
  const auto [entry, isNew] = byPortLayout_.try_emplace({port, layout});
  if (!isNew) return entry->second;
  for (const OpForm& form : op_.def->forms) {
    std::optional<Option> option = tryForm({&form, port, layout});
    if (!option) continue;
    const auto known = std::ranges::find_if(options_, [&](const Option& other) {
      return other.layouts == option->layouts && other.penaltyBytes <= option->penaltyBytes;
    });
    entry->second.push_back(known != options_.end() ? &*known
                                                    : &options_.emplace_back(std::move(*option)));
  }
  return entry->second;
}

std::optional<Option> FormMenu::tryForm(const FormChoice& choice) {
  scratch_.body().nodes.resize(operandNodes_);
  Builder builder(scratch_);
  const std::optional<ValueIds> results =
      buildForm(choice, builder, op_, operands_, context_.table);
  if (!results) return std::nullopt;
  const std::set<NodeId> noneKept;
  const Buffers buffers(scratch_, context_.table, context_.sizes, noneKept);
  Option option = {.changes = 1, .form = choice};
  auto read = layoutsRead(scratch_, buffers);
  for (ValueId operand : operands_)
    option.layouts.push_back(read[operand].empty() ? kRowMajor : *read[operand].begin());
  for (ValueId result : *results)
    option.layouts.push_back(
        context_.table.intern(context_.table[buffers[result].layout].inverse()));

  const std::optional<double> time = timeOfParts(builder, buffers);
  if (!time) return std::nullopt;
  if (!ownPrice_)
    ownPrice_ = op_.def->isView ? 0 : context_.priceOf(op_, op_).value_or(Target::Price()).time;
  option.penaltyBytes = *time - *ownPrice_;
  const bool keepsLayouts =
      std::ranges::count(option.layouts, kRowMajor) == std::ssize(option.layouts);
  if (keepsLayouts && option.penaltyBytes >= -kDoubt * *ownPrice_) return std::nullopt;
  return option;
}

std::optional<double> FormMenu::timeOfParts(Builder& builder, const Buffers& buffers) {
  double bytes = 0;
  for (const auto& [root, layouts] : layoutsRead(scratch_, buffers)) {
    const Type& type = scratch_[root].type;
    const LayoutId held = contains(operands_, root) ? *layouts.begin() : kRowMajor;
    for (LayoutId layout : layouts) {
      const StepsPrice steps = priceSteps(context_, held, layout, type.dtype);
      bytes += (steps.count + steps.penalty) * context_.sizes.bytes(type);
    }
  }
  legalization::Planner planner(context_.target, Stage::BeforeLayout, context_.sizeOf);
  for (NodeId id : partsIn(scratch_, buffers)) {
    if (!hasAllowedLayout(context_, scratch_, scratch_[id])) return std::nullopt;
    const legalization::Outlook outlook = planner.outlookOf(builder, scratch_[id]);
    if (!outlook.fits) return std::nullopt;
    bytes += outlook.time / context_.target.timePerByte();
  }
  return bytes;
}

}  // namespace reaxis::layout
