// Conversion between a Tensor's stored elements and the types that kernels compute in.
#include <algorithm>
#include <cmath>
#include <cstring>

#include "core/support/check.h"
#include "core/tensor/minifloat.h"
#include "reaxis/tensor.h"

namespace reaxis {
namespace {

/// A static_cast that is also defined for floats out of an integer's range.
template <class To, class From>
To convert(From value) {
  if constexpr (std::is_integral_v<To> && std::is_floating_point_v<From>) {
    if (std::is_same_v<To, uint64_t> && value >= 0x1p63 && value < 0x1p64) {
      return static_cast<To>(value);
    }
    if (std::isnan(value)) return 0;
    if (std::abs(value) >= 0x1p63) return static_cast<To>(value < 0 ? INT64_MIN : INT64_MAX);
    return static_cast<To>(static_cast<int64_t>(value));
  } else {
    return static_cast<To>(value);
  }
}

/// Calls `use` with a value of the C++ type that holds one element.
template <class Use>
void withStoredType(DType dtype, Use&& use) {
  check(isComputable(dtype), "cannot compute with elements of type {}", dtype);
  if (dtype == DType::F32) return use(float{});
  if (dtype == DType::F64) return use(double{});
  const bool isSigned = isInteger(dtype) && !isUnsigned(dtype);
  switch (byteWidth(dtype)) {
    case 1:
      return isSigned ? use(int8_t{}) : use(uint8_t{});
    case 2:
      return isSigned ? use(int16_t{}) : use(uint16_t{});
    case 4:
      return isSigned ? use(int32_t{}) : use(uint32_t{});
    default:
      return isSigned ? use(int64_t{}) : use(uint64_t{});
  }
}

bool isMinifloat(DType dtype) { return isFloat(dtype) && bitWidth(dtype) <= 16; }

/// The stored form of an element whose conversion is more than a cast.
template <class T>
int64_t encodeNarrow(DType dtype, T value) {
  if (dtype == DType::Bool) return value != 0 ? 1 : 0;
  if (isFloat(dtype))
    return encodeMinifloat(dtype, static_cast<double>(value), bitWidth(dtype) <= 8);
  const int unusedBits = 64 - bitWidth(dtype);
  const uint64_t raised = convert<uint64_t>(value) << unusedBits;
  return isUnsigned(dtype) ? static_cast<int64_t>(raised >> unusedBits)
                           : static_cast<int64_t>(raised) >> unusedBits;
}

}  // namespace

template <class T>
Tensor Tensor::of(DType dtype, Ints shape, const std::vector<T>& values) {
  const bool narrow = dtype == DType::Bool || isMinifloat(dtype) || bitWidth(dtype) < 8;
  return build(dtype, std::move(shape), [&](std::span<std::byte> out) {
    withStoredType(dtype, [&]<class Stored>(Stored) {
      check(out.size() == values.size() * sizeof(Stored), "expected {} elements, found {}",
            out.size() / sizeof(Stored), values.size());
      auto* stored = reinterpret_cast<Stored*>(out.data());
      if (narrow) {
        std::ranges::transform(values, stored, [&](T value) {
          return static_cast<Stored>(encodeNarrow(dtype, value));
        });
      } else {
        std::ranges::transform(values, stored, [](T value) { return convert<Stored>(value); });
      }
    });
  });
}

template <class T>
std::vector<T> Tensor::values() const {
  std::vector<T> result(size_);
  const std::byte* data = bytes().data();
  withStoredType(dtype_, [&]<class Stored>(Stored) {
    const auto load = [data](size_t i) {
      Stored stored;
      std::memcpy(&stored, data + i * sizeof stored, sizeof stored);
      return stored;
    };
    if (isMinifloat(dtype_)) {
      for (size_t i = 0; i < result.size(); ++i) {
        result[i] = convert<T>(decodeMinifloat(dtype_, static_cast<uint16_t>(load(i))));
      }
    } else {
      for (size_t i = 0; i < result.size(); ++i) result[i] = convert<T>(load(i));
    }
  });
  if constexpr (std::is_same_v<T, int64_t>) {
    check(dtype_ != DType::U64 || std::ranges::all_of(result, [](T value) { return value >= 0; }),
          "cannot compute with u64 values of 2^63 or more");
  }
  return result;
}

template Tensor Tensor::of(DType, Ints, const std::vector<float>&);
template Tensor Tensor::of(DType, Ints, const std::vector<double>&);
template Tensor Tensor::of(DType, Ints, const std::vector<int64_t>&);
template Tensor Tensor::of(DType, Ints, const std::vector<uint64_t>&);
template std::vector<float> Tensor::values() const;
template std::vector<double> Tensor::values() const;
template std::vector<int64_t> Tensor::values() const;
template std::vector<uint64_t> Tensor::values() const;

}  // namespace reaxis
