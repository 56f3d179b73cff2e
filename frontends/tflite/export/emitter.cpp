#include "frontends/tflite/export/emitter.h"

#include <fmt/ranges.h>

#include <cmath>

#include "core/ops/support.h"
#include "frontends/tflite/flatbuffer.h"
#include "frontends/tflite/operator_table.h"

namespace reaxis::tflite {
namespace {

/// The axis of `to` that holds the same elements as `axis` of `from`.
std::optional<int> axisAfterReshape(const Dims& from, int axis, const Dims& to) {
  for (int candidate = 0; candidate < std::ssize(to); ++candidate) {
    if (to[candidate] == from[axis] && extentOf(to, 0, candidate) == extentOf(from, 0, axis))
      return candidate;
  }
  return std::nullopt;
}

/// The axis of extent 1 that is all that `longer` has over `shorter`.
std::optional<int64_t> extraUnitAxis(Dims longer, const Dims& shorter) {
  const auto extra = std::ranges::mismatch(longer, shorter).in1;
  if (extra == longer.end() || *extra != 1) return std::nullopt;
  const int64_t axis = extra - longer.begin();
  longer.erase(extra);
  return longer == shorter ? std::optional(axis) : std::nullopt;
}

}  // namespace

void Emitter::setType(TensorId tensor, const Type& type) {
  types_[tensor] = type;
  TensorInfo& entry = info(tensor);
  entry.dtype = type.dtype;
  entry.shape.clear();
  entry.initialShape.clear();
  for (const Dim& extent : type.shape) {
    entry.shape.push_back(extent.isStatic() ? extent.value() : kDynamic);
    const double nominal = extent.isUnknown() ? 1 : sizes_.of(extent);
    entry.initialShape.push_back(extent.isStatic() ? extent.value()
                                                   : std::lround(std::clamp(nominal, 1.0, 1e9)));
  }
}

TensorId Emitter::declare(const Type& type) {
  const auto tensor = static_cast<TensorId>(types_.size());
  types_.emplace_back();
  subgraph_.tensors.emplace_back();
  setType(tensor, type);
  return tensor;
}

TensorId Emitter::input(const Type& type) { return subgraph_.inputs.emplace_back(declare(type)); }

TensorId Emitter::constant(const Tensor& data) {
  const TensorId tensor = declare(data.type());
  info(tensor).data = data;
  return tensor;
}

TensorId Emitter::capture(TensorId outer) {
  if (captures_->known.insert(outer).second) captures_->tensors.push_back(outer);
  if (!captured_.contains(outer)) {
    captured_[outer] = declare(captures_->outer.type(outer));
    info(captured_[outer]).quantization = captures_->outer.info(outer).quantization;
  }
  return captured_[outer];
}

// The latest tensor with an extent is the one most likely to be in memory still.
void Emitter::describe(TensorId tensor, const Type& type) {
  if (!info(tensor).data) setType(tensor, type);
  for (int axis = 0; axis < type.rank(); ++axis) {
    if (!type.shape[axis].isStatic()) extents_[toString(type.shape[axis])] = {tensor, axis};
  }
}

TensorIds Emitter::emitMany(std::string code, TensorIds inputs, const std::vector<Type>& results,
                            Options options) {
  TensorIds outputs;
  for (const Type& result : results) outputs.push_back(declare(result));
  computed_.insert(outputs.begin(), outputs.end());
  const auto isSettled = [&](TensorId input) { return input == kNoTensor || isForeknown(input); };
  if (code == "SHAPE" || std::ranges::all_of(inputs, isSettled))
    foreknown_.insert(outputs.begin(), outputs.end());
  subgraph_.operators.push_back({std::move(code), std::move(inputs), outputs, std::move(options)});
  return outputs;
}

TensorId Emitter::emit(std::string code, TensorIds inputs, const Type& result, Options options) {
  return emitMany(std::move(code), std::move(inputs), {result}, std::move(options))[0];
}

TensorId Emitter::unary(std::string code, TensorId x, Options options) {
  return emit(std::move(code), {x}, type(x), std::move(options));
}

TensorId Emitter::broadcasting(const std::string& code, TensorIds inputs, DType result) {
  Dims whole;
  for (TensorId input : inputs) whole = broadcastShapes(whole, shape(input));
  return emit(code, std::move(inputs), {result, whole}, {rowOf(code).activationOptions});
}

TensorId Emitter::view(std::string code, const TensorIds& inputs, const Dims& shape,
                       Options options) {
  const TensorId result =
      emit(std::move(code), inputs, {type(inputs[0]).dtype, shape}, std::move(options));
  info(result).quantization = info(inputs[0]).quantization;
  return result;
}

TensorId Emitter::withCodes(TensorId weight, const Tensor& codes, int64_t axis) {
  Quantization parameters = info(weightCodes_[weight]).quantization.value();
  parameters.axis = static_cast<int>(axis);
  return dequantize(relabel(constant(codes), parameters));
}

TensorId Emitter::once(TensorId weight, std::string how, const std::function<TensorId()>& make) {
  const auto [entry, isNew] = weightForms_.try_emplace({weight, std::move(how)});
  if (isNew) {
    entry->second = make();
    info(entry->second).name = info(weight).name;
  }
  return entry->second;
}

TensorId Emitter::reshape(TensorId x, const Dims& to) {
  if (shape(x) == to && !std::ranges::any_of(to, &Dim::isUnknown)) return x;
  const auto reshaped = [&](const std::function<TensorId()>& make) {
    return once(x, "reshape " + toString(to), make);
  };
  if (info(x).data && allStatic(to))
    return reshaped([&] { return constant(info(x).data->reshaped(toInts(to))); });
  if (weightCodes_.contains(x) && allStatic(to)) {
    const TensorInfo codes = info(weightCodes_[x]);
    const Quantization& parameters = *codes.quantization;
    const std::optional<int> axis =
        parameters.scales.size() == 1 ? 0 : axisAfterReshape(shape(x), parameters.axis, to);
    if (axis)
      return reshaped([&] { return withCodes(x, codes.data->reshaped(toInts(to)), *axis); });
  }
  // Delegates need a shape that is a constant, or implied.
  Dims given = to;
  const auto isSymbolic = [](const Dim& extent) { return !extent.isStatic(); };
  if (std::ranges::count_if(to, isSymbolic) == 1 && !contains(to, 0)) {
    std::ranges::replace_if(given, isSymbolic, Dim(-1));
  } else if (!allStatic(to)) {
    if (const std::optional<int64_t> added = extraUnitAxis(to, shape(x)))
      return view("EXPAND_DIMS", {x, ints(Ints{*added})}, to);
    if (const std::optional<int64_t> dropped = extraUnitAxis(shape(x), to))
      return view("SQUEEZE", {x}, to, {"SqueezeOptions", {{"squeeze_dims", Ints{*dropped}}}});
  }
  return view("RESHAPE", {x, ints(given)}, to);
}

TensorId Emitter::transpose(TensorId x, const Ints& perm) {
  const Dims to = permuted(shape(x), perm);
  if (std::ranges::is_sorted(perm)) return x;
  if (isWeight(x)) {
    return once(x, "transpose " + toString(perm), [&] {
      if (info(x).data) return constant(info(x).data->transposed(perm));
      const TensorInfo codes = info(weightCodes_[x]);
      const Quantization& parameters = *codes.quantization;
      const int64_t axis = parameters.scales.size() == 1 ? 0 : inverted(perm)[parameters.axis];
      return withCodes(x, codes.data->transposed(perm), axis);
    });
  }
  if (!reorders(shape(x), perm)) return reshape(x, to);
  return view("TRANSPOSE", {x, ints(perm)}, to);
}

TensorId Emitter::cast(TensorId x, DType dtype) {
  if (type(x).dtype == dtype) return x;
  if (info(x).data) return constant(info(x).data->cast(dtype));
  return emit("CAST", {x}, {dtype, shape(x)},
              {"CastOptions",
               {{"in_data_type", tensorTypeName(type(x).dtype)},
                {"out_data_type", tensorTypeName(dtype)}}});
}

TensorId Emitter::withinRankOf(const std::string& code, TensorId x) {
  const int rank = type(x).rank();
  return rank <= rowOf(code).rank ? x
                                  : reshape(x, {extentOf(shape(x), 0, rank - 1), shape(x).back()});
}

TensorId Emitter::concat(const TensorIds& parts, int axis) {
  if (parts.size() == 1) return parts[0];
  Type result = type(parts[0]);
  for (size_t i = 1; i < parts.size(); ++i)
    result.shape[axis] = result.shape[axis] + shape(parts[i])[axis];
  return emit("CONCATENATION", parts, result, {"ConcatenationOptions", {{"axis", axis}}});
}

TensorId Emitter::copy(TensorId x) {
  return view("RESHAPE", {x, type(x).isStatic() ? ints(shape(x)) : shapeOf(x)}, shape(x));
}

TensorId Emitter::copyInEachRun(TensorId x) {
  return view("BROADCAST_TO", {x, type(x).isStatic() ? ints(shape(x)) : shapeOf(x)}, shape(x));
}

TensorId Emitter::dequantize(TensorId codes) {
  const TensorId result = emit("DEQUANTIZE", {codes}, {DType::F32, shape(codes)});
  if (info(codes).data) weightCodes_[result] = codes;
  return result;
}

// CAST is the one operator that ignores quantization parameters in every runtime.
TensorId Emitter::relabel(TensorId codes, const std::optional<Quantization>& quantization) {
  if (info(codes).quantization == quantization) return codes;
  const auto labelled = [&](TensorId tensor) {
    info(tensor).quantization = quantization;
    return tensor;
  };
  if (!info(codes).data) return labelled(cast(cast(codes, DType::I32), type(codes).dtype));
  const auto [scales, zeroPoints, axis] = quantization.value_or(Quantization());
  return once(codes, fmt::format("relabel {} {} {}", fmt::join(scales, ","), zeroPoints, axis),
              [&] { return labelled(constant(Tensor(*info(codes).data))); });
}

void Emitter::runOnCodes(size_t first, const Quantization& result) {
  for (Operator& op : std::span(subgraph_.operators).subspan(first)) {
    if (op.code == "DEQUANTIZE") continue;
    for (TensorId& input : op.inputs) {
      if (weightCodes_.contains(input)) input = weightCodes_[input];
    }
    for (TensorId output : op.outputs) {
      if (info(output).dtype != DType::F32 && info(output).dtype != DType::I8) continue;
      setType(output, {DType::I8, shape(output)});
      info(output).quantization = isView(op) ? info(op.inputs[0]).quantization : result;
    }
  }
}

bool Emitter::isForeknown(TensorId tensor) const {
  return subgraph_.tensors[tensor].data || foreknown_.contains(tensor);
}

bool Emitter::isWeight(TensorId tensor) const {
  return subgraph_.tensors[tensor].data || weightCodes_.contains(tensor);
}

}  // namespace reaxis::tflite
