#include "sensors/network.hpp"

#include <linux/ethtool.h>
#include <linux/sockios.h>
#include <net/if.h>
#include <sys/ioctl.h>
#include <sys/socket.h>

#include <array>

#include "base/text.hpp"
#include "platform/descriptor.hpp"
#include "sensors/facts.hpp"

namespace hotsoak {
namespace {

/// Asks the driver for the firmware version. The socket is only a handle for that request.
std::optional<std::string> firmware_of(const std::string& interface) {
  const Descriptor handle(socket(AF_UNIX, SOCK_DGRAM | SOCK_CLOEXEC, 0));
  ethtool_drvinfo driver{};
  driver.cmd = ETHTOOL_GDRVINFO;
  ifreq request{};
  interface.copy(std::data(request.ifr_name), IFNAMSIZ - 1);
  request.ifr_data = reinterpret_cast<char*>(&driver);
  if (ioctl(handle.number(), SIOCETHTOOL, &request) != 0) return std::nullopt;
  const std::string version = std::data(driver.fw_version);
  return version == "N/A" ? std::nullopt : std::optional(version);
}

/// `ACTIVE` from `4: ACTIVE`.
std::optional<std::string> state_name(const std::optional<std::string>& text) {
  return text ? std::optional(split(*text, ':').back()) : std::nullopt;
}

}  // namespace

std::vector<Fields> network_links(const SystemFiles& files) {
  std::vector<Fields> links;
  for (const auto& folder : files.list("/sys/class/net")) {
    if (!files.exists(folder / "device")) continue;
    Fields& link = links.emplace_back(Fields{{"name", folder.filename()}});
    put_text(link, "state", files.text(folder / "operstate"));
    put_count(link, "speed_mbps", files.number(folder / "speed"));
    put_count(link, "mtu", files.number(folder / "mtu"));
    put_text(link, "driver", files.field(folder / "device/uevent", "DRIVER"));
    put_text(link, "firmware", firmware_of(folder.filename()));
    put_text(link, "pci_address", files.field(folder / "device/uevent", "PCI_SLOT_NAME"));
  }
  return links;
}

std::vector<Fields> rdma_ports(const SystemFiles& files) {
  constexpr std::array error_counters{"symbol_error",
                                      "link_downed",
                                      "link_error_recovery",
                                      "port_rcv_errors",
                                      "local_link_integrity_errors",
                                      "excessive_buffer_overrun_errors"};
  std::vector<Fields> ports;
  for (const auto& adapter : files.list("/sys/class/infiniband")) {
    for (const auto& folder : files.list(adapter / "ports")) {
      Fields& port = ports.emplace_back(
          Fields{{"name", adapter.filename().string() + ':' + folder.filename().string()}});
      put_text(port, "link_layer", files.text(folder / "link_layer"));
      put_text(port, "state", state_name(files.text(folder / "state")));
      put_text(port, "physical_state", state_name(files.text(folder / "phys_state")));
      if (const auto rate = files.number(folder / "rate")) port.set("rate_gbps", *rate);
      put_text(port, "board", files.text(adapter / "board_id"));
      put_text(port, "firmware", files.text(adapter / "fw_ver"));
      put_text(port, "pci_address", files.field(adapter / "device/uevent", "PCI_SLOT_NAME"));
      for (const std::string counter : error_counters) {
        if (const auto count = files.number(folder / "counters" / counter); count > 0.0)
          put_count(port, "errors." + counter, count);
      }
    }
  }
  return ports;
}

}  // namespace hotsoak
