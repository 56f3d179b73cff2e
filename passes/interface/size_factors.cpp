#include "passes/interface/size_factors.h"

#include <algorithm>
#include <functional>

#include "core/ir/op_hooks.h"
#include "core/support/check.h"
#include "core/support/permutation.h"
#include "passes/layout/pins.h"

namespace reaxis::resizing {
namespace {

constexpr size_t kMostReadings = 64;
constexpr const char* kMixesSamples =
    "it works across the axis that had the extent 1, so it would mix the samples";

bool divides(const Dim& a, const Dim& b) { return exactDiv(b, a).has_value(); }

/// A place in a reshape's result for a factor that changes, or for the part of one that does.
struct Seat {
  int axis;
  /// The product of all old factors outside it.
  Dim outside;
  SizeFactor factor;
  /// Whether it may be taken although the graph's own shape does not show it.
  bool isLikely = true;
  bool isPart = false;
};

class ReshapeReader {
 public:
  ReshapeReader(const SizeFactors& operand, const Dims& shape) : shape_(shape) {
    for (const Dim& extent : shape) borders_.push_back(borders_.back() * extent);
    Dim outside = 1;
    for (const AxisFactors& axis : operand) {
      for (const SizeFactor& factor : axis) {
        if (factor.changes())
          seats_.push_back(factor.before == 1 ? seatsOfUnit(factor, outside)
                                              : seatsOf(factor, outside));
        outside = outside * factor.before;
      }
    }
  }

  /// Each way to give every factor one of its seats.
  std::vector<std::vector<Seat>> seatings() const {
    std::vector<std::vector<Seat>> all = {{}};
    for (const std::vector<Seat>& choices : seats_) {
      std::vector<std::vector<Seat>> longer;
      for (const std::vector<Seat>& start : all) {
        for (const Seat& seat : choices) {
          if (longer.size() == kMostReadings || (!start.empty() && seat.axis < start.back().axis))
            continue;
          longer.emplace_back(start).push_back(seat);
        }
      }
      all = std::move(longer);
    }
    return all;
  }

  std::optional<SizeFactors> factorsOf(const std::vector<Seat>& seating) const {
    SizeFactors result(shape_.size());
    auto seat = seating.begin();
    for (int axis = 0; axis < std::ssize(shape_); ++axis) {
      Dim reached = borders_[axis];
      const auto fillUpTo = [&](const Dim& place) {
        const std::optional<Dim> gap = exactDiv(place, reached);
        if (gap && *gap != 1) result[axis].push_back({*gap, *gap});
        return gap.has_value();
      };
      for (; seat != seating.end() && seat->axis == axis; ++seat) {
        if (!fillUpTo(seat->outside)) return std::nullopt;
        result[axis].push_back(seat->factor);
        reached = seat->outside * seat->factor.before;
      }
      if (!fillUpTo(borders_[axis + 1])) return std::nullopt;
    }
    return result;
  }

 private:
  /// An axis of its own if there is one, or else one beside it.
  std::vector<Seat> seatsOfUnit(const SizeFactor& factor, const Dim& outside) const {
    std::vector<Seat> own;
    std::vector<Seat> shared;
    for (int axis = 0; axis < std::ssize(shape_); ++axis) {
      if (divides(borders_[axis], outside) && divides(outside, borders_[axis + 1]))
        (shape_[axis] == 1 ? own : shared).push_back({axis, outside, factor});
    }
    std::vector<Seat> seats = own.empty() ? shared : own;
    for (Seat& seat : seats) seat.isLikely = factor.countsSamples || seats.size() == 1;
    return seats;
  }

