#pragma once

#include <complex>
#include <functional>
#include <span>
#include <string_view>
#include <vector>

#include "base/units.hpp"
#include "device/pattern.hpp"

/// The tools for checking against an independent answer: plain fp64 on the host, a piece at a time,
/// so that no array is ever held twice.
namespace hotsoak {

using Complex = std::complex<double>;

/// Fills its second argument with an array's real parts from the given one on. Called from several
/// threads at once.
using Source = std::function<void(std::size_t, std::span<double>)>;

/// A pattern's values, made afresh on the host.
Source seeded(const Pattern& pattern);

std::vector<double> read(const Source& source, std::size_t first, std::size_t count);

/// The default is exact.
struct Tolerance {
  double absolute = 0;
  double relative = 0;

  /// Never for NaN.
  [[nodiscard]] bool accepts(double got, double expected) const {
    return std::abs(got - expected) <= absolute + (relative * std::abs(expected));
  }
};

/// Ends the case as `wrong` unless the tolerance accepts `got`.
void require_close(std::string_view what, double got, double expected, Tolerance tolerance);
void require_close(std::string_view what, Complex got, Complex expected, Tolerance tolerance);

class Checker {
 public:
  /// Real parts that a thread handles at a time.
  static constexpr std::size_t piece = 1U << 16U;

  Checker(CpuList cpus, std::function<void()> progress)
      : cpus_(std::move(cpus)), progress_(std::move(progress)) {}

  /// Calls `work(first, last)` in parallel over `items` things of `item_size` real parts each.
  void in_pieces(std::size_t items, std::size_t item_size,
                 const std::function<void(std::size_t, std::size_t)>& work) const;

  /// Compares every one of `count` real parts. `what` names one in the reason.
  void compare(std::string_view what, std::size_t count, const Source& got, const Source& expected,
               Tolerance tolerance) const;

  [[nodiscard]] double sum_of_squares(const Source& source, std::size_t count) const;

 private:
  CpuList cpus_;
  std::function<void()> progress_;
};

}  // namespace hotsoak
