// Breadth first, so that when a site is full it holds the layouts that arose nearest to it.
#include <deque>

#include "core/permutation.h"
#include "passes/layout/sites.h"

namespace reaxis::layout {
namespace {

constexpr size_t kMaxCandidates = 24;
constexpr size_t kMaxLayoutsPerBuffer = 48;
constexpr size_t kWideOp = 16;

class Spreader {
 public:
  Spreader(Sites& sites, const Graph& graph, const Buffers& buffers, LayoutTable& table)
      : sites_(sites.all), buffers_(buffers), table_(table), states_(graph.valueCount()) {}

  void run() {
    for (Site& site : sites_) {
      for (int port = 0; site.menu != nullptr && port < std::ssize(site.uses); ++port) {
        if (BufferState* state = stateOf(site.uses[port])) state->users.emplace_back(&site, port);
      }
    }
    for (const Site& site : sites_) {
      for (const Candidate& candidate : site.candidates) announce(site, candidate);
    }
    for (; !news_.empty(); news_.pop_front()) {
      for (const auto& [site, port] : news_.front().first->users)
        offer(*site, port, news_.front().second);
    }
  }

 private:
  struct BufferState {
    std::vector<std::pair<Site*, int>> users;
    std::vector<LayoutId> layouts;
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
      if (state == nullptr || contains(state->layouts, candidate.layouts[i]) ||
          state->layouts.size() == kMaxLayoutsPerBuffer)
        continue;
      state->layouts.push_back(candidate.layouts[i]);
      news_.emplace_back(state, candidate.layouts[i]);
    }
  }

  void offer(Site& site, int port, LayoutId layout) {
    if (site.candidates.size() >= kMaxCandidates) return;
    // Asking again for each operand of a wide op would take quadratic time.
    const auto hasLayout = [&](const Candidate& c) { return c.layouts[port] == layout; };
    if (site.uses.size() > kWideOp && std::ranges::any_of(site.candidates, hasLayout)) return;
    const std::optional<LayoutId> own =
        table_.between(buffers_[site.uses[port].value].layout, layout);
    if (!own) return;
    for (const Option* option : site.menu->with(port, *own)) {
      if (std::ranges::count(site.candidates, option, &Candidate::option) > 0) continue;
      if (std::optional<Candidate> candidate = candidateFor(site, option, buffers_, table_)) {
        announce(site, site.candidates.emplace_back(std::move(*candidate)));
      }
    }
  }

  std::vector<Site>& sites_;
  const Buffers& buffers_;
  LayoutTable& table_;
  std::vector<BufferState> states_;
  std::deque<std::pair<BufferState*, LayoutId>> news_;
};

}  // namespace

void spreadCandidates(Sites& sites, const Graph& graph, const Buffers& buffers,
                      LayoutTable& table) {
  Spreader(sites, graph, buffers, table).run();
}

}  // namespace reaxis::layout
