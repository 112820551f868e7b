#pragma once

#include <array>
#include <map>
#include <optional>
#include <span>
#include <string>
#include <vector>

#include "model/plan.hpp"

/// What devices of a model should do. A user's baseline and the built-in table have this one form.
namespace hotsoak {

/// These change the work, and a case or a baseline that has them off does not list them.
inline constexpr std::array attention_switches{"fused", "causal", "backward"};

/// The cases that a figure is for.
struct CaseFilter {
  std::string workload;
  /// Empty is any.
  std::string backend{};
  /// The values, as text, that each parameter may have. Those not named may have any.
  std::map<std::string, std::vector<std::string>> params{};
  Fields at_least{};
  Fields multiple_of{};

  [[nodiscard]] bool accepts(const Case& planned, const DeviceInfo& device) const;
};

struct ExpectedRate {
  CaseFilter filter;
  std::string unit{};
  double rate = 0;
  /// Below this share of the rate a device is slow.
  double floor_share = 0;
  std::string source{};
  /// For a rate that is proportional to them, the NVLinks that it was measured with.
  std::optional<double> nvlinks{};
  /// `baseline.yaml:12`.
  std::string origin{};
};

struct ModelBaseline {
  /// A device matches by any of these: a whole name, in any letter case and with `*` for any text;
  /// a PCI device id; or a part of its name or of a CPU's architecture, as torch-hammer has it.
  std::vector<std::string> names;
  std::vector<std::string> pci_ids{};
  std::string name_part{};
  /// The power limit that its rates were measured at.
  std::optional<double> watts{};
  /// `pcie_width` and `nvlinks`.
  Fields links{};
  /// By the name of a Limit: GFLOP/s, or for `memory` GB/s.
  std::map<std::string, Peak> peaks{};
  std::vector<ExpectedRate> rates{};

  /// Whether it is meant to judge links alone, and no speed.
  [[nodiscard]] bool has_only_links() const { return rates.empty() && !links.empty(); }
};

struct Baseline {
  std::vector<ModelBaseline> models;
  /// What its file holds that cannot be used.
  std::vector<std::string> warnings{};

  /// All that it says of the device; nothing if no model matches.
  [[nodiscard]] std::optional<ModelBaseline> for_device(const DeviceInfo& device) const;
};

/// Notes in the device's identity how many PCIe lanes and NVLinks the baseline has.
void expect_links_of(const ModelBaseline& model, DeviceInfo& device);

/// `value` in the unit `to`; nothing unless the two differ only by an SI prefix.
std::optional<double> convert(double value, std::string_view from, std::string_view to);

/// The reference that the most specific of the model's rates gives the case, in one of its `units`.
/// Throws InputError if that rate has a unit unlike all of them.
std::optional<Reference> reference_for(const ModelBaseline& model, const Case& planned,
                                       const DeviceInfo& device,
                                       std::span<const std::string> units);

/// The share of a whole GPU at its usual power limit that the device can be held to; nothing if
/// that cannot be said, as of a virtual GPU.
std::optional<double> share_of_whole(const ModelBaseline& model, const DeviceInfo& device);

}  // namespace hotsoak
