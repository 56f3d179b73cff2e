#include "reaxis/equivalence.h"

#include <random>

#include "core/ir/op_hooks.h"
#include "core/ops/indexing.h"
#include "core/ops/support.h"
#include "core/rewrite/walk.h"
#include "core/rules/arrangement.h"
#include "core/tensor/compare.h"

namespace reaxis {
namespace {

constexpr int kLastExhaustiveRank = 4;
constexpr int kSampledOrders = 24;
constexpr int kSampledSplitOrders = 2;

/// The standard shuffle differs between libraries; the generator does not.
Ints shuffled(int64_t count, std::mt19937& random) {
  Ints order = countUp(0, count);
  for (int64_t i = count; i > 1; --i) std::swap(order[i - 1], order[random() % i]);
  return order;
}

std::vector<Ints> ordersOf(int rank, std::mt19937& random) {
  std::vector<Ints> orders = {countUp(0, rank)};
  if (rank > kLastExhaustiveRank) {
    for (int i = 0; i < kSampledOrders; ++i) orders.push_back(shuffled(rank, random));
  } else {
    for (Ints order = orders[0]; std::next_permutation(order.begin(), order.end());)
      orders.push_back(order);
  }
  return orders;
}

Ints properDivisors(int64_t extent) {
  Ints divisors = countUp(2, extent / 2 + 1);
  std::erase_if(divisors, [&](int64_t divisor) { return extent % divisor != 0; });
  return divisors;
}

/// Orders of the axes, and the same with one axis split, its inner part in every place.
std::vector<Layout> layoutsOf(const Dims& shape, std::mt19937& random) {
  const int rank = static_cast<int>(shape.size());
  std::vector<Layout> layouts;
  for (const Ints& order : ordersOf(rank, random))
    layouts.push_back(Layout::transposed(shape, order));
  for (int axis = 0; axis < rank; ++axis) {
    for (int64_t inner : properDivisors(shape[axis].value())) {
      Dims split = shape;
      split[axis] = floorDiv(shape[axis], inner);
      split.insert(split.begin() + axis + 1, inner);
      for (int place = 0; place <= rank; ++place) {
        Ints order = countUp(0, rank + 1);
        order.erase(order.begin() + axis + 1);
        order.insert(order.begin() + place, axis + 1);
        layouts.push_back(Layout::transposed(split, order));
      }
      for (int i = 0; i < kSampledSplitOrders; ++i)
        layouts.push_back(Layout::transposed(split, shuffled(rank + 1, random)));
    }
  }
  return layouts;
}

/// Orders of the letters, and blocks of the leading axes that divide them.
std::vector<NamedLayout> namedLayoutsOf(const Op& op, const AttributeDef& attribute,
                                        std::mt19937& random) {
  const NamedLayout current = layoutOf(op, attribute);
  const std::string letters =
      NamedLayout::channelsFirst(attribute.leadingAxes, current.spatialRank()).name();
  std::vector<NamedLayout> layouts;
  for (const Ints& order : ordersOf(static_cast<int>(letters.size()), random)) {
    std::string name;
    for (int64_t axis : order) name += letters[axis];
    layouts.emplace_back(name, attribute.leadingAxes);
  }
  const Dims shape = current.undo(op.shape(attribute.operands.at(0)));
  for (int axis : {0, 1}) {
    for (int64_t block : properDivisors(shape[axis].value()))
      layouts.emplace_back(fmt::format("{}{}{}", letters, block, letters[axis]),
                           attribute.leadingAxes);
  }
  return layouts;
}

std::string describePorts(const Arrangement& arrangement) {
  std::vector<std::string> ports;
  for (int port = 0; port < std::ssize(arrangement.layouts); ++port) {
    ports.push_back(
        fmt::format("{} in {}", arrangement.type(port), toString(arrangement.layouts[port])));
  }
  return fmt::format("{}", fmt::join(ports, ", "));
}

class EquivalenceChecker {
 public:
  /// `operands` has the data of each operand that is present. `op` need not know it, which is how
  /// a run-time list is tested.
  EquivalenceChecker(Op op, const Tensors& operands) : op_(std::move(op)) {
    auto next = operands.begin();
    Op withData = op_;
    for (int i = 0; i < op_.operandCount(); ++i) {
      if (!op_.has(i)) continue;
      withData.operands[i] = operandOf(*next++);
      if (!op_.type(i).isStatic()) op_.operands[i].type = withData.type(i);
    }
    operands_ = withData.operands;
    expected_ = evaluateOp(withData);
    canonicalize(op_);
    op_.results.clear();
    for (const Tensor& result : expected_) op_.results.push_back(result.type());
  }

  int run() {
    const std::optional<AxisRule> rule = axisRuleOf(op_);
    if (isSpatial(*op_.def)) {
      tryNamedLayouts();
    } else if (rule) {
      tryPorts(*rule);
    }
    return count_;
  }

 private:
  void tryNamedLayouts() {
    for (const AttributeDef& attribute : op_.def->attributes) {
      if (attribute.kind != AttributeKind::Layout) continue;
      for (const NamedLayout& layout : namedLayoutsOf(op_, attribute, random_)) {
        if (const auto arranged = arrangeSpatial(op_, {{attribute.name, layout}}))
          tryOnce(*arranged);
      }
    }
  }

