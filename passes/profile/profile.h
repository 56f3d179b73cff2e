// What one back end runs, and at what price. docs/reference/targets.md describes each field.
#pragma once

#include <functional>
#include <map>
#include <memory>
#include <mutex>
#include <optional>
#include <string>
#include <utility>
#include <vector>

#include "passes/profile/formula.h"
#include "reaxis/target.h"

namespace reaxis::profile {

struct Condition {
  /// The limit that it stands for. See Target::Limit::on.
  std::string on;
  Formula that;
  /// Empty for a preference.
  std::string reason;
};

struct Rule {
  /// Empty for any.
  std::vector<DType> types;
  std::optional<int> maxRank, maxVersion;
  Ints constant, variable;
  /// Each with a factor for the price; empty for any.
  std::vector<std::pair<std::string, double>> layouts;
  std::vector<Condition> conditions;
  std::optional<Formula> price;
};

/// A profile has rules for many ops, and a model uses few. Reading them all takes milliseconds.
class LazyRule {
 public:
  explicit LazyRule(std::function<Rule()> read) : read_(std::move(read)) {}
  const Rule& get() const {
    std::call_once(once_, [this] { rule_ = read_(); });
    return rule_;
  }

 private:
  std::function<Rule()> read_;
  mutable std::once_flag once_;
  mutable Rule rule_;
};

struct Profile {
  std::string name, summary;
  /// The name of a format's own target; empty for any format.
  std::string format;
  const Vocabulary* vocabulary = &irVocabulary();
  /// Null for an op that the back end lacks.
  std::map<std::string, std::unique_ptr<LazyRule>> ops;
  std::optional<Rule> otherOps;
  bool needsStaticShapes = false;
  bool isTimed = false;
  bool padsChannels = false;
  /// Whether it has a price for every op, so that those of the format no longer count.
  bool pricesEveryOp = false;
  bool pricesLayouts = false;
  bool offersLayouts = false;
  /// Whether a formula may ask what has made an operand.
  bool readsMakers = false;
  /// The ops whose floats get `quantizedType` before the back end sees them.
  Strings quantizedOps;
  DType quantizedType = DType::Unknown;
  std::optional<Formula> fallbackPrice;
  /// For the ops that have one of their own.
  std::map<std::string, std::optional<Formula>> fallbackPrices;

  /// Null for an op that the back end lacks.
  const Rule* ruleFor(const std::string& op) const;

  /// Gives the operation the types that it has once the model is quantized. `anyOp` is for a
  /// model that has its scales already, and so does not depend on the quantizer.
  void quantize(Operation& operation, bool anyOp = false) const;
  /// Dynamic extents are not among them, since no rewrite removes those.
  std::vector<Target::Limit> limitsOn(const Operation& operation) const;
  /// In nanoseconds, on the back end or else on what it falls back to.
  double priceOf(const Subject& subject, bool fallsBack) const;
};

}  // namespace reaxis::profile
