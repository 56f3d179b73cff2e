#include "core/ops/gemm.h"

#include <algorithm>

#include "core/ops/gemm_eigen.h"

namespace reaxis {
namespace {

/// Each sum is taken in the order of its terms, so that every processor gives the same bits.
void multiplyInOrder(const double* a, const double* b, double* c, int64_t rows, int64_t depth,
                     int64_t columns) {
  const auto rowOfB = [&](int64_t k) {
    return Eigen::Map<const Eigen::ArrayXd>(b + k * columns, columns);
  };
  for (int64_t row = 0; row < rows; ++row, a += depth) {
    Eigen::Map<Eigen::ArrayXd> sums(c + row * columns, columns);
    sums.setZero();
    int64_t k = 0;
    for (; k + 4 <= depth; k += 4) {
      sums = sums + a[k] * rowOfB(k) + a[k + 1] * rowOfB(k + 1) + a[k + 2] * rowOfB(k + 2) +
             a[k + 3] * rowOfB(k + 3);
    }
    for (; k < depth; ++k) sums += a[k] * rowOfB(k);
  }
}

}  // namespace

template <class T>
void multiplyMatrices(const T* a, const T* b, T* c, int64_t rows, int64_t depth, int64_t columns) {
  if constexpr (std::is_same_v<T, float>) {
#ifdef REAXIS_AVX2_PRODUCT
    if (__builtin_cpu_supports("avx2") && __builtin_cpu_supports("fma")) {
      return multiplyWithAvx2(a, b, c, rows, depth, columns);
    }
#endif
    multiplyWithEigen(a, b, c, rows, depth, columns);
  } else if constexpr (std::is_same_v<T, double>) {
    multiplyInOrder(a, b, c, rows, depth, columns);
  } else {
    std::fill_n(c, rows * columns, 0);
    for (int64_t row = 0; row < rows; ++row) {
      for (int64_t k = 0; k < depth; ++k) {
        const auto factor = static_cast<uint64_t>(a[row * depth + k]);
        T* out = c + row * columns;
        for (int64_t j = 0; j < columns; ++j)
          out[j] = static_cast<T>(out[j] + factor * b[k * columns + j]);
      }
    }
  }
}

template void multiplyMatrices(const float*, const float*, float*, int64_t, int64_t, int64_t);
template void multiplyMatrices(const double*, const double*, double*, int64_t, int64_t, int64_t);
template void multiplyMatrices(const int64_t*, const int64_t*, int64_t*, int64_t, int64_t, int64_t);

}  // namespace reaxis
