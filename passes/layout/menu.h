// The arrangements that an op may take, worked out once for all nodes that look alike.
#pragma once

#include <forward_list>
#include <map>
#include <unordered_map>
#include <vector>

#include "core/ir/op_memo.h"
#include "core/rules/arrangement.h"
#include "passes/layout/layout_table.h"
#include "passes/layout/movement.h"
#include "passes/solver/budget.h"

namespace reaxis::layout {

/// The transposes of one conversion, and what they take beyond plain ones, as a multiple of one.
struct StepsPrice {
  int count = 0;
  double penalty = 0;
};

/// The value of LayoutOptions::to that leaves the choice to the solver.
constexpr std::string_view kAnyLayout = "auto";

/// The one spelling of a data layout, or of kAnyLayout.
std::string spelledOut(const std::string& layout);

/// What all rounds of converting a graph share.
struct Context {
  /// `options` must have a target.
  Context(const Graph& graph, const LayoutOptions& options)
      : options(options),
        target(*options.target),
        dataLayout(spelledOut(options.to)),
        sizes(graph, options.assumedSizes),
        sizeOf(sizes.asFunction()) {}

  /// The target's price in bytes: how many a plain transpose moves in that time.
  std::optional<Target::Price> priceOf(const Op& proposed, const Op& current,
                                       Strings layouts = {}) const;

  const LayoutOptions& options;
  const Target& target;
  /// `options.to` in its one spelling.
  std::string dataLayout;
  NominalSizes sizes;
  std::function<double(const Dim&)> sizeOf;
  LayoutTable table;
  /// What priceSteps() has found, by type and then by the layout that a conversion applies.
  std::map<DType, std::unordered_map<LayoutId, StepsPrice>> prices;
  /// The work of all plans so far.
  solver::Steps work = 0;
};

/// A form, and the request that it answered.
struct FormChoice {
  const OpForm* form = nullptr;
  int port = 0;
  LayoutId layout = kRowMajor;
};

struct Option {
  /// Empty for a form.
  Arrangement arrangement;
  /// Those of the arrangement, by number.
  std::vector<LayoutId> layouts;
  /// The time that it takes, as Context::priceOf gives it. Only differences between options count.
  double penaltyBytes = 0;
  /// Whether part of that is for copying shorter runs than the op does as it stands.
  bool copiesShortRuns = false;
  /// Whether the target has any objection to it.
  bool isPoor = false;
  /// How far it is from the op as it stands: 0 only for that itself. It breaks ties.
  int changes = 0;
  std::optional<FormChoice> form;
};

using Options = std::vector<const Option*>;

class Menu {
 public:
  /// An op that takes any layout that its rule and the target allow, as long as the attributes
  /// `held` keep their values. `channelAxes` has an entry for each port, as from findChannelAxes.
  Menu(Context& context, Op op, AxisRule rule, Strings held = {}, Ints channelAxes = {});
  /// An op that takes one of these, which `op` itself need not be among.
  Menu(Context& context, Op op, std::vector<Arrangement> choices);

  const Op& op() const { return op_; }
  /// The op as it stands if that is allowed, and else some that are. Never empty.
  const Options& initial() const { return initial_; }
  /// The options that have `port` in `layout`.
  const Options& with(int port, LayoutId layout);
  /// `option`, with its unit axes moved so that `port` gets `shape`, if that costs nothing.
  const Option& shapedLike(const Option& option, int port, const Dims& shape);

 private:
  Option describe(Arrangement arrangement) const;
  std::optional<Option> priced(Arrangement arrangement) const;
  Strings layoutNamesOf(const Arrangement& arrangement) const;
  const Option*& cheapestLike(const Option& option);
  /// A cheaper option may have taken the place of one that was admitted earlier.
  Options stillCheapest(Options options);
  const Option* admit(Option option);
  void findAllowedOrders();
  /// Whether the op as it stands is refused, or has a higher penalty than `option`.
  bool beatsStaying(const Option& option) const;

  Context& context_;
  Op op_;
  std::optional<AxisRule> rule_;
  /// For an op with a rule.
  std::optional<Arranger> arranger_;
  int maxRank_ = 0;
  Strings held_;
  Ints channelAxes_;
  std::forward_list<Option> options_;
  Options initial_;
  /// The cheapest option for each set of layouts of the ports that are not constant.
  std::map<std::vector<LayoutId>, const Option*> cheapest_;
  std::map<std::pair<int, LayoutId>, Options> byPortLayout_;
  std::map<std::pair<const Option*, std::string>, const Option*> reshaped_;
};

/// Whether the op has attributes, and all are floats. No layout changes those.
bool hasOnlyCoefficients(const OpDef& def);

/// Owns menus, and finds the one of an op that has been seen before.
class Menus {
 public:
  explicit Menus(Context& context) : context_(context) {}

  /// Null for an op that can only stay as it is. `def` is that of the signature.
  Menu* find(const OpDef& def, Signature signature, const std::function<Menu*()>& create);

  /// Those of ops that are too vast to be found again. No plan may still use them.
  void dropVastMenus();

  template <class... Choices>
  Menu* add(Op op, Choices... choices) {
    return &menus_.emplace_front(context_, std::move(op), std::move(choices)...);
  }

 private:
  Context& context_;
  std::forward_list<Menu> menus_;
  OpMemo<Menu*> known_{SIZE_MAX};
  /// The menus of ops that differ only in their coefficients.
  OpMemo<std::vector<Menu*>> kin_{SIZE_MAX};
};

}  // namespace reaxis::layout
