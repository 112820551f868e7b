#pragma once

#include <cstddef>
#include <optional>
#include <span>
#include <vector>

namespace hotsoak {

struct Interval {
  double low = 0;
  double high = 0;
  bool operator==(const Interval&) const = default;
};

struct Summary {
  double median = 0;
  double mean = 0;
  double min = 0;
  double max = 0;
  /// The median's 95% confidence interval, which needs at least six values.
  std::optional<Interval> interval{};

  /// How far the interval reaches from the median, as a share of it.
  [[nodiscard]] std::optional<double> uncertainty() const;
  bool operator==(const Summary&) const = default;
};

/// `values` must not be empty.
double median_of(std::vector<double> values);
double median_of_sorted(std::span<const double> values);

/// Summarises any number of values in bounded memory. The mean and the extremes are exact. Past
/// `capacity` values the median comes from an evenly spaced subset.
class Series {
 public:
  static constexpr std::size_t capacity = 8192;

  void add(double value);
  [[nodiscard]] std::size_t size() const { return count_; }
  /// The series must not be empty.
  [[nodiscard]] Summary summary() const;

 private:
  std::vector<double> kept_;
  std::size_t stride_ = 1;
  std::size_t count_ = 0;
  double sum_ = 0;
  double min_ = 0;
  double max_ = 0;
};

}  // namespace hotsoak
