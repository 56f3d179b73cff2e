// A node is tried by putting sizes into the types of its operands and inferring it alone. The first
// node that fails is mended by a change that breaks none before it, until none is left.
#include "passes/cleanup/valid_sizes.h"

#include <algorithm>
#include <map>
#include <set>
#include <span>

#include "core/ir/node_types.h"
#include "core/ir/op_hooks.h"
#include "core/rewrite/walk.h"
#include "core/support/permutation.h"
#include "passes/cleanup/nominal_sizes.h"
#include "reaxis/error.h"

namespace reaxis {
namespace {

using SymbolLookup = std::function<std::optional<Dim>(const std::string&)>;

constexpr int64_t kLargestSize = 1 << 24;

SymbolLookup lookupIn(const SymbolSizes& sizes) {
  return [&sizes](const std::string& symbol) {
    const auto found = sizes.find(symbol);
    return found == sizes.end() ? std::nullopt : std::optional<Dim>(found->second);
  };
}

/// The node's result types with its symbols replaced, or nothing if it is then not valid.
std::optional<std::vector<Type>> inferredWith(const Graph& graph, const Node& node,
                                              const SymbolLookup& lookup) {
  const auto replaced = [&](Dims dims) {
    for (Dim& dim : dims) dim = dim.substitute(lookup);
    return dims;
  };
  try {
    Op op = graph.op(node);
    op.results.clear();
    op.attributes = withChangedDims(node, replaced);
    for (Operand& operand : op.operands) {
      operand.type.shape = replaced(operand.type.shape);
      if (operand.contents) operand.contents = replaced(*operand.contents);
    }
    canonicalize(op);
    return inferResults(op);
  } catch (const Error&) {
    return std::nullopt;
  }
}

/// Empty for a node that cannot be inferred alone.
std::set<std::string> symbolsReadBy(const Graph& graph, const Node& node) {
  std::set<std::string> symbols;
  if (isOpaque(*node.def) || !node.regions.empty()) return symbols;
  const auto note = [&](const Dim& dim) {
    dim.forEachSymbol([&](const std::string& symbol) { symbols.insert(symbol); });
  };
  forEachSymbolicDim(node.attributes, note);
  for (ValueId operand : node.operands) {
    if (operand == ValueId::None) continue;
    std::ranges::for_each(graph[operand].type.shape, note);
    if (graph[operand].contents) std::ranges::for_each(*graph[operand].contents, note);
  }
  return symbols;
}

/// Round sizes near the usual one come first, since strided models need them.
const Ints& sizesToTry() {
  static const Ints kSizes = [] {
    Ints sizes = {256, 192, 128, 96, 64, 48, 32, 16, 8, 320, 384};
    for (int64_t size = 512; size <= kLargestSize / 16; size *= 2) sizes.push_back(size);
    for (int64_t size = 1; size <= 1024; ++size) {
      if (!contains(sizes, size)) sizes.push_back(size);
    }
    return sizes;
  }();
  return kSizes;
}

class SizeSearch {
 public:
  SizeSearch(const Graph& graph, const SymbolSizes& fixed, const SymbolSizes& preferred)
      : graph_(graph), sizes_(fixed) {
    const NominalSizes nominal(graph, preferred);
    for (ValueId input : graph.body().arguments) {
      const Dims& shape = graph[input].type.shape;
      for (size_t axis = 0; axis < shape.size(); ++axis) {
        const std::string* symbol = shape[axis].symbolName();
        if (symbol == nullptr || sizes_.contains(*symbol)) continue;
        sizes_[*symbol] = static_cast<int64_t>(nominal.of(shape[axis]));
        free_[*symbol] = {shape[axis].upperBound().value_or(kLargestSize),
                          axis == 0 && shape.size() > 1};
      }
    }
    if (sizes_.empty()) return;
    graph.forEachNode([&](NodeId id) {
      const Node& node = graph[id];
      const std::set<std::string> read = symbolsReadBy(graph, node);
      if (read.empty()) return;
      Step& step = steps_.emplace_back(Step{&node});
      for (const std::string& symbol : read) {
        if (free_.contains(symbol)) step.sources.insert(symbol);
        if (const auto found = derived_.find(symbol); found != derived_.end()) {
          step.sources.insert(found->second.begin(), found->second.end());
          step.readsDerived = true;
        }
      }
      for (ValueId result : node.results) {
        for (const Dim& extent : graph[result].type.shape) {
          const std::string* symbol = extent.symbolName();
          if (symbol != nullptr && !read.contains(*symbol) && !sizes_.contains(*symbol))
            step.derives |= derived_.emplace(*symbol, step.sources).second;
        }
      }
    });
  }

