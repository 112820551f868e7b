#pragma once

#include "workloads/digested_job.hpp"
#include "workloads/projection.hpp"

namespace hotsoak {

struct ProductShape {
  std::size_t batch, m, n, k;
  bool b_transposed;
  bool fixes_algorithm = false;
};

/// From the parameters `batch`, `m`, `n` and `k`.
ProductShape gemm_shape(const Fields& params);

/// A batched matrix product in the case's type, checked by projection.
class ProductJob : public DigestedJob {
 public:
  /// The output has room for `more_words` 64-bit words after the product.
  ProductJob(const JobContext& context, ProductShape shape, std::size_t more_words = 0);

  void check_kernel() override;
  void check_result() override;
  [[nodiscard]] bool can_change_data() const override { return true; }
  void change_data(std::size_t set) override;

 protected:
  [[nodiscard]] View more_output() const { return more_output_; }

 private:
  struct Inputs {
    Pattern a, b;
  };

  View allocate_output(std::size_t count, std::size_t more_words);
  void load(const Inputs& inputs) const;
  /// For the types that no back end can fill.
  void fill_from_host(View array, const Pattern& pattern) const;
  void check(const Inputs& inputs, Tolerance tolerance) const;

  DType type_;
  View more_output_;
  problem::Gemm gemm_;
  Projection projection_;
  Inputs inputs_;
};

/// Takes doubles, because the sizes are not yet validated and could overflow an integer.
Bytes product_footprint(DType type, double batch, double m, double n, double k);

/// The footprint of the product that gemm_shape describes.
Bytes gemm_footprint(const Fields& params);
double gemm_operations(const Fields& params);

inline constexpr std::string_view product_check =
    "a random projection of every output row, and again, exactly, on inputs from {-1, 0, 1}";

/// Checks `c` as the product of the patterns `a` and `b`, in the shape of `gemm`.
void check_product(const Projection& projection, const problem::Gemm& gemm, const Pattern& a,
                   const Pattern& b, const Source& c, Tolerance tolerance);

}  // namespace hotsoak
