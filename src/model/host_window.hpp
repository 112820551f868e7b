#pragma once

#include <cstdint>
#include <map>
#include <optional>
#include <set>
#include <span>
#include <string>
#include <string_view>
#include <utility>
#include <vector>

#include "base/units.hpp"
#include "model/inventory.hpp"

namespace hotsoak {

/// A part of the host that is watched during a run, though no case runs on it.
struct HostPart {
  enum class Kind : std::uint8_t { port, pci_device, memory_controller };
  Kind kind = Kind::port;
  /// `mlx5_0:1`, a PCI address or `mc0`.
  std::string name{};
  /// False for a port that is not active, and for a part that has vanished or does not answer.
  bool is_up = true;
  /// A port's Gb/s, or the PCIe lanes of an adapter or a drive.
  double capacity = 0;
  std::map<std::string, double> errors{};
};

std::span<const std::string_view> names_of(HostPart::Kind any);

/// What happened on the host during one stretch of a run.
struct HostWindow {
  /// From the start of the run.
  Seconds until{};
  Seconds length{};
  /// Those that changed, as they stood at the end. Their `errors` are the new ones.
  std::vector<HostPart> parts{};
  /// New rows of the inventory's tables of these names.
  std::vector<Fields> logged_gpu_errors{};
  std::vector<Fields> logged_host_errors{};
  /// Whether the last reading, after the load, never came.
  bool silent = false;
};

/// Turns successive readings of the inventory's changing tables into windows.
class HostChanges {
 public:
  explicit HostChanges(const Inventory& at_start);

  /// A window ends at once if it shows something new. More of the same is gathered for a while, so
  /// that a storm of errors cannot fill the journal.
  std::optional<HostWindow> add(const Inventory& seen, Seconds now);
  /// Ends the window, unless nothing has happened in it.
  std::optional<HostWindow> take();

 private:
  using Key = std::pair<HostPart::Kind, std::string>;

  void add_part(HostPart now, HostPart& last);
  void note(std::string event);

  std::map<Key, HostPart> latest_;
  HostWindow open_;
  Seconds start_{};
  std::set<std::string> known_events_;
  bool has_news_ = false;
};

}  // namespace hotsoak
