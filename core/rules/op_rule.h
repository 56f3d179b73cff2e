// The axis rule of a custom op, as users write it. Unlike an AxisRule, it is for every node of the
// op: it may leave the rank open and make ports optional. docs/guide/op-rules.md has the notation.
#pragma once

#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "reaxis/axis_rule.h"
#include "reaxis/error.h"
#include "reaxis/type.h"

namespace reaxis {

struct OpRule {
  /// One axis, or with the name "..." any number of carried ones.
  struct Axis {
    std::string name;
    Role role = Role::Carried;
    Place place = Place::Anywhere;
    /// The op's attribute that gives the position, and the position if a node lacks that.
    std::string attribute;
    std::optional<int64_t> fallback;
    /// All ports agree on the extent, as they always do on a carried axis.
    bool same = false;

    bool isRun() const { return name == "..."; }
    /// The op cannot tell it from the other free axes.
    bool isFree() const { return place == Place::Anywhere && attribute.empty(); }
    bool keepsExtent() const { return same || role == Role::Carried; }
  };

  enum class Form : uint8_t { Axes, Scalar, Broadcast, Fixed, Omitted };

  struct Port {
    Form form = Form::Axes;
    /// Rising positions in `OpRule::axes`.
    std::vector<size_t> axes;
    bool optional = false;
    /// A result has this type of element, or else that of the operand at `like`.
    std::optional<DType> dtype;
    size_t like = 0;
  };

  /// Those of the first operand.
  std::vector<Axis> axes;
  std::vector<Port> operands, results;

  /// The axis that an attribute names, or else null.
  const Axis* namedAxis() const;
};

std::string toString(const OpRule& rule);

/// The rule for one node: the ports that it lacks are Omitted, and no others are optional. Throws
/// Error unless the rule allows these ports.
OpRule forPorts(OpRule rule, const std::vector<bool>& hasOperand,
                const std::vector<bool>& hasResult);

/// A mistake in the text of a rule.
class RuleTextError : public Error {
 public:
  RuleTextError(const std::string& message, std::string_view place)
      : Error(message), place_(place) {}

  /// It points into the text.
  std::string_view place() const { return place_; }

 private:
  std::string_view place_;
};

struct RuleFileEntry {
  /// `domain.Type`; it points into the text.
  std::string_view op;
  /// Nothing if the op is declared opaque.
  std::optional<OpRule> rule;
};

/// These throw RuleTextError, also for a rule that no layout could safely follow.
OpRule parseOpRule(std::string_view text);
std::vector<RuleFileEntry> parseRuleFile(std::string_view text);

}  // namespace reaxis
