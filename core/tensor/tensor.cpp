#include "reaxis/tensor.h"

#include <algorithm>
#include <cstring>
#include <mutex>

#include "core/layout/layout.h"
#include "core/support/check.h"
#include "core/support/permutation.h"
#include "core/tensor/strided.h"

namespace reaxis {
namespace {

std::shared_ptr<std::byte> allocate(int64_t bytes) {
  return {static_cast<std::byte*>(::operator new(bytes)),
          [](std::byte* p) { ::operator delete(p); }};
}

}  // namespace

struct Tensor::Storage {
  /// A tensor's elements in another order.
  struct Reordered {
    Tensor source;
    Layout layout;

    StridedView view() const {
      StridedView view;
      for (const Factor& factor : layout.factors()) {
        view.shape.push_back(factor.extent.value());
        view.strides.push_back(factor.stride.value());
      }
      return view;
    }
  };

  std::optional<Reordered> lockedOrigin() {
    const std::lock_guard lock(mutex);
    return origin;
  }

  std::mutex mutex;
  /// Set for as long as the bytes are still to be made.
  Fill pending;
  /// What `pending` would copy, if that is all it does.
  std::optional<Reordered> origin;
  std::span<const std::byte> bytes;
  std::shared_ptr<const void> owner;
};

Tensor::Tensor(DType dtype, Ints shape)
    : dtype_(dtype),
      shape_(std::move(shape)),
      size_(elementCount(shape_)),
      storage_(std::make_shared<Storage>()) {
  check(std::ranges::all_of(shape_, [](int64_t extent) { return extent >= 0; }),
        "expected extents of 0 or more, found {}", shape_);
  check(size_ <= INT64_MAX / byteWidth(dtype), "a tensor of shape {} overflows 64 bits", shape_);
}

Tensor Tensor::build(DType dtype, Ints shape, const Fill& fill) {
  Tensor tensor = deferred(dtype, std::move(shape), fill ? Fill(std::cref(fill)) : nullptr);
  tensor.bytes();
  return tensor;
}

Tensor Tensor::deferred(DType dtype, Ints shape, Fill fill) {
  check(fill != nullptr, "expected a function that fills the tensor, found none");
  Tensor tensor(dtype, std::move(shape));
  tensor.storage_->pending = std::move(fill);
  return tensor;
}

Tensor Tensor::borrow(DType dtype, Ints shape, std::span<const std::byte> bytes,
                      std::shared_ptr<const void> owner) {
  Tensor tensor(dtype, std::move(shape));
  if (std::ssize(bytes) != tensor.byteSize()) {
    fail("expected {} bytes for {}, found {}", tensor.byteSize(), tensor.type(), bytes.size());
  }
  tensor.storage_->bytes = bytes;
  tensor.storage_->owner = std::move(owner);
  return tensor;
}

Tensor Tensor::list(const Ints& values) { return of(DType::I64, {std::ssize(values)}, values); }

Tensor Tensor::scalar(DType dtype, double value) { return of(dtype, {}, std::vector{value}); }

Tensor Tensor::zeros(DType dtype, Ints shape) {
  return build(dtype, std::move(shape),
               [](std::span<std::byte> out) { std::ranges::fill(out, std::byte{0}); });
}

std::span<const std::byte> Tensor::bytes() const {
  const std::lock_guard lock(storage_->mutex);
  if (storage_->pending) {
    const std::shared_ptr<std::byte> memory = allocate(byteSize());
    const std::span<std::byte> bytes(memory.get(), byteSize());
    storage_->pending(bytes);
    storage_->pending = nullptr;
    storage_->origin.reset();
    storage_->bytes = bytes;
    storage_->owner = memory;
  }
  return storage_->bytes;
}

void Tensor::readOnce(const Read& read) const {
  std::unique_lock lock(storage_->mutex);
  const Fill pending = storage_->pending;
  lock.unlock();
  read(pending ? build(dtype_, shape_, pending).bytes() : bytes());
}

void Tensor::readInPieces(const Read& read) const {
  const auto origin = storage_->lockedOrigin();
  if (!origin) return readOnce(read);
  origin->source.readOnce([&](std::span<const std::byte> bytes) {
    streamStrided(bytes.data(), byteWidth(dtype_), origin->view(), read);
  });
}

Tensor Tensor::reshaped(Ints shape) const {
  if (elementCount(shape) != size_) fail("cannot reshape {} to {}", shape_, shape);
  Tensor result = *this;
  result.shape_ = std::move(shape);
  return result;
}

Tensor Tensor::transposed(const Ints& perm) const {
  check(perm.size() == shape_.size() && isPermutation(perm),
        "expected a permutation of {} axes, found {}", rank(), perm);
  const Ints shape = permuted(shape_, perm);
  if (size_ == 0 || !reorders(toDims(shape_), perm)) return reshaped(shape);

  Storage::Reordered origin{*this, Layout::transposed(toDims(shape_), perm)};
  if (const auto earlier = storage_->lockedOrigin()) {
    // Two orders become one copy. If they cannot, the first is made now, so that no chain grows.
    if (std::optional<Layout> both = earlier->layout.then(origin.layout)) {
      origin = {earlier->source, std::move(*both)};
    } else {
      bytes();
    }
  }
  if (origin.layout.isRowMajor()) return origin.source.reshaped(shape);
  Tensor result = deferred(dtype_, shape, [origin](std::span<std::byte> out) {
    origin.source.readOnce([&](std::span<const std::byte> bytes) {
      copyStrided(bytes.data(), byteWidth(origin.source.dtype()), origin.view(), out.data());
    });
  });
  result.storage_->origin = std::move(origin);
  return result;
}

Tensor Tensor::cast(DType dtype) const {
  if (dtype == dtype_) return *this;
  if (isFloat(dtype_)) return of(dtype, shape_, values<double>());
  return isUnsigned(dtype_) ? of(dtype, shape_, values<uint64_t>())
                            : of(dtype, shape_, values<int64_t>());
}

bool operator==(const Tensor& a, const Tensor& b) {
  if (a.dtype_ != b.dtype_ || a.shape_ != b.shape_) return false;
  return a.storage_ == b.storage_ || a.size_ == 0 ||
         std::memcmp(a.bytes().data(), b.bytes().data(), a.byteSize()) == 0;
}

}  // namespace reaxis
