#include "passes/profile/fit.h"

#include <algorithm>
#include <array>
#include <set>
#include <unordered_map>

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

struct Verdict {
  std::optional<Target::Limit> limit;
  /// Nothing if the profile is not timed, or if a shape is dynamic.
  std::optional<double> nanoseconds;
};

Verdict verdictOn(const Profile& profile, const Operation& operation, bool assumesQuantization) {
  std::optional<Operation> quantized;
  if (assumesQuantization) profile.quantize(quantized.emplace(operation));
  const Operation& judged = quantized ? *quantized : operation;
  Verdict verdict = {firstLimitOn(profile, judged)};
  if (profile.isTimed && hasStaticShapes(operation))
    verdict.nanoseconds = profile.priceOf({judged}, verdict.limit.has_value());
  return verdict;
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
    constexpr std::array<std::string_view, 3> kGivingExtents = {"SHAPE", "shape", "dims"};
    isOf_.push_back(contains(kGivingExtents, operation.name) ||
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
  std::unordered_map<uint64_t, Verdict> verdicts;
  program.forEach([&](const Operation& operation, const std::string& label, const Ints& sources) {
    if (verdicts.size() == kLikenessesKept) verdicts.clear();
    const auto [entry, isNew] = verdicts.try_emplace(operation.likeness);
    if (isNew || operation.likeness == 0)
      entry->second = verdictOn(profile, operation, fit.assumesQuantization);
    const auto& [limit, nanoseconds] = entry->second;
    if (!nanoseconds) fit.nanoseconds.reset();
    if (fit.nanoseconds) *fit.nanoseconds += nanoseconds.value_or(0);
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