  /// One for each axis that has a part of it, if that part can take the whole change.
  std::vector<Seat> seatsOf(const SizeFactor& factor, const Dim& outside) const {
    const Dim end = outside * factor.before;
    std::vector<Seat> seats;
    for (int axis = 0; axis < std::ssize(shape_); ++axis) {
      const Dim& low = borders_[axis];
      const Dim& high = borders_[axis + 1];
      if (low == high || divides(high, outside) || divides(end, low)) continue;
      const Dim first = divides(low, outside) ? outside : low;
      const std::optional<Dim> part = exactDiv(divides(end, high) ? end : high, first);
      const std::optional<Dim> others = part ? exactDiv(factor.before, *part) : std::nullopt;
      if (!others || !divides(outside, first)) return {};
      const std::optional<Dim> after = exactDiv(factor.after, *others);
      const bool isPart = *others != 1;
      if (!after) continue;
      seats.push_back({axis,
                       first,
                       {*part, *after, false, factor.isBlend},
                       !isPart || (first == outside && !factor.isBlend),
                       isPart});
    }
    return seats;
  }

  Dims shape_;
  /// The products of the first 0, 1, 2, ... extents.
  Dims borders_ = {1};
  /// For each factor that changes, in their order.
  std::vector<std::vector<Seat>> seats_;
};

struct OperandAxis {
  int operand, axis;
  const AxisFactors* factors;
};

class FactorCarrier {
 public:
  FactorCarrier(const Op& old, const Op& now, const std::vector<SizeFactors>& operands)
      : old_(old), now_(now), operands_(operands), rule_(axisRuleOf(now)) {}

  SizeFactors factorsOf(size_t result) const {
    const Type& before = old_.results[result];
    const Type& after = now_.results[result];
    const bool hasAxes = before.ranked && after.ranked && before.rank() == after.rank();
    SizeFactors factors = hasAxes ? wholeAxisFactors(before.shape, after.shape) : SizeFactors();
    const bool hasLabels = rule_ && rule_->results[result].labels;
    for (size_t axis = 0; hasLabels && axis < factors.size(); ++axis) {
      carry((*rule_->results[result].labels)[axis], before.shape[axis], after.shape[axis],
            factors[axis]);
    }
    if (const SizeFactor* samples = samplesInOperands()) {
      if (!rule_) findSamples(*samples, factors);
      check(std::ranges::count_if(factors, holdsSamples) == 1, "{}", kMixesSamples);
    }
    return factors;
  }

 private:
  std::vector<OperandAxis> axesLabelled(int label) const {
    std::vector<OperandAxis> axes;
    for (int i = 0; i < std::min(std::ssize(operands_), std::ssize(rule_->operands)); ++i) {
      const std::optional<std::vector<int>>& labels = rule_->operands[i].labels;
      for (int axis = 0; labels && axis < std::ssize(operands_[i]); ++axis) {
        if ((*labels)[axis] == label) axes.push_back({i, axis, &operands_[i][axis]});
      }
    }
    return axes;
  }

  /// Whether the op treats each index of the axis alike and by itself.
  bool keepsApart(int label, const OperandAxis& from) const {
    const Role role = rule_->labels[label].role;
    if (role == Role::Carried || role == Role::Row || role == Role::Column || now_.def->isView)
      return true;
    const std::optional<NamedLayout> layout = layout::dataLayoutOf(now_);
    if (layout) return from.operand == 0 && layout->sourceAxes()[from.axis] == 0;
    // Some rules call an axis touched only since it cannot move, such as the batch of an einsum.
    return role != Role::Reduced && old_.shape(from.operand)[from.axis] == 1;
  }

  void carry(int label, const Dim& before, const Dim& after, AxisFactors& factors) const {
    for (const OperandAxis& from : axesLabelled(label)) {
      if (!anyChanges(*from.factors)) continue;
      const bool keepsExtent = old_.shape(from.operand)[from.axis] == before &&
                               now_.shape(from.operand)[from.axis] == after;
      check(!holdsSamples(*from.factors) || (keepsExtent && keepsApart(label, from)), "{}",
            kMixesSamples);
      if (holdsSamples(factors)) {
        check(!holdsSamples(*from.factors) ||
                  outsideSamples(factors) == outsideSamples(*from.factors),
              "its operands have their samples in different places");
      } else if (keepsExtent) {
        factors = *from.factors;
      } else if (factors.size() == 1) {
        factors[0].isBlend |= from.factors->front().isBlend ||
                              std::any_of(from.factors->begin() + 1, from.factors->end(),
                                          std::mem_fn(&SizeFactor::changes));
      }
    }
  }

