// The error counters of PCIe, NVLink, xGMI and C2C.
#include "judge/rules/link_errors.hpp"

#include <fmt/format.h>

#include <array>

#include "judge/counters.hpp"
#include "judge/remedies.hpp"

namespace hotsoak {

constexpr Rule pcie_errors{.code = "pcie.errors",
                           .severity = Severity::warning,
                           .meaning = "A PCIe link counted or logged errors that were not fatal.",
                           .certainty = "No data was lost. A large number suggests a bad contact.",
                           .remedy = remedy::watch,
                           .threshold = allowed_count};

constexpr Rule pcie_fatal{
    .code = "pcie.fatal",
    .meaning = "A PCIe link had a fatal error, during the run or recently in the kernel log.",
    .certainty = "Likely a bad contact, riser or device, unless someone removed a drive.",
    .remedy = remedy::reseat_card,
    .threshold =
        Threshold{.name = "per_minute", .help = "The most errors allowed on a link in any minute"}};

namespace {

constexpr Rule pcie_replays{
    .code = "pcie.replays",
    .severity = Severity::warning,
    .meaning = "A GPU's PCIe link retransmitted packets (replays) during the run.",
    .certainty = "No data was lost. A large number suggests a bad contact.",
    .remedy = remedy::watch,
    .threshold = allowed_count};

constexpr Rule pcie_replay_storm{
    .code = "pcie.replay-storm",
    .meaning = "A GPU's PCIe link retransmitted more packets (replays) than a healthy link does.",
    .certainty = "Likely a bad contact or riser. No data was lost.",
    .remedy = remedy::reseat_gpu,
    .threshold = Threshold{
        .name = "per_minute",
        .usual = 80,
        .help = "The most replays allowed in any minute. DCGM's PCIe test fails above 80"}};

constexpr Rule pcie_error_storm{
    .code = "pcie.error-storm",
    .meaning =
        "The PCIe link of a GPU, an adapter or a drive corrected more errors than a healthy link "
        "does.",
    .certainty = "Likely a bad contact or riser. No data was lost.",
    .remedy = remedy::reseat_card,
    .threshold = Threshold{
        .name = "per_15_minutes",
        .usual = 480,
        .help = "The most errors allowed in any 15 minutes. This is DCGM's limit under load"}};

constexpr Rule nvlink_errors{
    .code = "nvlink.errors",
    .severity = Severity::warning,
    .meaning =
        "A GPU's NVLinks counted CRC errors during the run, or its xGMI links corrected errors.",
    .certainty = "No data was lost. A large number suggests a bad contact.",
    .remedy = remedy::watch,
    .threshold = allowed_count};

constexpr Rule nvlink_error_storm{
    .code = "nvlink.error-storm",
    .meaning = "A GPU's NVLinks or xGMI links corrected more errors than healthy links do.",
    .certainty = "Likely the GPU's seating, a bridge or a switch. No data was lost.",
    .remedy = remedy::reseat_gpu,
    .threshold =
        Threshold{.name = "per_minute",
                  .usual = 6000,
                  .help = "The most errors allowed in any minute. DCGM fails at 100 per second"}};

constexpr Threshold none_for_dcgm{
    .name = "per_minute", .help = "The most errors allowed in any minute. DCGM allows none"};

constexpr Rule nvlink_replays{
    .code = "nvlink.replays",
    .meaning = "A GPU's NVLinks retransmitted packets (replays) during the run.",
    .certainty = "Likely the GPU's seating, a bridge or a switch.",
    .remedy = remedy::reseat_gpu,
    .threshold = none_for_dcgm};

constexpr Rule nvlink_recoveries{.code = "nvlink.recoveries",
                                 .meaning = "One of a GPU's NVLinks had to retrain during the run.",
                                 .certainty = "Likely the GPU's seating, a bridge or a switch.",
                                 .remedy = remedy::reseat_gpu,
                                 .threshold = none_for_dcgm};

constexpr Rule nvlink_symbol_errors{
    .code = "nvlink.symbol-errors",
    .meaning =
        "A GPU's NVLink 5 counted errors that its error correction could not fix, or its bit error "
        "rate is above DCGM's limit of 1 in 10^12. On AMD, a GPU's xGMI links have had uncorrected "
        "errors since the driver was loaded.",
    .certainty = "Likely the GPU's seating, a cable cartridge or a switch.",
    .remedy = remedy::reseat_gpu,
    .threshold = none_for_dcgm};

constexpr Rule c2c_errors{
    .code = "grace.link-errors",
    .severity = Severity::warning,
    .meaning = "The links between a GPU and its Grace CPU counted CRC errors or replays.",
    .certainty = "No data was lost.",
    .remedy = remedy::watch,
    .threshold = allowed_count};

constexpr Rule c2c_error_storm{
    .code = "grace.link-error-storm",
    .meaning =
        "The links between a GPU and its Grace CPU counted more errors than healthy links do.",
    .certainty = "Likely the module. No data was lost.",
    .remedy = remedy::reboot,
    .threshold = Threshold{.name = "per_minute",
                           .usual = 6000,
                           .help = "The most errors allowed in any minute. NVIDIA gives no limit, "
                                   "so this is DCGM's limit for NVLink"}};

constexpr RateLimit corrected_on_pcie{"corrected PCIe errors", &pcie_error_storm, Seconds(900),
                                      &pcie_errors};
constexpr RateLimit fatal_on_pcie{"fatal PCIe errors", &pcie_fatal};
constexpr Seconds a_minute{60};

constexpr std::array<std::pair<const char*, RateLimit>, 8> limits_of_gpus{
    {{"pcie_replays", {"PCIe replays", &pcie_replay_storm, a_minute, &pcie_replays}},
     {"pcie_corrected", corrected_on_pcie},
     {"pcie_fatal", fatal_on_pcie},
     {"xgmi_uncorrected", {"uncorrected xGMI errors", &nvlink_symbol_errors}},
     {"nvlink_replays", {"NVLink replays", &nvlink_replays}},
     {"nvlink_recoveries", {"NVLink recoveries", &nvlink_recoveries}},
     {"nvlink_symbol_errors", {"NVLink symbol errors", &nvlink_symbol_errors}},
     {"c2c_errors", {"C2C errors", &c2c_error_storm, a_minute, &c2c_errors}}}};

void test_link_errors(const Node& node, Findings& findings) {
  for (const auto& [counter, limit] : limits_of_gpus) {
    for (const std::vector<Rise>& rises : rises_of_devices(node, counter))
      test_rises(limit, rises, findings);
  }
  const std::string corrected = fmt::format("{} errors", traits_of(node.gpu_kind()).interconnect);
  for (const std::vector<Rise>& rises : rises_of_devices(node, "nvlink_errors"))
    test_rises({corrected, &nvlink_error_storm, a_minute, &nvlink_errors}, rises, findings);
  for (const NodeDevice& gpu : node.devices()) {
    if (const double count = gpu.facts.xgmi_uncorrected; count > 0)
      findings.add(
          nvlink_symbol_errors, gpu.place.before_load("ecc"),
          fmt::format("uncorrected xGMI errors since the driver was loaded: {:.0f}", count),
          {{"count", count}, {"limit", 0}});
  }
  for (const NodeReadings& readings : node.readings()) {
    constexpr double highest_rate = 1e-12;
    const double rate = readings.seen->gauge("nvlink_bit_error_rate").value_or(Gauge{}).max;
    // The rate comes as one digit and a power of ten, which rounding can put just above the limit.
    if (rate > 1.5 * highest_rate)
      findings.add(nvlink_symbol_errors, readings.place,
                   fmt::format("an NVLink's bit error rate is {:.0e}", rate),
                   {{"bit_error_rate", rate}, {"limit", highest_rate}});
  }
  if (node.evidence().host_windows.empty() && !node.plan().look_back) return;
  for (const PciFacts& device : node.pci_devices()) {
    const std::string& address = device.pci_address;
    if (!device.is_needed() && node.find_device_at(address) == nullptr) continue;
    const Place place = node.place_on_bus(address);
    test_rises(corrected_on_pcie, rises_of_part(node, address, "corrected", place), findings);
    test_rises(fatal_on_pcie, rises_of_part(node, address, "fatal", place), findings);
  }
}

}  // namespace

RuleFamily link_errors_rules() {
  return {.rules = {&pcie_replays, &pcie_replay_storm, &pcie_errors, &pcie_error_storm, &pcie_fatal,
                    &nvlink_errors, &nvlink_error_storm, &nvlink_replays, &nvlink_recoveries,
                    &nvlink_symbol_errors, &c2c_errors, &c2c_error_storm},
          .test_node = test_link_errors};
}

}  // namespace hotsoak