  SymbolSizes run() {
    SymbolSizes all = sizes_;
    for (size_t i = 0; i < steps_.size(); ++i) {
      if (passes(steps_[i], all)) continue;
      if (std::optional<SymbolSizes> mended = mend(i, all)) {
        all = std::move(*mended);
      } else {
        steps_[i].hopeless = true;
      }
    }
    return all;
  }

 private:
  struct FreeSymbol {
    int64_t bound;
    bool isBatch;
  };
  struct Step {
    const Node* node;
    /// The free symbols on which it depends.
    std::set<std::string> sources;
    /// Whether it defines a symbol, and whether it reads one that a node defines.
    bool derives = false, readsDerived = false;
    bool hopeless = false;
  };

  /// Adds the sizes of the symbols that the node defines.
  bool passes(const Step& step, SymbolSizes& sizes) {
    --trialsLeft_;
    const auto results = inferredWith(graph_, *step.node, lookupIn(sizes));
    if (!results) return false;
    for (size_t i = 0; i < results->size(); ++i) {
      const Dims& before = graph_[step.node->results[i]].type.shape;
      const Dims& now = (*results)[i].shape;
      for (size_t axis = 0; axis < std::min(before.size(), now.size()); ++axis) {
        if (before[axis].isStatic() || !now[axis].isStatic()) continue;
        if (now[axis] == 0) return false;
        if (const std::string* symbol = before[axis].symbolName())
          sizes.emplace(*symbol, now[axis].value());
      }
    }
    return true;
  }

  /// Takes the change if all steps up to `last` then pass, and returns the sizes of all symbols.
  std::optional<SymbolSizes> attempt(const SymbolSizes& change, size_t last) {
    SymbolSizes changed = sizes_;
    for (const auto& [symbol, size] : change) {
      if (size > free_.at(symbol).bound) return std::nullopt;
      changed[symbol] = size;
    }
    if (trialsLeft_ <= 0 || changed == sizes_) return std::nullopt;
    SymbolSizes all = changed;
    // Most changes fail at the last step, so that comes as early as it can.
    const auto passAll = [&](bool deriving) {
      return std::ranges::all_of(std::span(steps_).first(last), [&](const Step& step) {
        const bool isEarly = step.derives && steps_[last].readsDerived;
        return step.hopeless || isEarly != deriving || passes(step, all);
      });
    };
    if (!passAll(true) || !passes(steps_[last], all) || !passAll(false)) return std::nullopt;
    sizes_ = std::move(changed);
    return all;
  }

  /// The least size of the symbols at which `extent`, if it grows with them, reaches `target`.
  int64_t sizeReaching(const Dim& extent, const Strings& symbols, int64_t target,
                       SymbolSizes sizes) const {
    int64_t low = 1;
    for (int64_t high = kLargestSize; low < high;) {
      const int64_t middle = (low + high) / 2;
      for (const std::string& symbol : symbols) sizes[symbol] = middle;
      if (NominalSizes(graph_, sizes).of(extent) >= static_cast<double>(target) ||
          std::ranges::any_of(symbols, [&](const auto& s) { return middle > free_.at(s).bound; })) {
        high = middle;
      } else {
        low = middle + 1;
      }
    }
    return low;
  }

  /// Changes that give one value of the node the static extents of another: on all axes at once,
  /// or on one.
  std::vector<SymbolSizes> matchingChanges(const Step& step, const SymbolSizes& sizes) const {
    constexpr size_t kMaxOperands = 8;
    std::vector<Dims> shapes;
    for (ValueId value : step.node->operands) {
      if (value != ValueId::None && shapes.size() < kMaxOperands)
        shapes.push_back(graph_[value].type.shape);
    }
    shapes.push_back(graph_[step.node->results[0]].type.shape);
    std::vector<SymbolSizes> changes;
    const auto match = [&](const Dim& extent, const Dim& wanted, SymbolSizes& change) {
      Strings symbols;
      extent.forEachSymbol([&](const std::string& symbol) {
        if (free_.contains(symbol)) symbols.push_back(symbol);
      });
      if (symbols.empty() || !wanted.isStatic() || wanted.value() < 2) return;
      const int64_t size = sizeReaching(extent, symbols, wanted.value(), sizes);
      for (const std::string& symbol : symbols) change[symbol] = size;
    };
    std::vector<SymbolSizes> single;
    for (const Dims& from : shapes) {
      for (const Dims& to : shapes) {
        if (&from == &to || allStatic(from)) continue;
        SymbolSizes& whole = changes.emplace_back();
        for (size_t back = 1; back <= std::min(from.size(), to.size()); ++back)
          match(from[from.size() - back], to[to.size() - back], whole);
        for (const Dim& extent : from) {
          for (const Dim& wanted : to) match(extent, wanted, single.emplace_back());
        }
      }
    }
    changes.insert(changes.end(), single.begin(), single.end());
    return changes;
  }

