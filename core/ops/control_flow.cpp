// Ops with regions.
#include "core/ir/op_hooks.h"
#include "core/ops/support.h"

namespace reaxis {
namespace {

/// A loop's operands and its body's arguments begin with these two; its body's results with one.
enum LoopOperands : uint8_t { kTripCount, kCondition, kFirstCarried };

/// What holds of a value that has either type. Symbols that both share were defined outside.
Type either(const Type& a, const Type& b) {
  const DType dtype = a.dtype == DType::Unknown ? b.dtype : a.dtype;
  check(b.dtype == dtype || b.dtype == DType::Unknown, "expected elements of type {}, found {}",
        dtype, b);
  if (!a.ranked || !b.ranked || a.rank() != b.rank()) return Type::unranked(dtype);
  Type result{dtype, a.shape};
  for (int axis = 0; axis < a.rank(); ++axis) {
    if (a.shape[axis] != b.shape[axis]) result.shape[axis] = Dim::unknown();
  }
  return result;
}

/// An extent that changes between iterations must be a symbol of the argument's own.
Type carriedType(const Type& initial, const Type& argument, const Type& yielded) {
  Type result = either(initial, yielded);
  either(result, argument);  // Checks the type of element.
  bool holds = !argument.ranked || (result.ranked && result.rank() == argument.rank());
  for (int axis = 0; holds && axis < argument.rank(); ++axis) {
    const Dim& extent = argument.shape[axis];
    holds = extent == result.shape[axis] ||
            (extent.symbolName() != nullptr && extent != initial.shape[axis]);
  }
  check(holds, "a carried value of type {} starts as {} and continues as {}", argument, initial,
        yielded);
  return result;
}

Type stackedType(Type type, const Dim& count) {
  if (!type.ranked) return type;
  // A symbol here may be one that the body defines.
  for (Dim& extent : type.shape) extent = extent.isStatic() ? extent : Dim::unknown();
  type.shape.insert(type.shape.begin(), count);
  return type;
}

Tensor stack(const Tensors& slices, const Type& type) {
  if (slices.empty()) {
    Ints shape;
    for (const Dim& extent : type.shape) shape.push_back(extent.isStatic() ? extent.value() : 0);
    return Tensor::zeros(type.dtype, type.ranked ? shape : Ints{0});
  }
  Op concat{&opNamed("concat"), {{"axis", 0}}};
  for (const Tensor& slice : slices) {
    Ints shape = slice.shape();
    shape.insert(shape.begin(), 1);
    concat.operands.push_back(operandOf(slice.reshaped(shape)));
  }
  return evaluateOp(std::move(concat)).at(0);
}

Tensor sliceAt(const Tensor& stacked, int64_t index) {
  const Ints shape(stacked.shape().begin() + 1, stacked.shape().end());
  return copyStrided(stacked, {shape, rowMajorStrides(shape), index * elementCount(shape)});
}

int64_t scalarOf(const Tensor& tensor) {
  if (tensor.size() != 1) fail("expected a single value, found {}", tensor.type());
  return tensor.values<int64_t>()[0];
}

Tensors operandData(const Op& op, int first, int end) {
  Tensors data;
  for (int i = first; i < end; ++i) data.push_back(op.data(i));
  return data;
}

Types inferIf(const Op& op) {
  checkDType(op, 0, DType::Bool);
  check(op.regions[0].arguments.empty() && op.regions[1].arguments.empty(),
        "expected branches without arguments");
  Types results = op.regions[0].results;
  const Types& others = op.regions[1].results;
  check(results.size() == others.size(), "expected {} results from the second branch, found {}",
        results.size(), others.size());
  std::ranges::transform(results, others, results.begin(), either);
  return results;
}

Types inferLoop(const Op& op) {
  const RegionSignature& body = op.regions[0];
  const int carried = std::max(op.operandCount() - kFirstCarried, 0);
  check(std::ssize(body.arguments) == carried + 2 && std::ssize(body.results) > carried,
        "expected a body with {} arguments and at least {} results, found {} and {}", carried + 2,
        carried + 1, body.arguments.size(), body.results.size());
  Types results;
  for (int i = 0; i + 1 < std::ssize(body.results); ++i) {
    const Type& yielded = body.results[i + 1];
    results.push_back(i < carried ? carriedType(op.type(kFirstCarried + i),
                                                body.arguments[kFirstCarried + i], yielded)
                                  : stackedType(yielded, Dim::unknown()));
  }
  return results;
}

/// The state of a loop or scan: carried values, then one stack of slices for each further result.
struct Iteration {
  Tensors carried;
  std::vector<Tensors> slices;

