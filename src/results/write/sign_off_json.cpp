#include "results/write/sign_off_json.hpp"

#include <algorithm>
#include <nlohmann/json.hpp>

#include "model/stored/json_fields.hpp"

namespace hotsoak::fleet {

Json dates_json(const Fleet& fleet, std::span<const Id> runs) {
  if (runs.empty()) return {{"first_run", Json()}, {"last_run", Json()}};
  const auto [first, last] =
      std::ranges::minmax(runs, {}, [&](Id run) { return fleet.runs[run].started; });
  return {{"first_run", utc_text(fleet.runs[first].started)},
          {"last_run", utc_text(fleet.runs[last].started)}};
}

Json gpus_json(const Fleet& fleet, const Host& host) {
  const auto text = [&](Id id) { return text_or_null(std::string(fleet.texts[id])); };
  Json gpus = Json::array();
  for (const Id id : host.devices) {
    const Device& gpu = fleet.devices[id];
    // Its number was another while a GPU was lost.
    const auto is_later_name = [&](Id other) {
      const Device& later = fleet.devices[other];
      return !gpu.serial.empty() && later.serial == gpu.serial && later.last_seen > gpu.last_seen &&
             later.id.value_or(DeviceId{}).uuid == gpu.id.value_or(DeviceId{}).uuid;
    };
    if (!gpu.is_gpu() || gpu.model == none || std::ranges::any_of(host.devices, is_later_name))
      continue;
    const Subject known = fleet.place_of(id).subject;
    gpus.push_back(
        {{"device", gpu.name},
         {"model", text(gpu.model)},
         {"serial", text_or_null(known.serial)},
         {"uuid", text_or_null(known.uuid)},
         {"pci_address", text_or_null(known.pci_address)},
         {"part_number", text(gpu.part_number)},
         {"driver", text(gpu.driver)},
         {"vbios", text(gpu.vbios)},
         {"replaced_by",
          gpu.replaced_by == none ? Json() : Json(fleet.devices[gpu.replaced_by].serial)}});
  }
  return gpus;
}

Json closed_faults_json(const Fleet& fleet) {
  Json all = Json::array();
  for (const ClosedFault& fault : fleet.closed) {
    const Run& retest = fleet.runs[fault.retest];
    Json& json = all.emplace_back(fault.finding);
    json.update({{"mended", utc_text(fault.mended)},
                 {"note", text_or_null(fault.note)},
                 {"replaced_by", text_or_null(fault.new_serial)},
                 {"retest_run_id", fleet.texts[retest.name]},
                 {"retested", utc_text(retest.started)}});
  }
  return all;
}

Json repairs_json(const Fleet& fleet) {
  std::vector<Repair> repairs = fleet.repairs;
  std::ranges::stable_sort(repairs, {}, &Repair::time);
  return repairs;
}

std::string period_text(const Fleet& fleet) {
  const auto period = fleet.period();
  if (!period) return "";
  const std::string first = minute_text(period->first);
  const std::string last = minute_text(period->second);
  return first == last ? ", at " + first + " UTC" : ", from " + first + " to " + last + " UTC";
}

std::string mending_text(const ClosedFault& fault) {
  if (fault.new_serial.empty()) return "repaired: " + fault.note;
  return "replaced by " + fault.new_serial + (fault.note.empty() ? "" : ": " + fault.note);
}

}  // namespace hotsoak::fleet
