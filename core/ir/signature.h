// A network repeats its blocks, so what is worked out for one op serves all that look like it.
#pragma once

#include <cstdint>
#include <string_view>
#include <vector>

#include "reaxis/graph.h"

namespace reaxis {

/// What an op's hooks can see of it, apart from its regions. Taking it from a node is many times
/// quicker than Graph::op.
class Signature {
 public:
  /// For `mostCompared`: only the types of operands count, and whether they are constant.
  static constexpr int64_t kNoElements = -1;
  /// Each operand takes at least one.
  static constexpr size_t kMostUsualWords = 1 << 14;

  /// Constants of more than `mostCompared` elements look alike if their types do.
  Signature(const Op& op, int64_t mostCompared);
  Signature(const Graph& graph, const Node& node, int64_t mostCompared);

  /// These tell apart ops that look alike but get different answers.
  void add(uint64_t word) { words_.push_back(word); }
  void add(std::string_view text);
  void forgetAttributes() { attributes_ = {}; }

  /// Whether no extent or known element is symbolic.
  bool isStatic() const { return symbolic_.empty(); }
  /// Whether the op has thousands of operands.
  bool isVast() const { return words_.size() > kMostUsualWords; }

  uint64_t hash() const;
  friend bool operator==(const Signature&, const Signature&) = default;

 private:
  void start(size_t operands, size_t results);
  void addOperand(const Type& type, const std::optional<Dims>& contents, const Tensor* data,
                  int64_t mostCompared);
  void addType(const Type& type);
  void addDims(const Dims& dims);

  const OpDef* def_;
  std::vector<uint64_t> words_;
  Attributes attributes_;
  /// The words have only their hashes.
  Dims symbolic_;
};

}  // namespace reaxis
