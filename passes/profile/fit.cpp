#include "passes/profile/fit.h"

#include <algorithm>
#include <set>

#include "core/support/permutation.h"

namespace reaxis::profile {
namespace {

bool hasStaticShapes(const Operation& operation) {
  return std::ranges::all_of(operation.ports, [](const Operation::Port& port) {
    return !port.present || port.type.isStatic();
  });
}

std::optional<Target::Limit> firstLimitOn(const Profile& profile, const Operation& operation) {
  if (profile.needsStaticShapes && profile.ruleFor(operation.name) != nullptr &&
      !hasStaticShapes(operation))
    return Target::Limit{"shape", "the back end needs static shapes"};
  for (Target::Limit& limit : profile.limitsOn(operation)) {
    if (!limit.reason.empty()) return std::move(limit);
  }
  return std::nullopt;
}

/// The back end and the CPU take turns, and each runs all that is ready. Even turns are the
/// former's.
class Turns {
 public:
  void add(bool fallsBack, const Ints& sources) {
    if (turns_.empty() && fallsBack) firstTurn_ = 1;
    int64_t turn = firstTurn_;
    for (int64_t source : sources) turn = std::max(turn, turns_[source]);
    if ((turn % 2 == 1) != fallsBack) ++turn;
    turns_.push_back(turn);
    if (!fallsBack) ofBackEnd_.insert(turn);
  }

  int64_t ofBackEnd() const { return std::ssize(ofBackEnd_); }

 private:
  /// Whichever has the first operator begins.
  int64_t firstTurn_ = 0;
  Ints turns_;
  std::set<int64_t> ofBackEnd_;
};

/// Finds the operations that fixed extents would fold away, or give a constant operand.
class ExtentArithmetic {
 public:
  bool add(const Operation& operation, const Ints& sources) {
    const auto onExtents = std::ranges::count_if(sources, [&](int64_t i) { return isOf_[i]; });
    const auto variables =
        std::count_if(operation.ports.begin(), operation.ports.begin() + operation.operands,
                      [](const Operation::Port& port) { return port.present && !port.isConstant; });
    isOf_.push_back(contains(Strings{"SHAPE", "shape", "dims"}, operation.name) ||
                    (onExtents > 0 && onExtents == variables));
    return isOf_.back() || onExtents > 0;
  }

 private:
  std::vector<bool> isOf_;
};

}  // namespace

TargetFit measureFit(const Profile& profile, const Program& program, const Strings& fixingExtents) {
  TargetFit fit = {.target = profile.name,
                   .assumesQuantization = !program.isQuantized && !profile.quantizedOps.empty(),
                   .nanoseconds = profile.isTimed ? std::optional(0.0) : std::nullopt};
  Turns turns;
  ExtentArithmetic arithmetic;
  program.forEach([&](const Operation& operation, const std::string& label, const Ints& sources) {
    std::optional<Operation> quantized;
    if (fit.assumesQuantization) profile.quantize(quantized.emplace(operation));
    const Operation& judged = quantized ? *quantized : operation;
    const std::optional<Target::Limit> limit = firstLimitOn(profile, judged);
    if (!hasStaticShapes(operation)) fit.nanoseconds.reset();
    if (fit.nanoseconds) *fit.nanoseconds += profile.priceOf({judged}, limit.has_value());
    const bool readsExtents = arithmetic.add(operation, sources);
    if (limit) {
      fit.fallbacks.push_back({operation.name, label, limit->on, limit->reason,
                               readsExtents || limit->on == "shape" ? fixingExtents : Strings{}});
    }
    turns.add(limit.has_value(), sources);
    ++fit.operators;
  });
  fit.partitions = turns.ofBackEnd();
  return fit;
}

}  // namespace reaxis::profile
