#include "workloads/projection.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <cmath>
#include <numeric>

namespace hotsoak {

Projection::Projection(const Checker& checker, DType type, std::size_t columns, std::uint64_t seed)
    : checker_(&checker), type_(type), parts_(parts_in(type)), weights_(columns * parts_) {
  for (std::size_t column = 0; column < columns; ++column) {
    const std::uint32_t bits = random_bits(seed, position_of(column));
    // No weight is small enough to hide its column.
    weights_[column * parts_] = (512.0 + (bits >> 23U)) / ((bits & 1U) == 0 ? 1024 : -1024);
  }
}

Complex Projection::dot(std::span<const double> first, std::span<const double> second) const {
  if (parts_ == 1) return std::transform_reduce(first.begin(), first.end(), second.begin(), 0.0);
  double re = 0;
  double im = 0;
  for (std::size_t i = 0; i < first.size(); i += 2) {
    re += (first[i] * second[i]) - (first[i + 1] * second[i + 1]);
    im += (first[i] * second[i + 1]) + (first[i + 1] * second[i]);
  }
  return {re, im};
}

std::vector<double> Projection::of_matrices(const Source& b, std::size_t batch, std::size_t depth,
                                            bool transposed) const {
  std::vector<double> result(batch * depth * parts_);
  const std::size_t columns = weights_.size() / parts_;
  if (!transposed) {
    checker_->in_pieces(batch * depth, weights_.size(), [&](std::size_t first, std::size_t last) {
      std::vector<double> row(weights_.size());
      for (std::size_t index = first; index < last; ++index) {
        b(index * row.size(), row);
        const Complex sum = dot(row, weights_);
        result[index * parts_] = sum.real();
        if (parts_ == 2) result[(index * 2) + 1] = sum.imag();
      }
    });
    return result;
  }
  // The weights are real, so the stored rows are summed part by part, a strip at a time.
  constexpr std::size_t strip = 256;
  const std::size_t length = depth * parts_;
  const std::size_t strips = (length + strip - 1) / strip;
  checker_->in_pieces(batch * strips, strip * columns, [&](std::size_t first, std::size_t last) {
    for (std::size_t index = first; index < last; ++index) {
      const std::size_t matrix = index / strips;
      const std::size_t start = index % strips * strip;
      std::vector<double> values(std::min(strip, length - start));
      for (std::size_t column = 0; column < columns; ++column) {
        b((((matrix * columns) + column) * length) + start, values);
        for (std::size_t i = 0; i < values.size(); ++i) {
          result[(matrix * length) + start + i] += weights_[column * parts_] * values[i];
        }
      }
    }
  });
  return result;
}

void Projection::check_rows(const Source& c, std::size_t rows, const ExpectedRow& expected,
                            Tolerance tolerance) const {
  const std::size_t length = weights_.size();
  checker_->in_pieces(rows, length, [&](std::size_t first, std::size_t last) {
    const std::vector<double> values = read(c, first * length, (last - first) * length);
    std::vector<double> scratch;
    for (std::size_t row = first; row < last; ++row) {
      const Complex got = dot(std::span(values).subspan((row - first) * length, length), weights_);
      const Complex wanted = expected(row, scratch);
      if (tolerance.accepts(got.real(), wanted.real()) &&
          tolerance.accepts(got.imag(), wanted.imag())) {
        continue;
      }
      require_close(fmt::format("the projection of output row {}", row), got, wanted, tolerance);
    }
  });
}

Tolerance Projection::rounding_tolerance(DType output, std::size_t depth) const {
  const auto terms = static_cast<double>(depth * parts_);
  const double columns = static_cast<double>(weights_.size()) / static_cast<double>(parts_);
  // Rounding errors add up like a random walk, but matrix units truncate, about once in 8 terms,
  // and those errors all point one way.
  const bool matrix_units = traits(type_).precision < traits(DType::fp32).precision;
  const double growth = std::max(std::sqrt(terms), matrix_units ? terms / 8 : 0);
  const DType written = output == DType::tf32 ? DType::fp32 : output;
  const double relative = unit_roundoff(written) + (growth * unit_roundoff(accumulator_of(type_))) +
                          ((std::sqrt(terms) + std::sqrt(columns)) * unit_roundoff(DType::fp64));
  // An element's standard deviation is about √terms / 3, so this covers nine standard deviations.
  return {.absolute = 3 * relative * std::sqrt(terms * columns)};
}

Pattern exact_pattern(std::uint64_t seed, std::size_t depth) {
  // On average 64 products are not zero (128 if complex). bf16's exact limit, 256, is 22 standard
  // deviations away.
  return Pattern::integers(seed, 1, std::min(0.75, 8 / std::sqrt(static_cast<double>(depth))));
}

}  // namespace hotsoak
