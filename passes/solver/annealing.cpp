// Simulated annealing. A move puts one variable into the layout of a neighbour, and may pull along
// the variables that agreed with it, since a patch of ops often gains only by moving as a whole.
#include <bit>
#include <random>
#include <utility>

#include "passes/solver/problem.h"

namespace reaxis::solver {
namespace {

constexpr Steps kStepsPerProposal = 80;
constexpr Steps kStepsPerChangedAccess = 25;
constexpr Steps kStepsPerVisitedAccess = 15;

/// An assignment that can tell what changing one choice costs, from that variable's buffers alone.
class Assignment {
 public:
  struct Link {
    const Access* access;
    const Buffer* buffer;
  };

  Assignment(const Problem& problem, Choices choices)
      : problem_(problem),
        choices_(std::move(choices)),
        links_(choices_.size()),
        states_(problem.buffers.size()) {
    for (const Buffer& buffer : problem.buffers) {
      forEachAccess(buffer, [&](const Access& access) {
        if (access.variable != Access::kFixed)
          links_[access.variable].push_back({&access, &buffer});
      });
      State& state = stateOf(buffer);
      state.fromWritten = buffer.conversions[buffer.writer.layoutUnder(choices_)].data();
      for (const Access& reader : buffer.readers) state.addReaders(reader.layoutUnder(choices_), 1);
    }
  }

  const Choices& choices() const { return choices_; }
  const std::vector<Link>& linksOf(int variable) const { return links_[variable]; }

  /// Returns by how much the cost rises.
  Cost choose(int variable, int candidate) {
    const int old = std::exchange(choices_[variable], candidate);
    Cost rise = problem_.candidates[variable][candidate] - problem_.candidates[variable][old];
    for (const auto& [access, buffer] : links_[variable]) {
      State& state = stateOf(*buffer);
      const int layout = access->layouts[candidate];
      if (access == &buffer->writer) {
        rise += state.write(buffer->conversions[layout].data());
      } else {
        rise += state.addReaders(access->layouts[old], -1);
        rise += state.addReaders(layout, 1);
      }
    }
    return rise;
  }

 private:
  /// A buffer under the present choices. Its methods return by how much its cost rises.
  struct State {
    struct Reading {
      int layout;
      int readers;
    };

    const Cost* fromWritten = nullptr;
    std::vector<Reading> readings;

    Cost write(const Cost* conversions) {
      Cost rise = 0;
      for (const Reading& reading : readings)
        rise += conversions[reading.layout] - fromWritten[reading.layout];
      fromWritten = conversions;
      return rise;
    }

    Cost addReaders(int layout, int count) {
      const auto reading = std::ranges::find(readings, layout, &Reading::layout);
      if (reading == readings.end()) {
        readings.push_back({layout, count});
        return fromWritten[layout];
      }
      reading->readers += count;
      if (reading->readers > 0) return 0;
      *reading = readings.back();
      readings.pop_back();
      return -fromWritten[layout];
    }
  };

  State& stateOf(const Buffer& buffer) { return states_[&buffer - problem_.buffers.data()]; }

  const Problem& problem_;
  Choices choices_;
  std::vector<std::vector<Link>> links_;
  std::vector<State> states_;
};

class Annealer {
 public:
  Annealer(const Problem& problem, Choices start, Budget& budget)
      : assignment_(problem, std::move(start)),
        budget_(budget),
        isInMove_(problem.variableCount()) {}

  Choices run(int heat, Steps steps) {
    constexpr int kStages = 32;
    constexpr int kColdStages = 2;
    const Steps before = budget_.spent();
    const int variables = static_cast<int>(isInMove_.size());
    int variable = 0;
    for (int stage = 1; stage <= kStages; ++stage) {
      // It cools to a third of the heat; below that hardly a step that costs more is taken.
      const int now = stage > kStages - kColdStages ? 0 : heat - heat * 2 * stage / (3 * kStages);
      for (; budget_.spent() - before < steps / kStages * stage;
           variable = (variable + 1) % variables)
        tryMove(variable, now);
    }
    return assignment_.choices();
  }

 private:
  struct Change {
    int variable;
    int from;
    int to;
  };

  /// The standard fixes what the engine gives, but not what a distribution makes of it.
  int below(int64_t limit) { return static_cast<int>((random_() >> 32) * limit >> 32); }
  /// 0 with a chance of 1/2, 1 with 1/4, and so on.
  int coinRun() { return std::countr_zero(random_() | uint64_t{1} << 30); }

