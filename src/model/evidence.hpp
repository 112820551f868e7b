#pragma once

#include <map>
#include <set>
#include <string>
#include <vector>

#include "model/host_window.hpp"
#include "model/inventory.hpp"
#include "model/record.hpp"

namespace hotsoak {

/// What one device's sensors showed while it had no case of its own.
struct SensorWindow {
  std::string device;
  /// Its end, from the start of the run. It begins where the device's last window or record ended.
  Seconds until{};
  /// The case in which the device was a partner, if any.
  std::optional<std::size_t> case_id{};
  Telemetry telemetry{};
};

/// All that was seen in one run. It only grows, and the judge never changes it.
struct Evidence {
  Plan plan;
  Inventory system{};
  /// Every run of every case, in the order in which they ended.
  std::vector<Record> records{};
  /// The latest figures of long cases that have not ended, by case.
  std::map<std::size_t, Record> partials{};
  std::vector<SensorWindow> windows{};
  /// Each device's readings since its last record or window. A killed run leaves some.
  std::map<std::string, SensorWindow> open_windows{};
  /// Only the stretches in which something happened.
  std::vector<HostWindow> host_windows{};
  /// False while the run goes on, and so after it was killed.
  bool finished = false;
  /// The signal that ended it early.
  std::string interrupted_by{};

  void add(Record record);
  void add(SensorWindow window);
  /// Adds some readings to their device's open window.
  void add_readings(const SensorWindow& latest);
};

}  // namespace hotsoak