  void tryPorts(const AxisRule& rule) {
    std::vector<std::pair<std::vector<int>, Dims>> tried;
    for (int port = 0; port < op_.operandCount() + std::ssize(op_.results); ++port) {
      const int result = port - op_.operandCount();
      const auto& labels = (result < 0 ? rule.operands[port] : rule.results[result]).labels;
      const Dims& shape = Arrangement::portType(op_, port).shape;
      // A port with the labels and extents of another leads to the same forms.
      if (!labels || !hasLayouts(shape) || contains(tried, std::pair(*labels, shape))) continue;
      tried.emplace_back(*labels, shape);
      for (const Layout& layout : layoutsOf(shape, random_)) tryLayout(rule, {port, layout});
    }
  }

  /// A tight limit on the rank makes axes merge, and a preferred shape moves unit axes.
  void tryLayout(const AxisRule& rule, ArrangementRequest request) {
    const int rank = Arrangement::portType(op_, request.port).rank();
    for (const Arrangement& roomy : arrange(op_, rule, request)) {
      tryOnce(roomy);
      Dims shape = roomy.type(request.port).shape;
      if (contains(shape, 1)) {
        std::ranges::reverse(shape);
        request.preferredShape = shape;
      }
      if (roomy.type(request.port).rank() > rank) request.maxRank = rank;
    }
    if (request.maxRank != rank && !request.preferredShape) return;
    for (const Arrangement& tight : arrange(op_, rule, request)) tryOnce(tight);
  }

  void tryOnce(const Arrangement& arrangement) {
    const std::string ports = describePorts(arrangement);
    std::vector<Attributes>& seen = seen_[ports];
    if (contains(seen, arrangement.op.attributes)) return;
    seen.push_back(arrangement.op.attributes);
    ++count_;
    withContext([&] { return fmt::format("with ports {}", ports); }, [&] { compare(arrangement); });
  }

  Tensor arrangedOperand(const Arrangement& arrangement, int i) const {
    if (arrangement.op.operands[i].data) return arrangement.op.data(i);
    Tensor data = reordered(*operands_[i].data, arrangement.layouts[i], arrangement.type(i).shape);
    if (arrangement.listOrders[i].empty()) return data;
    const PortAxes port = axisRuleOf(op_).value().operands[i];
    return takeAlong(data, port.listAxis.value(), arrangement.listOrders[i]);
  }

  void compare(const Arrangement& arrangement) const {
    Op op = arrangement.op;
    for (int i = 0; i < op.operandCount(); ++i) {
      if (op.has(i)) op.operands[i] = operandOf(arrangedOperand(arrangement, i));
    }
    const Tensors found = evaluateOp(op);
    for (int i = 0; i < std::ssize(expected_); ++i) {
      const int port = op.operandCount() + i;
      const Tensor expected =
          reordered(expected_[i], arrangement.layouts[port], arrangement.type(port).shape);
      const std::string mismatch = compareTensors(expected, found.at(i)).mismatch;
      check(mismatch.empty(), "result {}: {}", i, mismatch);
    }
  }

  Op op_;
  std::vector<Operand> operands_;
  Tensors expected_;
  std::mt19937 random_;  // NOLINT(cert-msc32-c,cert-msc51-cpp): the same orders in every run.
  std::map<std::string, std::vector<Attributes>> seen_;
  int count_ = 0;
};

/// The sizes that `inputs` give to the symbols of the graph's inputs.
std::unordered_map<std::string, Dim> sizesOfSymbols(const Graph& graph,
                                                    const NamedTensors& inputs) {
  std::unordered_map<std::string, Dim> sizes;
  for (size_t i = 0; i < graph.inputs.size(); ++i) {
    const auto input = inputs.find(graph.inputs[i].name);
    const Type& type = graph[graph.body().arguments[i]].type;
    if (input == inputs.end() || input->second.rank() != type.rank()) continue;
    for (int axis = 0; axis < type.rank(); ++axis) {
      if (const std::string* symbol = type.shape[axis].symbolName())
        sizes.emplace(*symbol, input->second.shape()[axis]);
    }
  }
  return sizes;
}

}  // namespace

std::map<std::string, int> checkLayoutEquivalence(const Graph& graph, const NamedTensors& inputs) {
  verify(graph);
  Graph fixed = graph;
  inferAllTypes(fixed, sizesOfSymbols(graph, inputs));
  std::map<ValueId, Tensor> values;
  evaluate(fixed, inputs, [&](ValueId id, const Tensor& value) { values.emplace(id, value); });

  std::map<std::string, int> forms;
  fixed.forEachNode([&](NodeId id) {
    const Node& node = fixed[id];
    const bool hasRun = !node.results.empty() && values.contains(node.results[0]);
    if (!hasRun || !node.regions.empty()) return;
    Tensors operands;
    for (ValueId operand : node.operands) {
      if (operand != ValueId::None) operands.push_back(values.at(operand));
    }
    forms[node.def->name] +=
        withContext([&] { return describe(fixed, node); },
                    [&] { return EquivalenceChecker(fixed.op(node), operands).run(); });
  });
  return forms;
}

}  // namespace reaxis
