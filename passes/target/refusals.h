// The parts of a model that cannot be written, in the words of its source.
#pragma once

#include <string>
#include <unordered_set>
#include <vector>

#include "reaxis/error.h"
#include "reaxis/graph.h"

namespace reaxis {

/// A model that is valid, but has parts that cannot be written.
class RefusedModel : public Error {
 public:
  RefusedModel(const std::string& message, int parts) : Error(message), parts_(parts) {}
  int parts() const { return parts_; }

 private:
  int parts_;
};

class Refusals {
 public:
  explicit Refusals(const Graph& graph) : graph_(graph) {}

  /// A node that only lacks a type because of an earlier refusal is passed over.
  void add(const Node& node, std::string reason);
  void addInput(const std::string& name, ValueId value, std::string reason);

  /// One for each kind of op and reason. The nodes that came from one op of the source count as
  /// that op, once.
  Strings lines() const;
  /// Throws RefusedModel with those lines, if there are any.
  void throwIfAny(std::string_view format) const;

 private:
  struct Entry {
    /// Null for an input.
    const Node* node;
    std::string input, reason;
  };

  struct Part;
  std::vector<Part> parts() const;

  const Graph& graph_;
  std::vector<Entry> entries_;
  std::unordered_set<ValueId> refusedValues_;
};

}  // namespace reaxis
