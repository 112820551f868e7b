#include "workloads/checker.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <numeric>

#include "model/case_error.hpp"
#include "platform/threads.hpp"

namespace hotsoak {
namespace {

template <Shape Kind, class Real>
void generate(Pattern pattern, std::size_t first, std::span<double> values) {
  for (std::size_t i = 0; i < values.size(); ++i) {
    values[i] = pattern_value<Kind, Real>(pattern, position_of(first + i));
  }
}

}  // namespace

Source seeded(const Pattern& pattern) {
  return [pattern](std::size_t first, std::span<double> values) {
    with_shape(pattern.shape, [&](auto shape) {
      (pattern.wide ? generate<shape(), double> : generate<shape(), float>)(pattern, first, values);
    });
  };
}

std::vector<double> read(const Source& source, std::size_t first, std::size_t count) {
  std::vector<double> values(count);
  source(first, values);
  return values;
}

void require_close(std::string_view what, double got, double expected, Tolerance tolerance) {
  if (tolerance.accepts(got, expected)) return;
  const double allowed = tolerance.absolute + (tolerance.relative * std::abs(expected));
  throw CaseError(Outcome::wrong,
                  fmt::format("{} is {} and should be {} ({})", what, got, expected,
                              allowed == 0 ? "exactly" : fmt::format("within {:.2g}", allowed)));
}

void require_close(std::string_view what, Complex got, Complex expected, Tolerance tolerance) {
  require_close(what, got.real(), expected.real(), tolerance);
  if (!tolerance.accepts(got.imag(), expected.imag())) {
    require_close(fmt::format("the imaginary part of {}", what), got.imag(), expected.imag(),
                  tolerance);
  }
}

void Checker::in_pieces(std::size_t items, std::size_t item_size,
                        const std::function<void(std::size_t, std::size_t)>& work) const {
  for_each_piece(cpus_, items, std::max<std::size_t>(piece / item_size, 1),
                 [&](std::size_t first, std::size_t last) {
                   work(first, last);
                   progress_();
                 });
}

void Checker::compare(std::string_view what, std::size_t count, const Source& got,
                      const Source& expected, Tolerance tolerance) const {
  in_pieces(count, 1, [&](std::size_t first, std::size_t last) {
    const std::vector<double> found = read(got, first, last - first);
    const std::vector<double> wanted = read(expected, first, last - first);
    for (std::size_t i = 0; i < found.size(); ++i) {
      if (tolerance.accepts(found[i], wanted[i])) continue;
      require_close(fmt::format("{} {}", what, first + i), found[i], wanted[i], tolerance);
    }
  });
}

double Checker::sum_of_squares(const Source& source, std::size_t count) const {
  // Summed piece by piece and then in order, so that the total does not depend on the threads.
  std::vector<double> sums((count + piece - 1) / piece);
  in_pieces(count, 1, [&](std::size_t first, std::size_t last) {
    const std::vector<double> values = read(source, first, last - first);
    sums[first / piece] = std::inner_product(values.begin(), values.end(), values.begin(), 0.0);
  });
  return std::accumulate(sums.begin(), sums.end(), 0.0);
}

}  // namespace hotsoak
