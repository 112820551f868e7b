#pragma once

#include "base/dtype.hpp"
#include "workloads/checker.hpp"

namespace hotsoak {

/// Freivalds's check of a product C = A·B: for a random vector r, each row of C·r must equal that
/// of A·(B·r), which takes the work of one column of the product and touches every element.
class Projection {
 public:
  Projection(const Checker& checker, DType type, std::size_t columns, std::uint64_t seed);

  /// Σ first[i]·second[i], of interleaved pairs if the type is complex.
  [[nodiscard]] Complex dot(std::span<const double> first, std::span<const double> second) const;

  /// B·r for `batch` matrices of `depth` × columns, or of their transposes as stored.
  [[nodiscard]] std::vector<double> of_matrices(const Source& b, std::size_t batch,
                                                std::size_t depth, bool transposed) const;

  /// `expected(row, scratch)` gives a row of A·(B·r), and may use `scratch` as it likes.
  using ExpectedRow = std::function<Complex(std::size_t, std::vector<double>&)>;
  void check_rows(const Source& c, std::size_t rows, const ExpectedRow& expected,
                  Tolerance tolerance) const;

  /// For inputs within ±1 and `depth` terms to an element.
  [[nodiscard]] Tolerance rounding_tolerance(DType output, std::size_t depth) const;

 private:
  const Checker* checker_;
  DType type_;
  std::size_t parts_;
  /// Multiples of 1/1024, so that projections of whole numbers are exact.
  std::vector<double> weights_;
};

/// Inputs from {-1, 0, 1}, sparse enough that sums of `depth` products stay exact even in bf16.
/// Rounding hides single errors in half types; on these inputs nothing rounds.
Pattern exact_pattern(std::uint64_t seed, std::size_t depth);

}  // namespace hotsoak