  /// Some candidate that has `access` in `layout`, or -1.
  int candidateWith(const Access& access, int layout) {
    const std::vector<int>& layouts = access.layouts;
    const auto middle = layouts.begin() + below(std::ssize(layouts));
    auto found = std::find(middle, layouts.end(), layout);
    if (found == layouts.end()) found = std::find(layouts.begin(), layouts.end(), layout);
    return found == layouts.end() ? -1 : static_cast<int>(found - layouts.begin());
  }

  /// Mostly a candidate that agrees with another user of the buffer, and now and then any; or -1.
  int propose(const Access& access, const Buffer& buffer) {
    constexpr int kOddsAgainstAny = 8;
    if (below(kOddsAgainstAny) == 0) return below(std::ssize(access.layouts));
    const Access* other = &buffer.readers[below(std::ssize(buffer.readers))];
    if (other == &access) other = &buffer.writer;
    const int layout = other->layoutUnder(assignment_.choices());
    return layout == access.layoutUnder(assignment_.choices()) ? -1 : candidateWith(access, layout);
  }

  void tryMove(int variable, int heat) {
    budget_.spend(kStepsPerProposal);
    const std::vector<Assignment::Link>& links = assignment_.linksOf(variable);
    if (links.empty()) return;
    const auto& [access, buffer] = links[below(std::ssize(links))];
    const int candidate = buffer->readers.empty() ? -1 : propose(*access, *buffer);
    if (candidate < 0 || candidate == assignment_.choices()[variable]) return;

    // Heat is a percentage of one conversion of this buffer, since tensors differ widely in size.
    const Cost conversion = buffer->conversions[0].back();
    const int sixteenths = 16 * coinRun() + below(16);
    const Cost tolerance = conversion / 100 * heat / 16 * sixteenths;
    enlist(variable, candidate);
    // Most moves are small, and a few can reach across the whole region.
    move(size_t{1} << (coinRun() * 3 / 2), tolerance);
  }

  void enlist(int variable, int candidate) {
    changes_.push_back({variable, assignment_.choices()[variable], candidate});
    isInMove_[variable] = true;
  }

  Cost choose(int variable, int candidate) {
    budget_.spend(kStepsPerChangedAccess * std::ssize(assignment_.linksOf(variable)));
    return assignment_.choose(variable, candidate);
  }

  /// Enlists the variables that shared a layout with the changed one, so that they still do.
  void enlistFollowers(Change change) {
    for (const Assignment::Link& link : assignment_.linksOf(change.variable)) {
      const int left = link.access->layouts[change.from];
      const int taken = link.access->layouts[change.to];
      if (left == taken) continue;
      forEachAccess(*link.buffer, [&](const Access& other) {
        budget_.spend(kStepsPerVisitedAccess);
        if (other.variable == Access::kFixed || isInMove_[other.variable] ||
            other.layoutUnder(assignment_.choices()) != left)
          return;
        budget_.spend(kStepsPerChangedAccess);
        if (const int candidate = candidateWith(other, taken); candidate >= 0)
          enlist(other.variable, candidate);
      });
    }
  }

  /// Spreads the enlisted change to at most `reach` variables, nearest first. Of those it keeps as
  /// many as gave the lowest cost, or none if even that is a rise of more than `tolerance`.
  void move(size_t reach, Cost tolerance) {
    Cost rise = 0;
    Cost leastRise = tolerance;
    size_t done = 0;
    size_t kept = 0;
    while (done < std::min(reach, changes_.size())) {
      const Change change = changes_[done++];
      rise = std::clamp(rise + choose(change.variable, change.to), -kInfinite, kInfinite);
      if (rise <= leastRise) {
        leastRise = rise;
        kept = done;
      }
      if (changes_.size() < reach) enlistFollowers(change);
    }
    for (; done > kept; --done) choose(changes_[done - 1].variable, changes_[done - 1].from);
    for (const Change& change : changes_) isInMove_[change.variable] = false;
    changes_.clear();
  }

  Assignment assignment_;
  Budget& budget_;
  std::mt19937_64 random_;
  std::vector<Change> changes_;
  std::vector<bool> isInMove_;
};

}  // namespace

Choices anneal(const Problem& problem, Choices start, int heat, Steps steps, Budget& budget) {
  return Annealer(problem, std::move(start), budget).run(heat, steps);
}

}  // namespace reaxis::solver
