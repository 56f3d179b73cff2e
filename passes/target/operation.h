// A model as its back end sees it: a list of operations, in the words of a file format or the IR.
#pragma once

#include <functional>
#include <optional>
#include <string>
#include <vector>

#include "core/ops/quantization.h"
#include "reaxis/graph.h"

namespace reaxis {

struct Operation {
  struct Port {
    Type type;
    bool present = true;
    /// A dequantized constant is one too, though it has no `data`.
    bool isConstant = false;
    std::optional<Tensor> data;
    std::optional<Quantization> quantization;
    /// In a whole TFLite file, the operator that writes it.
    std::string maker;
    /// Such as "NHWC", for an image whose layout is known.
    std::string layout;
    /// Tells apart the tensors of one TFLite operator.
    std::optional<int64_t> identity;
  };

  std::string name;
  int version = 1;
  /// The operator of a file that an op of the IR was read from, where that is known.
  std::string sourceDomain, sourceKind;
  /// With their defaults.
  Attributes attributes;
  /// The operands, then the results.
  std::vector<Port> ports;
  int operands = 0;
  /// Whether its result is its operand's memory in another shape.
  bool isReshape = false;
  /// Their product is the number of multiply-adds; empty if there are none.
  Dims workFactors;
  /// Within a Program, operations with the same number are alike in all else. Or 0.
  uint64_t likeness = 0;
};

/// How many kinds of operation are worth remembering while a Program is gone through.
constexpr size_t kLikenessesKept = 256;

using Operations = std::vector<Operation>;

/// The names in which a profile speaks of operations.
struct Vocabulary {
  Strings (*names)();
  Strings (*attributesOf)(const std::string& name);
  /// The operation that does an op's main work; empty if there is none.
  std::string (*nameOf)(const Op&);
  /// Those that an op is written as; nothing if it must be decomposed first.
  std::optional<Operations> (*operationsOf)(const Op&);
  /// The same once `host` has taken over an activation. Null if the format fuses none.
  std::optional<Operations> (*withActivation)(const Op& host, const Op& activation) = nullptr;
};

/// Each op of the IR is one operation.
const Vocabulary& irVocabulary();
Operation operationOf(const Op& op);

/// All operations of a model, in the order in which they run.
struct Program {
  /// `label` is for the user. `sources` count the operations whose results it reads, from 0.
  using Visit =
      std::function<void(const Operation&, const std::string& label, const Ints& sources)>;

  /// Whether it computes on quantized values anywhere.
  bool isQuantized = false;
  std::function<void(const Visit&)> forEach;
};

using Inspect = std::function<void(const Program&)>;

/// It refers to `graph`, and gives each operation that version.
Program programOf(const Graph& graph, int version);

}  // namespace reaxis
