// Breadth first, so that when a site is full it holds the layouts that arose nearest to it.
#include <boost/container/small_vector.hpp>
#include <deque>
#include <set>
#include <tuple>
#include <unordered_set>

#include "core/support/permutation.h"
#include "passes/layout/sites.h"

namespace reaxis::layout {
namespace {

constexpr size_t kMaxCandidates = 24;
constexpr size_t kMaxCandidatesPastBudget = 4;
constexpr size_t kMaxLayoutsPerBuffer = 48;
constexpr size_t kWideOp = 16;

/// Charges for the work that candidates cause, here and when they are priced. What earlier rounds
/// have cached is charged again, so that the candidates depend on the graph alone.
class Meter {
 public:
  Meter(LayoutTable& table, solver::Budget& budget) : table_(table), budget_(budget) {}

  bool isSpent() const { return budget_.left() == 0; }

  void chargeOffer(const Site& site, int port, LayoutId layout) {
    budget_.spend(kOffer);
    if (offers_.insert({site.menu, port, layout}).second)
      budget_.spend(kArrangedPort * std::ssize(site.uses));
  }

  void chargeConversion(LayoutId from, LayoutId to) {
    if (isSpent()) return;
    budget_.spend(kKnownConversion);
    if (!conversions_.insert(static_cast<uint64_t>(from) << 32 | static_cast<uint64_t>(to)).second)
      return;
    budget_.spend(kComposition);
    const std::optional<LayoutId> direct = table_.between(from, to);
    if (!direct || transposes_.insert(*direct).second) budget_.spend(kPricedTranspose);
  }

 private:
  static constexpr solver::Steps kOffer = 300;
  static constexpr solver::Steps kArrangedPort = 6000;
  static constexpr solver::Steps kKnownConversion = 50;
  static constexpr solver::Steps kComposition = 3000;
  static constexpr solver::Steps kPricedTranspose = 10000;

  LayoutTable& table_;
  solver::Budget& budget_;
  std::set<std::tuple<const Menu*, int, LayoutId>> offers_;
  std::unordered_set<uint64_t> conversions_;
  std::unordered_set<LayoutId> transposes_;
};

class Spreader {
 public:
  Spreader(Sites& sites, const Graph& graph, const Buffers& buffers, LayoutTable& table,
           solver::Budget& budget)
      : sites_(sites),
        buffers_(buffers),
        table_(table),
        meter_(table, budget),
        states_(graph.valueCount()) {}

  void run() {
    for (Site& site : sites_.all) {
      const bool hasChoices = site.menu != nullptr || site.forms != nullptr;
      for (int port = 0; hasChoices && port < std::ssize(site.uses); ++port) {
        if (BufferState* state = stateOf(site.uses[port])) state->users.emplace_back(&site, port);
      }
    }
    for (const Site& site : sites_.all) {
      for (const Candidate& candidate : site.candidates) announce(site, candidate);
    }
    for (; !news_.empty(); news_.pop_front()) {
      for (const auto& [site, port] : news_.front().first->users)
        offer(*site, port, news_.front().second);
    }
  }

 private:
  struct BufferState {
    boost::container::small_vector<std::pair<Site*, int>, 2> users;
    /// All that some candidate has; the first kMaxLayoutsPerBuffer are offered to the users.
    boost::container::small_vector<LayoutId, 4> layouts, written;
  };

  /// A constant takes any layout for free, so it has none to suggest.
  BufferState* stateOf(const Use& use) {
    return use.value == ValueId::None || buffers_.isConstant(use.value)
               ? nullptr
               : &states_[indexOf(buffers_[use.value].root)];
  }

  void announce(const Site& site, const Candidate& candidate) {
    for (size_t i = 0; i < site.uses.size(); ++i) {
      BufferState* state = stateOf(site.uses[i]);
      if (state == nullptr) continue;
      const LayoutId layout = candidate.layouts[i];
      if (!contains(state->layouts, layout)) {
        for (LayoutId from : state->written) meter_.chargeConversion(from, layout);
        state->layouts.push_back(layout);
        if (state->layouts.size() <= kMaxLayoutsPerBuffer) news_.emplace_back(state, layout);
      }
      if (i >= site.reads && !contains(state->written, layout)) {
        for (LayoutId to : state->layouts) meter_.chargeConversion(layout, to);
        state->written.push_back(layout);
      }
    }
  }

  void offer(Site& site, int port, LayoutId layout) {
    if (site.candidates.size() >= (meter_.isSpent() ? kMaxCandidatesPastBudget : kMaxCandidates))
      return;
    // Asking again for each operand of a wide op would take quadratic time.
    const auto hasLayout = [&](const Candidate& c) { return c.layouts[port] == layout; };
    const bool isThrifty = site.uses.size() > kWideOp || meter_.isSpent();
    if (isThrifty && std::ranges::any_of(site.candidates, hasLayout)) return;
    const std::optional<LayoutId> own =
        table_.between(buffers_[site.uses[port].value].layout, layout);
    if (!own) return;
    meter_.chargeOffer(site, port, *own);
    if (site.menu != nullptr) admit(site, site.menu->with(port, *own));
    if (site.forms != nullptr) admit(site, site.forms->with(port, *own));
  }

  void admit(Site& site, const Options& options) {
    for (const Option* option : options) {
      if (std::ranges::count(site.candidates, option, &Candidate::option) > 0) continue;
      if (sites_.addCandidate(site, option, buffers_, table_))
        announce(site, site.candidates.back());
    }
  }

  Sites& sites_;
  const Buffers& buffers_;
  LayoutTable& table_;
  Meter meter_;
  std::vector<BufferState> states_;
  std::deque<std::pair<BufferState*, LayoutId>> news_;
};

}  // namespace

void spreadCandidates(Sites& sites, const Graph& graph, const Buffers& buffers, LayoutTable& table,
                      solver::Budget& budget) {
  Spreader(sites, graph, buffers, table, budget).run();
}

}  // namespace reaxis::layout