  static Dim outsideSamples(const AxisFactors& factors) {
    Dim outside = 1;
    for (auto factor = factors.begin(); !factor->countsSamples; ++factor)
      outside = outside * factor->before;
    return outside;
  }

  const SizeFactor* samplesInOperands() const {
    for (const SizeFactors& operand : operands_) {
      for (const AxisFactors& axis : operand) {
        const auto found = std::ranges::find_if(axis, &SizeFactor::countsSamples);
        if (found != axis.end()) return &*found;
      }
    }
    return nullptr;
  }

  /// An op without a rule, such as a recurrent layer, shows them by an extent that changes alike.
  static void findSamples(const SizeFactor& samples, SizeFactors& factors) {
    for (AxisFactors& axis : factors) {
      if (axis.size() == 1 && axis[0].before == 1 && axis[0].after == samples.after)
        axis[0].countsSamples = true;
    }
  }

  const Op& old_;
  const Op& now_;
  const std::vector<SizeFactors>& operands_;
  std::optional<AxisRule> rule_;
};

}  // namespace

SizeFactors wholeAxisFactors(const Dims& before, const Dims& after) {
  SizeFactors factors(before.size());
  for (size_t axis = 0; axis < before.size(); ++axis) {
    if (before[axis] != 1 || after[axis] != 1) factors[axis] = {{before[axis], after[axis]}};
  }
  return factors;
}

Dims extentsAfter(const SizeFactors& factors) {
  Dims extents;
  for (const AxisFactors& axis : factors) {
    Dim& extent = extents.emplace_back(1);
    for (const SizeFactor& factor : axis) extent = extent * factor.after;
  }
  return extents;
}

bool anyChanges(const AxisFactors& factors) {
  return std::ranges::any_of(factors, &SizeFactor::changes);
}

bool holdsSamples(const AxisFactors& factors) {
  return std::ranges::any_of(factors, &SizeFactor::countsSamples);
}

std::vector<ReshapeReading> readingsOfReshape(const SizeFactors& operand, const Dims& shape,
                                              const std::optional<Dims>& own) {
  const ReshapeReader reader(operand, shape);
  std::vector<ReshapeReading> readings;
  for (const std::vector<Seat>& seating : reader.seatings()) {
    const std::optional<SizeFactors> result = reader.factorsOf(seating);
    if (result && extentsAfter(*result) == own) {
      readings.insert(readings.begin(), {*result});
    } else if (result && std::ranges::all_of(seating, &Seat::isLikely)) {
      readings.push_back({*result, std::ranges::any_of(seating, &Seat::isPart)});
    }
  }
  if (!readings.empty()) return readings;
  check(own && own->size() == shape.size() && std::ranges::none_of(operand, holdsSamples),
        "its shape {} does not tell what becomes of {}", shape, extentsAfter(operand));
  SizeFactors result = wholeAxisFactors(shape, *own);
  for (AxisFactors& axis : result) {
    for (SizeFactor& factor : axis) factor.isBlend = true;
  }
  return {{result}};
}

std::vector<SizeFactors> factorsOfResults(const Op& old, const Op& now,
                                          const std::vector<SizeFactors>& operands) {
  const FactorCarrier carrier(old, now, operands);
  std::vector<SizeFactors> results;
  for (size_t i = 0; i < now.results.size(); ++i) {
    SizeFactors& factors = results.emplace_back(carrier.factorsOf(i));
    if (std::ranges::none_of(factors, anyChanges)) factors.clear();
  }
  return results;
}

}  // namespace reaxis::resizing
