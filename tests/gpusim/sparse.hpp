#pragma once

#include <numeric>

#include "gpusim/arrays.hpp"

/// The product of a CSR matrix and a dense one as plain loops, for each vendor's library.
namespace gpusim {

/// Row-major.
struct Dense {
  std::int64_t rows = 0, columns = 0, leading = 0;
  const void* values = nullptr;
  DataType type{};

  [[nodiscard]] Array array() const {
    return {values, static_cast<std::size_t>(((rows - 1) * leading) + columns), type};
  }
  /// Whether each row starts on a multiple of the widest access, of up to 16 bytes, that its width
  /// is a multiple of.
  [[nodiscard]] bool has_aligned_vectors() const {
    const std::size_t size = Array(values, 1, type).bytes();
    const std::size_t access = std::gcd(size * static_cast<std::size_t>(columns), std::size_t{16});
    return (reinterpret_cast<std::uintptr_t>(values) | (size * static_cast<std::size_t>(leading))) %
               access ==
           0;
  }
};

/// With 32-bit indices from zero.
struct Sparse {
  std::int64_t rows = 0, columns = 0, nonzeros = 0;
  const void* starts = nullptr;
  const void* indices = nullptr;
  const void* values = nullptr;
  DataType type{};
};

inline constexpr std::size_t spmm_buffer_bytes = 512;

struct SparseProduct {
  Sparse a;
  Dense b, c;

  [[nodiscard]] bool has_fitting_sizes() const {
    return a.rows == c.rows && a.columns == b.rows && b.columns == c.columns;
  }
  /// `speed` is the factor on the modelled rate.
  void enqueue(Stream stream, double speed, Number alpha, Number beta) const;
};

}  // namespace gpusim
