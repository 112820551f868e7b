#pragma once

#include "workloads/job.hpp"

namespace hotsoak {

struct ProductShape {
  std::size_t batch, m, n, k;
  bool b_transposed;
};

/// A batched matrix product in the case's type, checked by projection.
std::unique_ptr<Job> make_product_job(const JobContext& context, ProductShape shape);

/// Sizes are reals here because they may not fit in anything else yet.
Bytes product_footprint(DType type, double batch, double m, double n, double k);

inline constexpr std::string_view product_check =
    "a random projection of every output row, and again, exactly, on inputs from {-1, 0, 1}";

}  // namespace hotsoak
