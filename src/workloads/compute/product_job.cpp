#include "workloads/compute/product_job.hpp"

#include "workloads/projection.hpp"

namespace hotsoak {
namespace {

DType output_type(DType input) { return input == DType::fp8 ? DType::bf16 : input; }

class ProductJob : public Job {
 public:
  ProductJob(const JobContext& context, ProductShape shape)
      : Job(context),
        type_(params().dtype()),
        gemm_{.a = allocate(shape.batch * shape.m * shape.k, type_),
              .b = allocate(shape.batch * shape.k * shape.n, type_),
              .c = allocate(shape.batch * shape.m * shape.n, output_type(type_)),
              .batch = shape.batch,
              .m = shape.m,
              .n = shape.n,
              .k = shape.k,
              .b_transposed = shape.b_transposed},
        projection_(checker(), type_, shape.n, seed(0)),
        inputs_{.a = Pattern::uniform(type_, seed(1)), .b = Pattern::uniform(type_, seed(2))} {
    load(inputs_);
    add_kernel(gemm_);
    set_output(gemm_.c);
  }

  void check_kernel() override {
    const Inputs exact{.a = exact_pattern(seed(3), gemm_.k), .b = exact_pattern(seed(4), gemm_.k)};
    load(exact);
    restore();
    launch(0);
    check(exact, {});
    load(inputs_);
  }

  void check_result() override {
    check(inputs_, projection_.rounding_tolerance(gemm_.c.type, gemm_.k));
  }

 private:
  struct Inputs {
    Pattern a, b;
  };

  void load(const Inputs& inputs) const {
    fill(gemm_.a, inputs.a);
    fill(gemm_.b, inputs.b);
  }

  void check(const Inputs& inputs, Tolerance tolerance) const {
    const std::vector<double> projected =
        projection_.of_matrices(seeded(inputs.b), gemm_.batch, gemm_.k, gemm_.b_transposed);
    const Source a = seeded(inputs.a);
    const std::size_t length = gemm_.k * parts_in(type_);
    const auto expected = [&](std::size_t row, std::vector<double>& values) {
      values.resize(length);
      a(row * length, values);
      return projection_.dot(values, std::span(projected).subspan(row / gemm_.m * length, length));
    };
    projection_.check_rows(stored(gemm_.c), gemm_.batch * gemm_.m, expected, tolerance);
  }

  DType type_;
  problem::Gemm gemm_;
  Projection projection_;
  Inputs inputs_;
};

}  // namespace

std::unique_ptr<Job> make_product_job(const JobContext& context, ProductShape shape) {
  return std::make_unique<ProductJob>(context, shape);
}

Bytes product_footprint(DType type, double batch, double m, double n, double k) {
  const auto input = static_cast<double>(size_of(type));
  const auto output = static_cast<double>(size_of(output_type(type)));
  return Bytes::from(batch * (((m + n) * k * input) + (m * n * output)));
}

}  // namespace hotsoak
