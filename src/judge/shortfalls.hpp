#pragma once

#include <optional>
#include <span>
#include <string>
#include <string_view>
#include <vector>

#include "model/finding.hpp"
#include "model/hardware.hpp"

/// Where one node has less hardware than another.
namespace hotsoak {

struct Amount {
  std::optional<double> Hardware::* member;
  /// For a finding's values.
  std::string_view key;
  /// What follows the number, for people.
  std::string_view noun;
  /// The kind of part that it counts.
  SubjectKind kind;
  /// False if it depends on what a job was granted.
  bool is_installed = true;
  /// Less of that means less of this too, which is then no news.
  std::optional<double> Hardware::* follows = nullptr;
};

struct Shortfall {
  const Amount* amount;
  double own = 0;
  double expected = 0;
};

/// Sizes may be 2% apart, since firmware and kernels reserve a little more or less. One missing
/// memory module of 32 is 3%.
std::vector<Shortfall> shortfalls_of(const Hardware& own, const Hardware& good,
                                     bool installed_only);

/// `7 GPUs and not 8, 480GiB of memory and not 512GiB`.
std::string shortfalls_text(std::span<const Shortfall> shortfalls);
Values values_of(std::span<const Shortfall> shortfalls);

}  // namespace hotsoak
