#include "workloads/compute/product_job.hpp"

#include <algorithm>
#include <cmath>

#include "workloads/workload.hpp"

namespace hotsoak {
namespace {

DType output_type(DType input) {
  if (input == DType::int8) return DType::i32;
  return is_quantized(input) ? DType::bf16 : input;
}

/// The inputs lie within this of zero. Two types have few or no values below 1.
double reach_of(DType type) {
  if (type == DType::int8) return 128;
  return type == DType::fp4 ? 8 : 1;
}

}  // namespace

ProductShape gemm_shape(const Fields& params) {
  return {.batch = params.count("batch"),
          .m = params.count("m"),
          .n = params.count("n"),
          .k = params.count("k"),
          .b_transposed = is_quantized(params.dtype())};
}

ProductJob::ProductJob(const JobContext& context, ProductShape shape, std::size_t more_words)
    : DigestedJob(context),
      type_(params().dtype()),
      gemm_{.a = allocate(shape.batch * shape.m * shape.k, type_),
            .b = allocate(shape.batch * shape.k * shape.n, type_),
            .c = allocate_output(shape.batch * shape.m * shape.n, more_words),
            .batch = shape.batch,
            .m = shape.m,
            .n = shape.n,
            .k = shape.k,
            .b_transposed = shape.b_transposed,
            .fixes_algorithm = shape.fixes_algorithm},
      projection_(checker(), type_, shape.n, seed(0)),
      inputs_{.a = Pattern::uniform(type_, seed(1), reach_of(type_)),
              .b = Pattern::uniform(type_, seed(2), reach_of(type_))} {
  load(inputs_);
  add_kernel(gemm_);
}

void ProductJob::check_kernel() {
  const Inputs exact{.a = exact_pattern(seed(3), gemm_.k), .b = exact_pattern(seed(4), gemm_.k)};
  load(exact);
  restore();
  launch(0);
  check(exact, {});
  load(inputs_);
}

void ProductJob::check_result() {
  Tolerance tolerance = projection_.rounding_tolerance(gemm_.c.type, gemm_.k);
  tolerance.absolute *= type_ == DType::int8 ? 0 : std::pow(reach_of(type_), 2);
  check(inputs_, tolerance);
}

/// One input is scaled up and the other down, so that the exponents vary and the tolerance holds.
void ProductJob::change_data(std::size_t set) {
  const std::uint64_t fresh = derive_seed(seed(1), set);
  // These types have no range to spare.
  const int most = type_ == DType::fp16 || is_quantized(type_) ? 0 : 60;
  const int exponent = static_cast<int>(fresh % static_cast<unsigned>((2 * most) + 1)) - most;
  inputs_ = {
      .a = Pattern::uniform(type_, derive_seed(fresh, 1), std::ldexp(reach_of(type_), exponent)),
      .b = Pattern::uniform(type_, derive_seed(fresh, 2), std::ldexp(reach_of(type_), -exponent))};
  load(inputs_);
}

View ProductJob::allocate_output(std::size_t count, std::size_t more_words) {
  const DType type = output_type(type_);
  // A multiple of every type's size, so that the words are aligned and the total is whole.
  constexpr std::size_t alignment = 16;
  const auto elements_for = [&](std::size_t bytes) {
    return (bytes + alignment - 1) / alignment * alignment / size_of(type);
  };
  const std::size_t first_more = more_words == 0 ? count : elements_for(count * size_of(type));
  set_output(allocate(first_more + elements_for(more_words * size_of(DType::i64)), type));
  more_output_ = {
      .address = output().slice(first_more, 0).address, .count = more_words, .type = DType::i64};
  return output().slice(0, count);
}

void ProductJob::load(const Inputs& inputs) const {
  for (const auto& [array, pattern] : {std::pair{gemm_.a, inputs.a}, {gemm_.b, inputs.b}}) {
    if (type_ == DType::int8 || type_ == DType::fp4) {
      fill_from_host(array, pattern);
    } else {
      fill(array, pattern);
    }
  }
}

void ProductJob::fill_from_host(View array, const Pattern& pattern) const {
  constexpr std::size_t at_once = std::size_t{1} << 26U;
  for (std::size_t start = 0; start < array.count; start += at_once) {
    const View part = array.slice(start, std::min(at_once, array.count - start));
    std::vector<std::byte> bytes(part.bytes());
    checker().in_pieces(part.count, 1, [&](std::size_t first, std::size_t last) {
      encode(type_, read(seeded(pattern), start + first, last - first),
             std::span(bytes).subspan(size_of(type_, first), size_of(type_, last - first)));
    });
    device().upload(bytes, part);
  }
}

void ProductJob::check(const Inputs& inputs, Tolerance tolerance) const {
  check_product(projection_, gemm_, inputs.a, inputs.b, stored(gemm_.c), tolerance);
}

void check_product(const Projection& projection, const problem::Gemm& gemm, const Pattern& a,
                   const Pattern& b, const Source& c, Tolerance tolerance) {
  const std::vector<double> projected =
      projection.of_matrices(seeded(b), gemm.batch, gemm.k, gemm.b_transposed);
  const Source rows = seeded(a);
  const std::size_t length = gemm.k * parts_in(gemm.a.type);
  const auto expected = [&](std::size_t row, std::vector<double>& values) {
    values.resize(length);
    rows(row * length, values);
    return projection.dot(values, std::span(projected).subspan(row / gemm.m * length, length));
  };
  projection.check_rows(c, gemm.batch * gemm.m, expected, tolerance);
}

Bytes product_footprint(DType type, double batch, double m, double n, double k) {
  const double input = static_cast<double>(size_of(type, 2)) / 2;
  const auto output = static_cast<double>(size_of(output_type(type)));
  return Bytes::from(batch * (((m + n) * k * input) + (m * n * output)));
}

Bytes gemm_footprint(const Fields& params) {
  return product_footprint(params.dtype(), params.real("batch"), params.real("m"), params.real("n"),
                           params.real("k"));
}

double gemm_operations(const Fields& params) {
  return params.real("batch") * params.real("m") * params.real("n") * params.real("k") *
         flops_per_multiply_add(params);
}

}  // namespace hotsoak
