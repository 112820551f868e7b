#pragma once

#include <array>
#include <cstring>

#include "gpusim/arrays.hpp"
#include "vendor/libraries.hpp"

/// A matrix product as plain loops, for each library that has one.
namespace gpusim {

/// Column-major.
struct Layout {
  DataType type;
  std::size_t rows, columns, leading;
  std::int32_t batch = 1;
  std::int64_t stride = 0;

  [[nodiscard]] std::size_t at(std::size_t item, std::size_t row, std::size_t column) const {
    return (item * static_cast<std::size_t>(stride)) + row + (column * leading);
  }
  [[nodiscard]] std::size_t extent() const {
    return at(static_cast<std::size_t>(batch) - 1, rows - 1, columns - 1) + 1;
  }
};

struct Operation {
  BLAS(ComputeType_t) compute;
  DataType scale;
  std::int32_t transpose_a = BLAS_CONSTANT(_OP_N);
  /// For fp4: the kind and the address of each operand's block scales.
  std::array<std::int32_t, 2> scale_modes{};
  std::array<const void*, 2> scales{};
};

struct Product {
  Operation operation;
  Layout a, b, c;

  [[nodiscard]] bool transposed() const { return operation.transpose_a == BLAS_CONSTANT(_OP_T); }
  [[nodiscard]] bool has_fitting_sizes() const;
  /// `cost` is the factor on the modelled time.
  void enqueue(Stream stream, double cost, Number alpha, const void* left, const void* right,
               void* out) const;
};

/// The heuristic's guesses, by the factor on their time. The best is not the first, and one fails.
/// The last two are only for `blas-defects`.
inline constexpr std::array<double, 5> algorithm_costs{1.5, 1, 0, 0.5, 0.75};
inline constexpr std::size_t sound_algorithms = 3;

struct Preference {
  std::uint64_t workspace = 0;
  /// Whether it allows partial sums that are rounded to the output's type.
  bool rounds_partial_sums = true;
};

template <class Value>
BLAS(Status_t)
assign(Value& attribute, const void* value, std::size_t bytes) {
  if (bytes != sizeof attribute) return BLAS_CONSTANT(_STATUS_INVALID_VALUE);
  std::memcpy(static_cast<void*>(&attribute), value, bytes);
  return BLAS_CONSTANT(_STATUS_SUCCESS);
}

/// The rest is defined for each vendor's BLASLt library.
bool has_listed_types(const Product& product);
/// How the GPU scales blocks of fp4 values.
struct ScaleFormat {
  std::int32_t mode;
  std::size_t block;
  std::byte one;
};
ScaleFormat fp4_scale_format();
/// For all attributes but the workspace.
BLAS(Status_t)
set_preference(Preference& preference, BLAS(LtMatmulPreferenceAttributes_t) attribute,
               const void* value, std::size_t bytes);
std::size_t algorithms_for(const Product& product, const Preference& preference);
/// Whether the algorithm gives a wrong answer here, as the real one is known to.
bool is_defective(std::size_t algorithm, const Product& product);

}  // namespace gpusim
