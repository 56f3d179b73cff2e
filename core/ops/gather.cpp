// Reading and writing at indices that are data. A negative index counts from the end.
#include "core/ops/indexing.h"
#include "core/ops/support.h"

namespace reaxis {
namespace {

enum IndexingOperands : uint8_t { kIndices = 1, kUpdates };

void checkIndices(const Op& op) {
  const DType dtype = op.type(kIndices).dtype;
  check(isInteger(dtype) || dtype == DType::Unknown, "expected integer indices, found {}",
        op.type(kIndices));
}

int64_t checkedIndex(int64_t index, int64_t extent) {
  check(index >= -extent && index < extent, "expected an index from {} to {}, found {}", -extent,
        extent - 1, index);
  return index < 0 ? index + extent : index;
}

Types inferGather(const Op& op) {
  checkIndices(op);
  Dims shape = op.shape(kData);
  const Dims& indices = op.shape(kIndices);
  shape.insert(shape.erase(shape.begin() + op.axis()), indices.begin(), indices.end());
  return {{op.type(kData).dtype, shape}};
}

// The axes of the indices take the place of the gathered axis, wherever that goes.
AxisRule gatherRule(const Op& op) {
  const int axis = op.axis();
  const int indexRank = op.rank(kIndices);
  AxisRule rule = AxisRule::carried(op.rank(kData) + indexRank);
  for (int label = axis; label <= axis + indexRank; ++label)
    rule.labels[label].place = Place::Together;
  rule.labels[axis].role = Role::Touched;
  std::erase_if(*rule.operands[kData].labels,
                [&](int label) { return label > axis && label <= axis + indexRank; });
  rule.operands.push_back(AxisRule::run(axis + 1, indexRank));
  std::erase(*rule.results[0].labels, axis);
  return rule;
}

Tensors evaluateGather(const Op& op) {
  Ints indices = op.data(kIndices).values<int64_t>();
  for (int64_t& index : indices) index = checkedIndex(index, op.data(kData).shape()[op.axis()]);
  return {takeAlong(op.data(kData), op.axis(), indices).reshaped(resultShape(op))};
}

Types inferGatherElements(const Op& op) {
  checkIndices(op);
  checkRank(op, kIndices, op.rank(kData));
  for (int axis = 0; axis < op.rank(kData); ++axis) {
    check(axis == op.axis() || !provedAtMost(op.shape(kData)[axis] + 1, op.shape(kIndices)[axis]),
          "expected indices no larger than {} off the axis, found {}", op.shape(kData),
          op.shape(kIndices));
  }
  return {{op.type(kData).dtype, op.shape(kIndices)}};
}

// Indices that are shorter than the data cover only its start, as a slice would.
AxisRule elementsRule(const Op& op) {
  AxisRule rule = AxisRule::carried(op.rank(kData), op.operandCount());
  for (int axis = 0; axis < op.rank(kData); ++axis) {
    if (axis == op.axis() || op.shape(kData)[axis] != op.shape(kIndices)[axis])
      rule.labels[axis].role = Role::Touched;
  }
  return rule;
}

/// For each index, the element of the data that it names.
Ints indexedElements(const Op& op) {
  const Ints& shape = op.data(kData).shape();
  const Ints strides = rowMajorStrides(shape);
  Ints positions = op.data(kIndices).values<int64_t>();
  Ints at(shape.size());
  for (int64_t& position : positions) {
    const int64_t shift = checkedIndex(position, shape[op.axis()]) - at[op.axis()];
    position =
        std::inner_product(at.begin(), at.end(), strides.begin(), shift * strides[op.axis()]);
    nextIndex(at, op.data(kIndices).shape());
  }
  return positions;
}

int batchAxesOf(const Op& op) {
  return op.is("gather_nd") ? static_cast<int>(op.integer("batch_axes")) : 0;
}

/// How many leading axes of the data one row of the indices selects from.
int selectedAxesOf(const Op& op) {
  return batchAxesOf(op) + static_cast<int>(op.shape(kIndices).back().value());
}

Types inferGatherNd(const Op& op) {
  checkIndices(op);
  const int64_t batch = op.is("gather_nd") ? op.integer("batch_axes") : 0;
  check(batch >= 0 && batch < op.rank(kIndices), "expected indices of a rank above {}, found {}",
        batch, op.type(kIndices));
  Dims shape = op.shape(kIndices);
  check(shape.back().value() <= op.rank(kData) - batch, "expected at most {} columns, found {}",
        op.rank(kData) - batch, shape.back());
  shape.pop_back();
  for (int axis = 0; axis < batch; ++axis)
    shape[axis] = sameExtent(shape[axis], op.shape(kData)[axis], "the batch extents");
  shape.insert(shape.end(), op.shape(kData).begin() + selectedAxesOf(op), op.shape(kData).end());
  return {{op.type(kData).dtype, shape}};
}

/// The ports are the data, the indices, and the rows that they select.
AxisRule rowsRule(const Op& op) {
  const int selected = selectedAxesOf(op);
  const int rows = op.rank(kIndices) - 1;
  const int rest = op.rank(kData) - selected;
  AxisRule rule = AxisRule::carried(selected + rows + rest);
  std::fill_n(rule.labels.begin(), selected + rows, Label{Role::Touched, 1, Place::First});
  std::erase_if(*rule.operands[kData].labels,
                [&](int label) { return label >= selected && label < selected + rows; });
  PortAxes indices = AxisRule::run(selected, rows);
  indices.labels->push_back(rule.addLabel({Role::Touched, 1, Place::Last}));
  indices.listAxis = rows;
  rule.operands.push_back(indices);
  rule.results = {AxisRule::run(selected, rows + rest)};
  return rule;
}

AxisRule scatterNdRule(const Op& op) {
  AxisRule rule = rowsRule(op);
  rule.operands.push_back(rule.results[0]);
  rule.results = {rule.operands[kData]};
  return rule;
}

/// For each row of the indices, the run of the data that it names.
Ints indexedRuns(const Op& op) {
  const Ints& shape = op.data(kData).shape();
  const Ints& indexShape = op.data(kIndices).shape();
  const int batch = batchAxesOf(op);
  const int64_t perBatch = elementCount({indexShape.begin() + batch, indexShape.end() - 1});
  const Ints indices = op.data(kIndices).values<int64_t>();
  auto next = indices.begin();
  Ints runs(elementCount({indexShape.begin(), indexShape.end() - 1}));
  for (int64_t row = 0; row < std::ssize(runs); ++row) {
    runs[row] = row / perBatch;
    for (int axis = batch; axis < batch + indexShape.back(); ++axis)
      runs[row] = runs[row] * shape[axis] + checkedIndex(*next++, shape[axis]);
  }
  return runs;
}

int64_t runLength(const Op& op) {
  const Ints& shape = op.data(kData).shape();
  return elementCount({shape.begin() + selectedAxesOf(op), shape.end()});
}

Types withCheckedUpdates(const Op& op, const Types& gathered) {
  checkDType(op, kUpdates, op.type(kData).dtype);
  checkRank(op, kUpdates, gathered[0].rank());
  for (int axis = 0; axis < op.rank(kUpdates); ++axis)
    sameExtent(gathered[0].shape[axis], op.shape(kUpdates)[axis], "each extent of the updates");
  return {op.type(kData)};
}

template <class T>
T updated(const std::string& reduction, T old, T update) {
  using Wrapping = std::conditional_t<std::is_integral_v<T>, uint64_t, T>;
  if (reduction == "add") return static_cast<T>(static_cast<Wrapping>(old) + update);
  if (reduction == "mul") return static_cast<T>(static_cast<Wrapping>(old) * update);
  return reduction == "min" ? std::min(old, update) : std::max(old, update);
}

Tensor scatterRuns(const Op& op, const Ints& runs, int64_t length) {
  const Tensor& data = op.data(kData);
  const std::string& reduction = op.text("reduction");
  if (reduction == "none") {
    return Tensor::build(data.dtype(), data.shape(), [&](std::span<std::byte> out) {
      std::ranges::copy(data.bytes(), out.begin());
      const int64_t bytes = length * byteWidth(data.dtype());
      const std::byte* updates = op.data(kUpdates).bytes().data();
      for (int64_t i = 0; i < std::ssize(runs); ++i)
        std::copy_n(updates + i * bytes, bytes, out.data() + runs[i] * bytes);
    });
  }
  return computeAs(data.dtype(), [&]<class T>(T) {
    std::vector<T> values = data.values<T>();
    const std::vector<T> updates = op.data(kUpdates).values<T>();
    for (int64_t i = 0; i < std::ssize(updates); ++i) {
      T& value = values[runs[i / length] * length + i % length];
      value = updated(reduction, value, updates[i]);
    }
    return Tensor::of(data.dtype(), data.shape(), values);
  });
}

}  // namespace

void addGatherOps(OpDefs& ops) {
  const AttributeDef axis = {"axis", Kind::Axis, 0};
  const auto reduction = AttributeDef::choice("reduction", {"none", "add", "mul", "min", "max"});
  ops.push_back({
      .name = "gather",
      .summary = "The entries of x at `indices` along an axis, which the indices' axes replace.",
      .operands = {{"x"}, {"indices"}},
      .attributes = {axis},
      .infer = inferGather,
      .axes = gatherRule,
      .evaluate = evaluateGather,
      .copiedOperands = 1,
      .traits = withTraits({.example = "(f32[2, 3, 4], i64[5]) {axis = 1}"}),
  });
  ops.push_back({
      .name = "gather_elements",
      .summary = "For each index, the element of x at its own position but for one axis.",
      .operands = {{"x"}, {"indices"}},
      .attributes = {axis},
      .infer = inferGatherElements,
      .axes = elementsRule,
      .evaluate =
          [](const Op& op) {
            return Tensors{takeRuns(op.data(kData), resultShape(op), indexedElements(op))};
          },
      .copiedOperands = 1,
      .traits = withTraits({.example = "(f32[2, 3, 4], i64[2, 5, 4]) {axis = 1}"}),
  });
  ops.push_back({
      .name = "scatter_elements",
      .summary = "x with `updates` written where gather_elements would read.",
      .operands = {{"x"}, {"indices"}, {"updates"}},
      .attributes = {axis, reduction},
      .infer = [](const Op& op) { return withCheckedUpdates(op, inferGatherElements(op)); },
      .axes = elementsRule,
      .evaluate = [](const Op& op) { return Tensors{scatterRuns(op, indexedElements(op), 1)}; },
      .traits = withTraits({.example = "(f32[2, 3, 4], i64[2, 1, 4], f32[2, 1, 4]) {axis = 1}"}),
  });
  ops.push_back({
      .name = "gather_nd",
      .summary = "Each row of `indices` selects from the axes of x that follow its batch axes.",
      .operands = {{"x"}, {"indices"}},
      .attributes = {{"batch_axes", Kind::Int, 0}},
      .infer = inferGatherNd,
      .axes = [](const Op& op) { return batchAxesOf(op) == 0 ? rowsRule(op) : AxisRule{}; },
      .evaluate =
          [](const Op& op) {
            return Tensors{
                takeRuns(op.data(kData), resultShape(op), indexedRuns(op), runLength(op))};
          },
      .copiedOperands = 1,
      .traits = withTraits({.example = "(f32[2, 3, 4], i64[5, 1])"}),
  });
  ops.push_back({
      .name = "scatter_nd",
      .summary = "x with `updates` written where gather_nd would read.",
      .operands = {{"x"}, {"indices"}, {"updates"}},
      .attributes = {reduction},
      .infer = [](const Op& op) { return withCheckedUpdates(op, inferGatherNd(op)); },
      .axes = scatterNdRule,
      .evaluate =
          [](const Op& op) { return Tensors{scatterRuns(op, indexedRuns(op), runLength(op))}; },
      .traits = withTraits({.example = "(f32[2, 3, 4], i64[1, 1], f32[1, 3, 4])"}),
  });
}

}  // namespace reaxis
