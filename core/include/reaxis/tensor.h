#pragma once

#include <cstddef>
#include <functional>
#include <memory>
#include <span>
#include <vector>

#include "reaxis/type.h"

namespace reaxis {

/// An immutable, dense, row-major array. Copies and reshapes share their storage.
class Tensor {
 public:
  using Fill = std::function<void(std::span<std::byte>)>;
  using Read = std::function<void(std::span<const std::byte>)>;

  /// Calls `fill` now, on uninitialised memory.
  static Tensor build(DType dtype, Ints shape, const Fill& fill);
  /// Calls `fill` when the bytes are needed, so that a weight costs nothing until it is written.
  static Tensor deferred(DType dtype, Ints shape, Fill fill);
  /// Uses `bytes`, which need no alignment, in place, and keeps `owner` alive.
  static Tensor borrow(DType dtype, Ints shape, std::span<const std::byte> bytes,
                       std::shared_ptr<const void> owner);

  /// Converts from float, double, int64_t or uint64_t. Floats round to nearest, and saturate in
  /// the 8-bit and 4-bit formats; to integers they truncate. Integers wrap.
  template <class T>
  static Tensor of(DType dtype, Ints shape, const std::vector<T>& values);
  /// A one-dimensional i64 tensor.
  static Tensor list(const Ints& values);
  static Tensor scalar(DType dtype, double value);
  static Tensor zeros(DType dtype, Ints shape);

  DType dtype() const { return dtype_; }
  const Ints& shape() const { return shape_; }
  int rank() const { return static_cast<int>(shape_.size()); }
  int64_t size() const { return size_; }
  int64_t byteSize() const { return size_ * byteWidth(dtype_); }
  Type type() const { return {dtype_, toDims(shape_)}; }

  std::span<const std::byte> bytes() const;
  /// Like bytes(), but a deferred tensor drops them again afterwards.
  void readOnce(const Read& read) const;
  /// Like readOnce(), in pieces of whole elements, so that a transposed tensor is never held whole.
  void readInPieces(const Read& read) const;
  /// The elements as float, double, int64_t or uint64_t.
  template <class T>
  std::vector<T> values() const;

  Tensor reshaped(Ints shape) const;
  /// Axis i of the result is axis `perm[i]` of this tensor. The result is deferred.
  Tensor transposed(const Ints& perm) const;
  Tensor cast(DType dtype) const;

  /// The same type and the same bits.
  friend bool operator==(const Tensor& a, const Tensor& b);

 private:
  struct Storage;
  Tensor(DType dtype, Ints shape);

  DType dtype_;
  Ints shape_;
  int64_t size_;
  std::shared_ptr<Storage> storage_;
};

}  // namespace reaxis
