#include "passes/layout/menu.h"

#include <algorithm>
#include <cmath>
#include <typeinfo>

#include "core/ir/op_hooks.h"
#include "core/support/check.h"
#include "core/support/permutation.h"
#include "passes/layout/pins.h"
#include "passes/layout/ports.h"
#include "passes/legalize/outlook.h"
#include "passes/target/kernels.h"

namespace reaxis::layout {
namespace {

/// What a concat, split or slice loses by copying only a few bytes at a time. At its worst that is
/// more than one transpose and less than two, so it never pays to transpose there and back.
double shortRunBytes(const Op& op, const NominalSizes& sizes) {
  constexpr double kBytesPerRun = 6;
  constexpr double kLongRun = 32;
  constexpr double kWorstFactor = 1.5;
  const std::optional<AxisRule> rule = op.def->copiedOperands != 0 ? axisRuleOf(op) : std::nullopt;
  if (!rule || !rule->results[0].labels) return 0;
  const std::vector<int>& labels = *rule->results[0].labels;
  const auto touched = std::find_if(labels.rbegin(), labels.rend(),
                                    [&](int l) { return rule->labels[l].role == Role::Touched; });
  if (touched == labels.rend()) return 0;

  double runs = static_cast<double>(
      std::max(op.results.size(), op.def->copiedOperands < 0 ? op.operands.size() : 1));
  for (int64_t axis = 0; axis + 1 < touched.base() - labels.begin(); ++axis)
    runs *= sizes.of(op.results[0].shape[axis]);
  double bytes = 0;
  for (const Type& result : op.results) bytes += sizes.bytes(result);
  return bytes >= kLongRun * runs ? 0 : std::min(kBytesPerRun * runs, kWorstFactor * bytes);
}

/// A caller's own target is asked about every op. Those with profiles only set prices.
bool mayForbidByCoefficients(const Target& target) {
  return typeid(target) != typeid(Target) && dynamic_cast<const FusingTarget*>(&target) == nullptr;
}

bool isCheaper(const Option& a, const Option& b) {
  return std::pair(a.penaltyBytes, a.changes) < std::pair(b.penaltyBytes, b.changes);
}

/// The order of `rank` axes in which those from `first` up to `end` have moved to the end.
Ints withRunLast(int rank, int first, int end) {
  Ints order = countUp(0, rank);
  std::rotate(order.begin() + first, order.begin() + end, order.end());
  return order;
}

/// The same where they have moved forward to follow axis 0.
Ints withRunSecond(int rank, int first, int end) {
  Ints order = countUp(0, rank);
  std::rotate(order.begin() + 1, order.begin() + first, order.begin() + end);
  return order;
}

/// The order in which the axes that the op works on come after those that it only carries.
Ints withWorkedAxesLast(const AxisRule& rule, const std::vector<int>& labels, int rank) {
  Ints order = countUp(0, rank);
  std::stable_partition(order.begin(), order.end(), [&](int64_t axis) {
    return rule.labels[labels[axis]].role == Role::Carried;
  });
  return order;
}

/// The orders of the first operand's axes that targets tend to ask for, the likeliest first. For a
/// softmax over C of NCHW, it starts with NCHW itself and NHWC, and goes on with CHWN, HWNC and
/// every other order in which one run of axes has moved.
std::vector<Ints> likelyOrders(const AxisRule& rule, int rank) {
  std::vector<Ints> orders = {countUp(0, rank)};
  if (const auto& labels = rule.operands[0].labels)
    orders.push_back(withWorkedAxesLast(rule, *labels, rank));
  for (int first = 0; first < rank; ++first) {
    for (int end = first + 1; end <= rank; ++end) {
      orders.push_back(withRunLast(rank, first, end));
      if (first > 1) orders.push_back(withRunSecond(rank, first, end));
    }
  }
  return orders;
}

}  // namespace

std::string spelledOut(const std::string& layout) {
  return layout == kAnyLayout ? layout : NamedLayout(layout, "NC").withSpatialRank(2).name();
}

std::optional<Target::Price> Context::priceOf(const Op& proposed, const Op& current,
                                              Strings layouts) const {
  std::optional<Target::Price> price = legalization::priceOnceLegal(
      target, {proposed, current, dataLayout, sizeOf, std::move(layouts)});
  if (!price) return std::nullopt;
  check(!std::isnan(price->time),
        "the target's price of {} is NaN; give a number, or nothing if it cannot run the op",
        proposed.def->name);
  price->time /= target.timePerByte();
  return price;
}

Menu::Menu(Context& context, Op op, AxisRule rule, Strings held, Ints channelAxes)
    : context_(context),
      op_(std::move(op)),
      rule_(std::move(rule)),
      arranger_(std::in_place, op_, *rule_),
      maxRank_(context.target.maxRank(op_)),
      held_(std::move(held)),
      channelAxes_(std::move(channelAxes)) {
  std::optional<Option> asIs = priced(Arrangement::asIs(op_));
  if (asIs) initial_.push_back(admit(std::move(*asIs)));
  if (initial_.empty() || initial_[0]->isPoor) findAllowedOrders();
  // It is for the writer to spell it out or to refuse it.
  if (initial_.empty()) initial_.push_back(admit(describe(Arrangement::asIs(op_))));
}

Menu::Menu(Context& context, Op op, std::vector<Arrangement> choices)
    : context_(context), op_(std::move(op)) {
  for (Arrangement& choice : choices) {
    std::optional<Option> option =
        choices.size() > 1 ? priced(choice) : describe(std::move(choice));
    if (option) initial_.push_back(&options_.emplace_front(std::move(*option)));
  }
  if (initial_.empty()) initial_.push_back(&options_.emplace_front(describe(choices[0])));
}

Option Menu::describe(Arrangement arrangement) const {
  Option option;
  option.layouts.reserve(arrangement.layouts.size());
  bool same = arrangement.op.attributes == op_.attributes;
  for (int port = 0; port < std::ssize(arrangement.layouts); ++port) {
    option.layouts.push_back(context_.table.intern(arrangement.layouts[port]));
    option.changes += option.layouts.back() == kRowMajor ? 0 : 1;
    same = same && arrangement.type(port) == Arrangement::portType(op_, port);
  }
  same = same && std::ranges::all_of(arrangement.listOrders, &Ints::empty);
  option.changes += same ? 0 : 1;
  option.arrangement = std::move(arrangement);
  return option;
}

std::optional<Option> Menu::priced(Arrangement arrangement) const {
  // The ports of control flow come as an opaque op, of which a target knows nothing.
  if (isOpaque(*op_.def)) return describe(std::move(arrangement));
  canonicalize(arrangement.op);
  for (const std::string& name : held_) {
    if (arrangement.op.attribute(name) != op_.attribute(name)) return std::nullopt;
  }
  const std::optional<Target::Price> price =
      context_.priceOf(arrangement.op, op_, layoutNamesOf(arrangement));
  if (!price) return std::nullopt;
  Option option = describe(std::move(arrangement));
  option.penaltyBytes = price->time;
  if (option.changes == 0) {
    option.isPoor =
        price->mayBeReplaced || context_.target.penalty(op_, op_, context_.dataLayout) > 0;
    return option;
  }
  const double shortRuns =
      shortRunBytes(option.arrangement.op, context_.sizes) - shortRunBytes(op_, context_.sizes);
  option.copiesShortRuns = shortRuns > 0;
  option.penaltyBytes += std::max(0.0, shortRuns);
  return option;
}

Strings Menu::layoutNamesOf(const Arrangement& arrangement) const {
  if (!context_.target.pricesLayouts()) return {};
  Strings names(arrangement.layouts.size());
  for (int port = 0; port < std::ssize(channelAxes_); ++port) {
    const Type& type = Arrangement::portType(op_, port);
    const std::optional<NamedLayout> now = imageLayout(type, static_cast<int>(channelAxes_[port]));
    if (!now || !hasLayouts(type.shape)) continue;
    for (const char* name : {"NCHW", "NHWC"}) {
      const auto then =
          relayout(type, *now, NamedLayout(name, "NC").withSpatialRank(now->spatialRank()));
      const bool isIn = then && then->first == arrangement.layouts[port] &&
                        then->second == arrangement.type(port);
      // With a single channel it is in both, and keeps its name.
      if (isIn && (names[port].empty() || !now->isChannelsFirst())) names[port] = name;
    }
  }
  if (const std::optional<NamedLayout> own = dataLayoutOf(arrangement.op))
    names[0] = names[arrangement.op.operands.size()] = own->withSpatialRank(2).name();
  return names;
}

const Option*& Menu::cheapestLike(const Option& option) {
  std::vector<LayoutId> key = option.layouts;
  for (int i = 0; i < op_.operandCount(); ++i) {
    if (op_.operands[i].data) key[i] = kRowMajor;
  }
  return cheapest_[std::move(key)];
}

Options Menu::stillCheapest(Options options) {
  for (const Option*& option : options) option = cheapestLike(*option);
  return options;
}

const Option* Menu::admit(Option option) {
  const Option*& best = cheapestLike(option);
  if (best == nullptr || isCheaper(option, *best))
    best = &options_.emplace_front(std::move(option));
  return best;
}

// An op gets most of its options from the layouts of its neighbours. If the target refuses it or
// charges for it as it stands, none of them may suggest a better one, so it looks for a few itself.
void Menu::findAllowedOrders() {
  constexpr size_t kEnough = 4;
  if (op_.operands.empty() || !hasLayouts(op_.shape(0))) return;
  for (const Ints& order : likelyOrders(*rule_, op_.rank(0))) {
    if (initial_.size() == kEnough) return;
    const LayoutId layout = context_.table.intern(Layout::transposed(op_.shape(0), order));
    for (const Option* option : with(0, layout)) {
      if (initial_.size() < kEnough && beatsStaying(*option) && !contains(initial_, option))
        initial_.push_back(option);
    }
  }
}

bool Menu::beatsStaying(const Option& option) const {
  const bool mayStay = !initial_.empty() && initial_[0]->changes == 0;
  return !mayStay || option.penaltyBytes < initial_[0]->penaltyBytes;
}

const Options& Menu::with(int port, LayoutId layout) {
  const auto [entry, isNew] = byPortLayout_.try_emplace({port, layout});
  if (!isNew || !rule_) return entry->second;
  if (const int first = arranger_->firstPortLike(port); first != port)
    return entry->second = stillCheapest(with(first, layout));
  std::vector<Option> found;
  for (Arrangement& arrangement : arranger_->arrange({port, context_.table[layout], maxRank_})) {
    if (std::optional<Option> option = priced(std::move(arrangement)))
      found.push_back(std::move(*option));
  }
  std::ranges::stable_sort(found, isCheaper);
  for (Option& option : found) {
    const Option* admitted = admit(std::move(option));
    if (!contains(entry->second, admitted)) entry->second.push_back(admitted);
  }
  return entry->second;
}

const Option& Menu::shapedLike(const Option& option, int port, const Dims& shape) {
  if (!rule_ || option.arrangement.type(port).shape == shape) return option;
  const auto [entry, isNew] =
      reshaped_.try_emplace({&option, std::to_string(port) + toString(shape)}, &option);
  if (!isNew) return *entry->second;
  for (Arrangement& arrangement :
       arranger_->arrange({port, option.arrangement.layouts[port], maxRank_, shape})) {
    if (arrangement.type(port).shape != shape) continue;
    std::optional<Option> other = priced(std::move(arrangement));
    if (other && other->layouts == option.layouts && other->penaltyBytes <= option.penaltyBytes) {
      entry->second = &options_.emplace_front(std::move(*other));
      break;
    }
  }
  return *entry->second;
}

bool hasOnlyCoefficients(const OpDef& def) {
  const auto floats = std::ranges::count(def.attributes, AttributeKind::Float, &AttributeDef::kind);
  return floats > 0 && floats == std::ssize(def.attributes) && isBuiltIn(def);
}

void Menus::dropVastMenus() {
  menus_.remove_if(
      [](const Menu& menu) { return menu.op().operands.size() > Signature::kMostUsualWords; });
}

Menu* Menus::find(const OpDef& def, Signature signature, const std::function<Menu*()>& create) {
  if (Menu** menu = known_.known(signature)) return *menu;
  if (!hasOnlyCoefficients(def) || mayForbidByCoefficients(context_.target))
    return known_.remember(std::move(signature), create());
  // A price may tell them apart, but a menu for each of very many would take too much memory.
  constexpr size_t kMostKin = 64;
  Signature family = signature;
  family.forgetAttributes();
  std::vector<Menu*>& kin = kin_.find(std::move(family), [] { return std::vector<Menu*>(); });
  if (kin.size() == kMostKin) return kin.back();
  return known_.remember(std::move(signature), kin.emplace_back(create()));
}

}  // namespace reaxis::layout
