#include "model/evidence.hpp"

namespace hotsoak {

void Evidence::add(Record record) {
  partials.erase(record.case_id);
  if (record.ended_at) open_windows.erase(record.device);
  records.push_back(std::move(record));
}

void Evidence::add(SensorWindow window) {
  open_windows.erase(window.device);
  windows.push_back(std::move(window));
}

void Evidence::add_readings(const SensorWindow& latest) {
  SensorWindow& open = open_windows[latest.device];
  open.device = latest.device;
  open.until = latest.until;
  open.telemetry.append(latest.telemetry);
}

}  // namespace hotsoak
