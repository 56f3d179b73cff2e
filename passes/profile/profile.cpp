#include "passes/profile/profile.h"

#include <algorithm>

#include "core/support/permutation.h"
#include "passes/target/limits.h"

namespace reaxis::profile {
namespace {

/// Prices are added up and divided by one another, which must stay finite.
double withinRange(double nanoseconds) {
  constexpr double kLeast = 1e-9;
  constexpr double kMost = 1e18;
  return nanoseconds < kLeast ? 0 : std::min(nanoseconds, kMost);
}

/// Null for an op without a layout, or in one that the rule lacks.
const double* layoutFactor(const Rule& rule, const Operation& operation) {
  const Attribute* layout = operation.attributes.find("layout");
  for (const auto& [name, factor] : rule.layouts) {
    if (layout != nullptr && *layout == Attribute(name)) return &factor;
  }
  return nullptr;
}

void addPortLimits(const Rule& rule, const Operation& operation, Limits& limits) {
  for (int i = 0; i < std::ssize(operation.ports); ++i) {
    const Operation::Port& port = operation.ports[i];
    if (!port.present) continue;
    limits.require(rule.types.empty() || port.isConstant || contains(rule.types, port.type.dtype),
                   "type", "expected the type {}, found {}", fmt::join(rule.types, " or "),
                   port.type.dtype);
    const int maxRank = rule.maxRank.value_or(INT32_MAX);
    limits.require(port.type.rank() <= maxRank, "rank", "expected a rank of at most {}, found {}",
                   maxRank, port.type.rank());
    if (i >= operation.operands) continue;
    limits.require(!contains(port.isConstant ? rule.variable : rule.constant, i), "constant",
                   "operand {} must {}be a constant", i, port.isConstant ? "not " : "");
  }
}

}  // namespace

const Rule* Profile::ruleFor(const std::string& op) const {
  const auto named = ops.find(op);
  if (named != ops.end()) return named->second ? &named->second->get() : nullptr;
  return otherOps ? &*otherOps : nullptr;
}

void Profile::quantize(Operation& operation, bool anyOp) const {
  if (!anyOp && !contains(quantizedOps, operation.name)) return;
  for (Operation::Port& port : operation.ports) {
    if (port.type.dtype == DType::F32) port.type.dtype = quantizedType;
  }
}

std::vector<Target::Limit> Profile::limitsOn(const Operation& operation) const {
  const Rule* rule = ruleFor(operation.name);
  if (rule == nullptr) return {{"op", "the back end lacks this operator", true}};
  Limits limits;
  addPortLimits(*rule, operation, limits);
  const int maxVersion = rule->maxVersion.value_or(INT32_MAX);
  limits.require(operation.version <= maxVersion, "version",
                 "expected a version of at most {}, found {}", maxVersion, operation.version);
  limits.require(rule->layouts.empty() || layoutFactor(*rule, operation) != nullptr, "layout",
                 "the back end does not run it in this layout");
  std::vector<Target::Limit> broken = limits.take();
  for (const Condition& condition : rule->conditions) {
    if (!condition.that.holds({operation})) broken.push_back({condition.on, condition.reason});
  }
  for (Target::Limit& limit : broken) limit.fallsBack = true;
  return broken;
}

double Profile::priceOf(const Subject& subject, bool fallsBack) const {
  static const Formula kOnBackEnd("bytes / 2 + multiply_adds / 16", {});
  static const Formula kFallingBack("100000 + 4 * bytes + multiply_adds", {});
  const auto priceBy = [&](const std::optional<Formula>& own, const Formula& usual) {
    const std::optional<double> price = own ? own->number(subject) : std::nullopt;
    return price ? *price : usual.number(subject).value_or(0);
  };
  const Rule* rule = ruleFor(subject.operation.name);
  if (fallsBack || rule == nullptr) {
    const auto own = fallbackPrices.find(subject.operation.name);
    return withinRange(
        priceBy(own != fallbackPrices.end() ? own->second : fallbackPrice, kFallingBack));
  }
  const double* factor = layoutFactor(*rule, subject.operation);
  return withinRange(priceBy(rule->price, kOnBackEnd) * (factor != nullptr ? *factor : 1));
}

}  // namespace reaxis::profile