  void take(const Tensors& yields, size_t first) {
    std::copy_n(yields.begin() + static_cast<int64_t>(first), carried.size(), carried.begin());
    for (size_t i = 0; i < slices.size(); ++i)
      slices[i].push_back(yields[first + carried.size() + i]);
  }

  Tensors results(const Op& op) const {
    Tensors all = carried;
    for (const Tensors& stacked : slices) all.push_back(stack(stacked, op.results[all.size()]));
    return all;
  }
};

Tensors evaluateLoop(const Op& op) {
  Iteration state{operandData(op, kFirstCarried, op.operandCount())};
  state.slices.resize(op.results.size() - state.carried.size());
  const int64_t trips = op.has(kTripCount) ? scalarOf(op.data(kTripCount)) : INT64_MAX;
  const auto controlArgument = [&](int i, DType dtype, int64_t value) {
    return Tensor::of(dtype, Ints(op.regions[0].arguments[i].rank(), 1), Ints{value});
  };
  int64_t goOn = op.has(kCondition) ? scalarOf(op.data(kCondition)) : 1;
  for (int64_t trip = 0; trip < trips && goOn != 0; ++trip) {
    Tensors arguments = {controlArgument(kTripCount, DType::I64, trip),
                         controlArgument(kCondition, DType::Bool, 1)};
    arguments.insert(arguments.end(), state.carried.begin(), state.carried.end());
    const Tensors yields = op.regions[0].run(arguments);
    goOn = scalarOf(yields[0]);
    state.take(yields, 1);
  }
  return state.results(op);
}

int carriedByScan(const Op& op) {
  const int64_t scanned = op.integer("scanned");
  check(scanned >= 1 && scanned <= op.operandCount(), "expected 1 to {} scanned operands, found {}",
        op.operandCount(), scanned);
  return op.operandCount() - static_cast<int>(scanned);
}

Types inferScan(const Op& op) {
  const RegionSignature& body = op.regions[0];
  const int carried = carriedByScan(op);
  check(body.arguments.size() == op.operands.size() && std::ssize(body.results) >= carried,
        "expected a body with {} arguments and at least {} results, found {} and {}",
        op.operands.size(), carried, body.arguments.size(), body.results.size());
  for (int i = carried; i < op.operandCount(); ++i) {
    const Type& slice = body.arguments[i];
    checkDType(op, i, slice.dtype);
    checkRank(op, i, slice.rank() + 1);
    for (int axis = 0; axis < slice.rank(); ++axis)
      sameExtent(op.shape(i)[axis + 1], slice.shape[axis], "each extent of a slice");
    sameExtent(op.shape(carried)[0], op.shape(i)[0], "the number of iterations");
  }
  Types results;
  for (int i = 0; i < std::ssize(body.results); ++i) {
    results.push_back(i < carried ? carriedType(op.type(i), body.arguments[i], body.results[i])
                                  : stackedType(body.results[i], op.shape(carried)[0]));
  }
  return results;
}

Tensors evaluateScan(const Op& op) {
  const int carried = carriedByScan(op);
  Iteration state{operandData(op, 0, carried)};
  state.slices.resize(op.results.size() - carried);
  const int64_t trips = op.data(carried).shape()[0];
  for (int64_t trip = 0; trip < trips; ++trip) {
    Tensors arguments = state.carried;
    for (int i = carried; i < op.operandCount(); ++i) {
      const bool reversed = contains(op.ints("reversed_inputs"), i - carried);
      arguments.push_back(sliceAt(op.data(i), reversed ? trips - 1 - trip : trip));
    }
    state.take(op.regions[0].run(arguments), 0);
  }
  for (int64_t i = 0; i < std::ssize(state.slices); ++i) {
    if (contains(op.ints("reversed_outputs"), i)) std::ranges::reverse(state.slices[i]);
  }
  return state.results(op);
}

Types inferCall(const Op& op) {
  const RegionSignature& body = op.regions[0];
  check(body.arguments.size() == op.operands.size(), "expected {} operands, found {}",
        body.arguments.size(), op.operands.size());
  Strings outerSymbols;
  for (int i = 0; i < op.operandCount(); ++i) {
    check(op.type(i) == body.arguments[i], "expected an operand of type {}, found {}",
          body.arguments[i], op.type(i));
    for (const Dim& extent : op.shape(i))
      extent.forEachSymbol([&](const std::string& symbol) { outerSymbols.push_back(symbol); });
  }
  Types results = body.results;
  for (Type& result : results) {
    for (Dim& extent : result.shape) {
      extent = extent.substitute([&](const std::string& symbol) {
        return contains(outerSymbols, symbol) ? std::nullopt : std::optional(Dim::unknown());
      });
    }
  }
  return results;
}

Types inferFused(const Op& op) {
  check(op.regions[0].arguments.empty(), "expected a region without arguments");
  return op.regions[0].results;
}

OpDef withRegions(OpDef def) {
  def.folds = false;
  def.acceptsUnranked = true;
  return def;
}

std::vector<ValueChain> chainsOfIf(const Graph& /*graph*/, const Node& node) {
  std::vector<ValueChain> chains;
  for (int i = 0; i < std::ssize(node.results); ++i)
    chains.push_back({{}, {{0, i}, {1, i}}, {node.results[i]}});
  return chains;
}

/// Where a repeated body's carried values start, and how many there are. Stacked ones follow them.
struct CarriedPorts {
  int firstOperand, firstYield, count;
};

std::vector<ValueChain> chainsOfBody(const Graph& graph, const Node& node,
                                     const CarriedPorts& carried) {
  const ValueIds& arguments = graph[node.regions[0]].arguments;
  std::vector<ValueChain> chains;
  for (int i = 0; i < std::ssize(node.results); ++i) {
    ValueChain& chain = chains.emplace_back(
        ValueChain{{}, {{0, carried.firstYield + i}}, {node.results[i]}, i >= carried.count});
    if (chain.stacked) continue;
    chain.operands.push_back(carried.firstOperand + i);
    chain.defined.push_back(arguments[carried.firstOperand + i]);
  }
  for (int i = carried.firstOperand + carried.count; i < std::ssize(arguments); ++i)
    chains.push_back({{i}, {}, {arguments[i]}, true});
  return chains;
}

std::vector<ValueChain> chainsOfLoop(const Graph& graph, const Node& node) {
  const int arguments = static_cast<int>(graph[node.regions[0]].arguments.size());
  return chainsOfBody(graph, node, {kFirstCarried, 1, arguments - kFirstCarried});
}

std::vector<ValueChain> chainsOfScan(const Graph& graph, const Node& node) {
  return chainsOfBody(graph, node, {0, 0, carriedByScan(graph.op(node))});
}

Dim tripsOfLoop(const Op& op) {
  const std::optional<Dims> limit = op.known(0);
  return limit && limit->size() == 1 ? limit->front() : Dim::unknown();
}

Dim tripsOfScan(const Op& op) { return op.operands.back().type.shape[0]; }

}  // namespace

void addControlFlowOps(OpDefs& ops) {
  ops.push_back(withRegions({
      .name = "if",
      .summary = "Runs its first region if the condition holds, or else its second.",
      .operands = {{"condition"}},
      .regions = 2,
      .infer = inferIf,
      .evaluate =
          [](const Op& op) { return op.regions[scalarOf(op.data(0)) != 0 ? 0 : 1].run({}); },
      .traits = withTraits({.isBranch = true, .valueChains = chainsOfIf}),
  }));
  ops.push_back(withRegions({
      .name = "loop",
      .summary = "Repeats a body from (trip, condition, carried...) to (condition, carried..., "
                 "stacked...).",
      .operands = {{"trip_count", Arity::Optional},
                   {"condition", Arity::Optional},
                   {"carried", Arity::Variadic}},
      .regions = 1,
      .infer = inferLoop,
      .evaluate = evaluateLoop,
      .traits = withTraits({.valueChains = chainsOfLoop, .tripCount = tripsOfLoop}),
  }));
  ops.push_back(withRegions({
      .name = "scan",
      .summary = "Runs a body from (carried..., slices...) to (carried..., stacked...) along axis "
                 "0 of the last `scanned` operands.",
      .operands = {{"operands", Arity::Variadic}},
      .attributes = {{"scanned", Kind::Int},
                     {"reversed_inputs", Kind::Ints, Dims{}},
                     {"reversed_outputs", Kind::Ints, Dims{}}},
      .regions = 1,
      .infer = inferScan,
      .evaluate = evaluateScan,
      .traits = withTraits({.valueChains = chainsOfScan, .tripCount = tripsOfScan}),
  }));
  ops.push_back(withRegions({
      .name = "call",
      .summary = "A call of a function in the source file, with the function's body as its region.",
      .operands = {{"operands", Arity::Variadic}},
      .regions = 1,
      .infer = inferCall,
      .evaluate =
          [](const Op& op) { return op.regions[0].run(operandData(op, 0, op.operandCount())); },
      .groupsNodes = true,
  }));
  ops.push_back(withRegions({
      .name = "fused",
      .summary = "The nodes of its region, which a target runs as one kernel.",
      .regions = 1,
      .infer = inferFused,
      .evaluate = [](const Op& op) { return op.regions[0].run({}); },
      .groupsNodes = true,
  }));
}

}  // namespace reaxis
