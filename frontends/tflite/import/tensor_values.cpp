#include "core/support/check.h"
#include "core/support/permutation.h"
#include "frontends/tflite/import/importer.h"
#include "frontends/tflite/kept.h"

namespace reaxis::tflite {
namespace {

/// Two to a byte, the low half first.
Tensor unpackedInt4(const Tensor& packed, const Ints& shape) {
  const int64_t count = product(toDims(shape)).value();
  check(packed.size() == (count + 1) / 2, "expected {} bytes for INT4{}, found {}", (count + 1) / 2,
        shape, packed.size());
  return Tensor::deferred(DType::I8, shape, [packed](std::span<std::byte> out) {
    const std::span<const std::byte> bytes = packed.bytes();
    for (size_t i = 0; i < out.size(); ++i) {
      const int half = std::to_integer<int>(bytes[i / 2] >> (i % 2 * 4)) & 0xF;
      out[i] = static_cast<std::byte>((half ^ 8) - 8);
    }
  });
}

bool isPackedWeight(const TensorInfo& tensor) { return tensor.rawType == "INT4" && tensor.data; }

}  // namespace

bool isQuantized(const TensorInfo& tensor) {
  const DType dtype = tensor.dtype;
  return tensor.quantization && (dtype == DType::I8 || dtype == DType::U8 || dtype == DType::I16 ||
                                 isPackedWeight(tensor));
}

bool holdsNumbers(const TensorInfo& tensor) {
  if (staysWithOperator(tensor)) return false;
  if (!isQuantized(tensor)) return isComputable(tensor.dtype);
  // Kernels take any zero point, where the IR's must be one of the codes.
  const Ints& zeros = tensor.quantization->zeroPoints;
  const DType codes = isPackedWeight(tensor) ? DType::I8 : tensor.dtype;
  return Tensor::list(zeros).cast(codes).values<int64_t>() == zeros;
}

ValueId TensorValues::constantFor(const TensorInfo& tensor) {
  if (isPackedWeight(tensor)) return builder_.constant(unpackedInt4(*tensor.data, tensor.shape));
  if (!tensor.data) {
    check(contains(tensor.shape, 0) && !contains(tensor.shape, kDynamic),
          "tensor '{}' is read before it is written", tensor.name);
    return builder_.constant(Tensor::zeros(tensor.dtype, tensor.shape));
  }
  check(tensor.rawType.empty(), "expected numbers in tensor '{}', found {}", tensor.name,
        tensor.rawType);
  const auto [entry, isNew] =
      weights_.try_emplace({tensor.data->bytes().data(), tensor.dtype, tensor.shape});
  if (isNew) entry->second = builder_.constant(*tensor.data);
  return entry->second;
}

void TensorValues::bind(TensorId tensor, ValueId value) {
  stored_[tensor] = value;
  real_[tensor] = ValueId::None;
  std::string& name = builder_.graph()[value].name;
  if (name.empty()) name = subgraph_.tensors[tensor].name;
}

ValueId TensorValues::stored(TensorId tensor) {
  if (stored_[tensor] == ValueId::None) bind(tensor, constantFor(subgraph_.tensors[tensor]));
  return stored_[tensor];
}

ValueId TensorValues::verbatim(TensorId tensor) {
  const TensorInfo& info = subgraph_.tensors[tensor];
  return info.data && !info.rawType.empty() ? builder_.constant(*info.data, info.name)
                                            : stored(tensor);
}

ValueId TensorValues::real(TensorId tensor) {
  const TensorInfo& info = subgraph_.tensors[tensor];
  const ValueId codes = stored(tensor);
  if (!isQuantized(info)) return codes;
  if (real_[tensor] == ValueId::None)
    real_[tensor] = convert("dequantize", codes, builder_.type(codes).dtype, *info.quantization);
  return real_[tensor];
}

ValueId TensorValues::convert(std::string_view op, ValueId x, DType codes,
                              const Quantization& parameters) {
  Ints shape;
  if (parameters.scales.size() > 1) {
    shape.assign(std::max(builder_.type(x).rank() - parameters.axis, 1), 1);
    shape[0] = std::ssize(parameters.scales);
  }
  const ValueId scale = builder_.constant(Tensor::of(DType::F32, shape, parameters.scales));
  return builder_.add(
      op, {x, scale, builder_.constant(Tensor::of(codes, shape, parameters.zeroPoints))});
}

}  // namespace reaxis::tflite
