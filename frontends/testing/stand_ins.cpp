#include "frontends/testing/stand_ins.h"

#include <algorithm>
#include <cmath>
#include <deque>
#include <numeric>
#include <string>

#include "core/ir/hash.h"
#include "core/ir/op_hooks.h"
#include "core/support/check.h"
#include "core/tensor/noise.h"
#include "core/tensor/strided.h"

namespace reaxis {
namespace {

using Numbers = std::vector<double>;

/// For an extent that only the op itself could tell.
constexpr int64_t kMadeUpExtent = 3;

size_t hashOfText(const std::string& text) { return std::hash<std::string>()(text); }

Numbers weightsFor(int64_t count, size_t seed) {
  return noise(DType::F64, {count}, seed, {-1, 1}).values<double>();
}

/// One NaN or infinity would hide every other element of a sum.
Numbers finiteValues(const Tensor& data) {
  Numbers values = data.values<double>();
  for (double& x : values) x = std::isnan(x) ? 5 : std::clamp(x, -1e3, 1e3);
  return values;
}

Ints madeUpShape(const Dims& shape) {
  Ints extents;
  for (const Dim& extent : shape) {
    extents.push_back(extent.isStatic()
                          ? extent.value()
                          : std::min(kMadeUpExtent, extent.upperBound().value_or(kMadeUpExtent)));
  }
  return extents;
}

/// Floats stay smooth in the operands, so that rounding before the op is still only rounding.
Tensor tensorFrom(DType dtype, const Ints& shape, Numbers values) {
  if (!isFloat(dtype)) {
    const double count = usualNoiseRange(dtype).high;
    for (double& x : values) x = std::fmod(std::floor(std::abs(x) * 16), count);
  }
  return Tensor::of(dtype, shape, values);
}

/// Each element is a sum of all operand elements, with weights of its own.
Tensor mixed(const std::vector<Tensor>& operands, DType dtype, const Ints& shape, size_t seed) {
  const int64_t count = product(toDims(shape)).value();
  Numbers result = weightsFor(count, seed);
  for (const Tensor& operand : operands) {
    seed = mixHash(seed, hashOfText(toString(operand.type())));
    const Numbers values = finiteValues(operand);
    // Element i takes the weights from i on.
    const Numbers weights = weightsFor(operand.size() + count, seed);
    for (int64_t i = 0; i < count; ++i)
      result[i] += std::inner_product(values.begin(), values.end(), weights.begin() + i, 0.0);
  }
  return tensorFrom(dtype, shape, result);
}

std::string shapeAttribute(size_t result) { return fmt::format("shape{}", result); }

/// The node's attributes become the shapes of its results, in which the evaluator binds symbols.
OpDef opaqueStandIn(const Graph& graph, Node& node) {
  size_t seed = hashOfText(node.origin.domain + ' ' + node.origin.kind + ' ' + node.origin.extra);
  seed = mixHash(seed, hashOf(node.attributes));
  OpDef def = *node.def;
  def.regions = static_cast<int>(node.regions.size());
  node.attributes = {};
  std::vector<Type> types;
  for (ValueId result : node.results) {
    const Type& type = graph[result].type;
    def.attributes.push_back({shapeAttribute(types.size()), AttributeKind::Dims});
    node.attributes.set(shapeAttribute(types.size()), type.shape);
    types.push_back(type);
  }
  def.infer = [types](const Op& op) {
    std::vector<Type> results;
    for (const Type& type : types) {
      // A result without a rank is shaped like the first operand, as that of most ops is.
      const Dims shape =
          type.ranked || !op.has(0) ? op.dims(shapeAttribute(results.size())) : op.shape(0);
      results.push_back(
          {type.dtype == DType::Unknown ? DType::F32 : type.dtype, toDims(madeUpShape(shape))});
    }
    return results;
  };
  def.evaluate = [seed](const Op& op) {
    std::vector<Tensor> operands;
    for (int i = 0; i < op.operandCount(); ++i)
      operands.push_back(op.has(i) ? op.data(i) : Tensor::list({}));
    for (const RegionSignature& region : op.regions) {
      std::vector<Tensor> arguments;
      for (const Type& type : region.arguments)
        arguments.push_back(mixed({}, type.dtype, madeUpShape(type.shape), arguments.size()));
      for (const Tensor& result : region.run(arguments)) operands.push_back(result);
    }
    std::vector<Tensor> results;
    for (const Type& type : op.results)
      results.push_back(
          mixed(operands, type.dtype, toInts(type.shape), mixHash(seed, results.size())));
    return results;
  };
  return def;
}

/// What an axis rule lets an op know of the elements of one operand or result.
class RuledPort {
 public:
  RuledPort(const AxisRule& rule, const PortAxes& port, const Ints& shape) {
    Ints index(shape.size());
    for (int64_t left = product(toDims(shape)).value(); left > 0; --left, nextIndex(index, shape)) {
      Element& element = elements_.emplace_back(Element{Ints(rule.labels.size(), kAny)});
      for (size_t axis = 0; axis < shape.size(); ++axis) {
        if (shape[axis] == 1) continue;
        const int label = port.labels ? port.labels->at(axis) : -1;
        const Role role = label < 0 ? Role::Touched : rule.labels[label].role;
        if (role == Role::Carried) element.carried[label] = index[axis];
        // Axes that may change places have to count alike.
        if (role != Role::Carried && role != Role::Reduced)
          element.place +=
              hashOfText(fmt::format("{} {} {}", port.labels ? 0 : axis, shape[axis], index[axis]));
      }
    }
  }

