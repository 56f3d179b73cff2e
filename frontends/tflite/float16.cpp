#include "frontends/tflite/float16.h"

#include <Eigen/Core>
#include <cmath>
#include <cstring>

namespace reaxis::tflite {
namespace {

/// A weight in a file need not be aligned.
template <class T>
T elementAt(std::span<const std::byte> bytes, size_t index) {
  T value{};
  std::memcpy(static_cast<void*>(&value), bytes.data() + index * sizeof value, sizeof value);
  return value;
}

template <class To, class From>
Tensor convertedLater(const Tensor& data, DType dtype) {
  return Tensor::deferred(dtype, data.shape(), [data](std::span<std::byte> out) {
    data.readOnce([&](std::span<const std::byte> bytes) {
      auto* values = reinterpret_cast<To*>(out.data());
      for (size_t i = 0; i < out.size() / sizeof(To); ++i)
        values[i] = static_cast<To>(elementAt<From>(bytes, i));
    });
  });
}

template <class Predicate>
bool allFloats(const Tensor& floats, Predicate holds) {
  bool all = true;
  floats.readOnce([&](std::span<const std::byte> bytes) {
    for (size_t i = 0; all && i < bytes.size() / sizeof(float); ++i)
      all = holds(elementAt<float>(bytes, i));
  });
  return all;
}

}  // namespace

Tensor asFloat16(const Tensor& floats) {
  return convertedLater<Eigen::half, float>(floats, DType::F16);
}

Tensor asFloat32(const Tensor& halves) {
  return convertedLater<float, Eigen::half>(halves, DType::F32);
}

bool fitsFloat16(const Tensor& floats) {
  constexpr float kLargest = 65504;
  return allFloats(floats, [](float x) { return std::abs(x) <= kLargest || !std::isfinite(x); });
}

bool isExactInFloat16(const Tensor& floats) {
  return allFloats(floats, [](float x) { return static_cast<float>(Eigen::half(x)) == x; });
}

}  // namespace reaxis::tflite
