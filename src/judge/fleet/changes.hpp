#pragma once

#include <optional>
#include <string>
#include <vector>

#include "judge/fleet/fleet.hpp"

/// Two judged fleets side by side. It judges nothing.
namespace hotsoak::fleet {

/// One case's median, before and now.
struct Change {
  std::string title;
  std::string unit{};
  std::string old_model{};
  std::string model{};
  double before = 0;
  double now = 0;
  /// The largest share by which chance would move it.
  double noise = 0;
  /// A host's devices' rates together, over its price for an hour.
  std::optional<double> before_per_price{};
  std::optional<double> now_per_price{};

  [[nodiscard]] double share() const { return (now / before) - 1; }
  [[nodiscard]] bool is_beyond_noise() const;
};

/// One device against itself, or against the one that had its name in its host.
struct DeviceChange {
  /// In the newer results.
  Subject device;
  /// Set if it was another GPU, or was in another host.
  std::string old_serial{};
  std::string old_host{};
  Change change;
};

struct Changes {
  /// The greatest loss first.
  std::vector<Change> rates;
  /// Versions, sizes and hosts' verdicts, as sentences.
  std::vector<std::string> others{};
  /// Tests with nothing to compare with.
  std::size_t only_before = 0;
  std::size_t only_now = 0;
  /// Those beyond noise, the greatest loss first, and how many rates were compared.
  std::vector<DeviceChange> devices{};
  std::size_t device_rates = 0;
};

/// Compares each test with the same test in `before`. If there is none, it takes the same case on
/// hardware that only `before` has.
Changes changes_between(const Fleet& before, const Fleet& now);

}  // namespace hotsoak::fleet