  /// The weight of element `from` of this operand in element `to` of `result`.
  double weight(size_t from, const RuledPort& result, size_t to, size_t seed) const {
    const auto meet = [](int64_t a, int64_t b) { return a == b || a == kAny || b == kAny; };
    if (!std::ranges::equal(elements_[from].carried, result.elements_[to].carried, meet)) return 0;
    return weightsFor(1,
                      mixHash(mixHash(seed, elements_[from].place), result.elements_[to].place))[0];
  }

 private:
  static constexpr int64_t kAny = -1;

  struct Element {
    /// For each carried label, the index along it.
    Ints carried;
    /// Stands for its position along the axes on which the position matters.
    size_t place = 0;
  };
  std::vector<Element> elements_;
};

/// Elements mix only where they agree on the carried axes.
std::vector<Tensor> evaluateByRule(const Op& op) {
  const AxisRule rule = axisRuleOf(op).value();
  size_t seed = hashOfText(op.text("op") + ' ' + op.text("attributes"));
  std::vector<Tensor> results;
  for (const Type& type : op.results) {
    const Ints shape = madeUpShape(type.shape);
    const RuledPort result(rule, rule.results[results.size()], shape);
    Numbers sums(product(toDims(shape)).value());
    for (int i = 0; i < op.operandCount(); ++i) {
      const RuledPort operand(rule, rule.operands[i], op.data(i).shape());
      const Numbers values = finiteValues(op.data(i));
      seed = mixHash(seed, i);
      for (size_t to = 0; to < sums.size(); ++to) {
        for (size_t from = 0; from < values.size(); ++from)
          sums[to] += values[from] * operand.weight(from, result, to, seed);
      }
    }
    results.push_back(tensorFrom(type.dtype, shape, sums));
  }
  return results;
}

}  // namespace

std::vector<Tensor> evaluateWithStandIns(Graph graph, const NamedTensors& inputs) {
  std::deque<OpDef> standIns;
  graph.forEachNode([&](NodeId id) {
    Node& node = graph[id];
    if (isOpaque(*node.def)) node.def = &standIns.emplace_back(opaqueStandIn(graph, node));
    if (node.is("custom")) {
      standIns.emplace_back(*node.def).evaluate = evaluateByRule;
      node.def = &standIns.back();
    }
  });
  return evaluate(graph, inputs);
}

}  // namespace reaxis
