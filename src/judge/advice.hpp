#pragma once

#include <span>
#include <string>
#include <vector>

#include "model/record.hpp"

/// What a person can do about a fault.
namespace hotsoak {

namespace advice {
inline constexpr const char* cooling = "check its fans, airflow, heat sink and inlet temperature";
inline constexpr const char* power = "check the power supplies and its power cables";
inline constexpr const char* memory =
    "reset the GPU ('nvidia-smi -r') and run 'hotsoak run memtest'; replace it if errors return";
inline constexpr const char* host_memory =
    "find the module in the BMC's event log or with 'ras-mc-ctl --errors', and replace it";
inline constexpr const char* replace = "drain the node and have the GPU replaced";
inline constexpr const char* reseat =
    "power the node off and on; if that does not mend it, reseat the GPU and its riser or bridge";
inline constexpr const char* report =
    "drain the node, save 'nvidia-bug-report.sh' for the vendor, reboot and check again";
}  // namespace advice

/// For a failed Record whose fault came with no advice of its own.
std::string advice_for(const Record& record, const DeviceInfo& device,
                       const std::optional<DataPath>& data_path);

/// One device, link or part at fault.
struct Action {
  std::string device;
  /// Those of `model`, `serial`, `pci_address` and `uuid` that are known.
  Fields identity{};
  Outcome outcome = Outcome::unhealthy;
  /// Its worst failure, and how many it had.
  std::string problem{};
  std::size_t failures = 0;
  std::string advice{};
};

std::vector<Action> actions_for(const Plan& plan, std::span<const Record> results);

}  // namespace hotsoak