  std::optional<SymbolSizes> mend(size_t failing, const SymbolSizes& all) {
    const Step& step = steps_[failing];
    if (step.sources.empty() || trialsLeft_ <= 0) return std::nullopt;
    // Symbols that move together, with the batch last, since it is seldom at fault.
    Strings sides;
    std::vector<Strings> groups;
    for (const std::string& symbol : step.sources) {
      if (!free_.at(symbol).isBatch) sides.push_back(symbol);
    }
    for (const std::string& symbol : sides) groups.push_back({symbol});
    if (sides.size() > 1) groups.push_back(sides);
    for (const std::string& symbol : step.sources) {
      if (free_.at(symbol).isBatch) groups.push_back({symbol});
    }

    std::vector<SymbolSizes> changes = matchingChanges(step, all);
    // Keeping the batch is worth trying first.
    for (size_t i = 0, count = changes.size(); i < count; ++i) {
      changes.push_back(changes[i]);
      std::erase_if(changes[i], [&](const auto& entry) { return free_.at(entry.first).isBatch; });
    }
    for (int64_t size : sizesToTry()) {
      for (const Strings& group : groups) {
        SymbolSizes& change = changes.emplace_back();
        for (const std::string& symbol : group) change[symbol] = size;
      }
    }
    constexpr int64_t kLongestPairedSide = 48;
    for (int64_t first = 1; sides.size() > 1 && first <= kLongestPairedSide; ++first) {
      for (int64_t second = 1; second <= kLongestPairedSide; ++second)
        changes.push_back({{sides[0], first}, {sides[1], second}});
    }
    for (const SymbolSizes& change : changes) {
      if (std::optional<SymbolSizes> mended = attempt(change, failing)) return mended;
    }
    return std::nullopt;
  }

  const Graph& graph_;
  /// Of the inputs' symbols.
  SymbolSizes sizes_;
  std::map<std::string, FreeSymbol> free_;
  /// For a symbol that a node defines, the free ones on which it depends.
  std::map<std::string, std::set<std::string>> derived_;
  std::vector<Step> steps_;
  int64_t trialsLeft_ = 100'000;
};

}  // namespace

SymbolSizes findValidSizes(const Graph& graph, const SymbolSizes& fixed,
                           const SymbolSizes& preferred) {
  return SizeSearch(graph, fixed, preferred).run();
}

SymbolSizes sizesUpTo(const Graph& graph, int64_t most) {
  SymbolSizes sizes;
  const NominalSizes nominal(graph, {});
  for (ValueId input : graph.body().arguments) {
    for (const Dim& extent : graph[input].type.shape) {
      if (const std::string* symbol = extent.symbolName())
        sizes[*symbol] = std::min(most, static_cast<int64_t>(nominal.of(extent)));
    }
  }
  return sizes;
}

bool fixForcedExtents(Graph& graph) {
  const SymbolSizes valid = findValidSizes(graph, {});
  std::set<std::string> ofInputs;
  for (ValueId input : graph.body().arguments) {
    for (const Dim& extent : graph[input].type.shape) {
      if (const std::string* symbol = extent.symbolName()) ofInputs.insert(*symbol);
    }
  }
  std::unordered_map<std::string, Dim> forced;
  // A node in a region may never run, so it forces nothing.
  for (NodeId id : graph.body().nodes) {
    for (const std::string& symbol : symbolsReadBy(graph, graph[id])) {
      if (!ofInputs.contains(symbol)) continue;
      const auto allows = [&](const Dim& sizes) {
        const auto lookup = [&](const std::string& name) {
          return name == symbol ? std::optional(sizes) : std::nullopt;
        };
        return inferredWith(graph, graph[id], lookup).has_value();
      };
      // Checks fail only for what they can prove, so each of these stands for a whole range.
      const int64_t size = valid.at(symbol);
      if (!allows(Dim::symbol(symbol) + size + 1) && !allows(Dim::symbol(symbol, size - 1)) &&
          allows(size))
        forced.emplace(symbol, size);
    }
  }
  if (forced.empty()) return false;
  Graph settled = graph;
  try {
    inferAllTypes(settled, forced);
  } catch (const Error&) {
    // A branch that is not taken at these sizes need not suit them.
    return false;
  }
  graph = std::move(settled);
  return true;
}

}  // namespace reaxis
