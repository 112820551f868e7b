#pragma once

#include <complex>
#include <functional>
#include <span>
#include <string_view>
#include <vector>

#include "base/units.hpp"
#include "device/pattern.hpp"

/// Tools for checking a result against an independent answer. They compute in plain fp64 on the
/// host, one piece at a time, so that no whole array is copied.
namespace hotsoak {

using Complex = std::complex<double>;

/// Reads an array: fills the span with real values, starting at the given index. Several threads
/// call it at once.
using Source = std::function<void(std::size_t, std::span<double>)>;

/// A pattern's values, made afresh on the host.
Source seeded(const Pattern& pattern);

std::vector<double> read(const Source& source, std::size_t first, std::size_t count);

/// The default is exact.
struct Tolerance {
  double absolute = 0;
  double relative = 0;

  /// NaN is never accepted.
  [[nodiscard]] bool accepts(double got, double expected) const {
    return std::abs(got - expected) <= absolute + (relative * std::abs(expected));
  }
};

/// Ends the case as `wrong` unless the tolerance accepts `got`.
void require_close(std::string_view what, double got, double expected, Tolerance tolerance);
void require_close(std::string_view what, Complex got, Complex expected, Tolerance tolerance);

class Checker {
 public:
  /// How many real values a thread handles at a time.
  static constexpr std::size_t piece = 1U << 16U;

  Checker(CpuList cpus, std::function<void()> progress)
      : cpus_(std::move(cpus)), progress_(std::move(progress)) {}

  /// Calls `work(first, last)` in parallel over `items` things of `item_size` real parts each.
  void in_pieces(std::size_t items, std::size_t item_size,
                 const std::function<void(std::size_t, std::size_t)>& work) const;

  /// Compares all `count` real values. `what` is the word for one value in the error message.
  void compare(std::string_view what, std::size_t count, const Source& got, const Source& expected,
               Tolerance tolerance) const;

  [[nodiscard]] double sum_of_squares(const Source& source, std::size_t count) const;

 private:
  CpuList cpus_;
  std::function<void()> progress_;
};

}  // namespace hotsoak
