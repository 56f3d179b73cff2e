// The rules for custom ops that one reading of a model goes by.
#pragma once

#include <filesystem>
#include <map>
#include <optional>
#include <set>
#include <string>
#include <vector>

#include "core/rules/op_rule.h"

namespace reaxis {

class OpRules {
 public:
  struct Alternative {
    /// Nothing if the op is declared opaque.
    std::optional<OpRule> rule;
    /// The file and line; empty for a built-in rule.
    std::string place;
  };
  /// A node takes the first that it fits.
  using Alternatives = std::vector<Alternative>;
  /// By `domain.Type`.
  using Table = std::map<std::string, Alternatives, std::less<>>;

  /// What the files say of an op replaces its built-in rules. Throws Error, with a caret, for a
  /// mistake in a file.
  explicit OpRules(const std::vector<std::filesystem::path>& files = {});

  const Table& table() const { return table_; }

  /// Null if there is no rule for the op. Either way, it is noted that the model has it.
  const Alternatives* meet(const std::string& op);
  /// `why` tells how the node fails each alternative.
  void noteMisfit(const std::string& op, const std::string& node, const std::string& why);
  /// Logs which rules from files met no node, and which nodes fit none of their rules.
  void report(const std::filesystem::path& model) const;

 private:
  struct Misfits {
    std::string first;
    /// A reader may come to a node more than once.
    std::set<std::string> nodes;
  };

  Table table_;
  std::set<std::string> met_;
  std::map<std::string, Misfits> misfits_;
};

}  // namespace reaxis
