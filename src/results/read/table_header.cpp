#include "results/read/table_header.hpp"

#include <fmt/format.h>

#include <algorithm>

#include "base/errors.hpp"
#include "results/read/torch_hammer.hpp"

namespace hotsoak::fleet {
namespace {

using enum Column;

constexpr std::array<std::pair<std::string_view, Column>, 59> headings{
    {{"run_id", run_id},
     {"host", host},
     {"hostname", host},
     {"device", device},
     {"gpu", device},
     {"model", model},
     {"gpu_model", model},
     {"serial", serial},
     {"backend", backend},
     {"workload", workload},
     {"benchmark", benchmark},
     {"test", benchmark},
     {"dtype", dtype},
     {"params", params},
     {"label", label},
     {"computed_in", computed_in},
     {"revision", revision},
     {"threads", threads},
     {"outcome", outcome},
     {"status", status},
     {"unit", unit},
     {"reference", reference},
     {"injected", injected},
     {"reason", reason},
     {"warnings", warnings},
     {"throttled", throttled},
     {"near_host", near_host},
     {"near_device", near_device},
     {"far_host", far_host},
     {"far_device", far_device},
     {"measured_from", measured_from},
     {"driver", driver},
     {"vbios", vbios},
     {"median", median},
     {"mean", mean},
     {"performance", mean},
     {"min", min},
     {"max", max},
     {"ci95_low", ci_low},
     {"ci95_high", ci_high},
     {"samples", samples},
     {"samples_checked", samples_checked},
     {"seconds", seconds},
     {"runtime_s", seconds},
     {"power_mean_w", power_w},
     {"power_avg_w", power_w},
     {"temperature_max_c", temperature_c},
     {"temp_max_c", temperature_c},
     {"share_of_peak", share_of_peak},
     {"share_of_reference", share_of_reference},
     {"paced_by_host", paced_by_host},
     {"shared_with_guests", guests},
     {"cpu_waited", cpu_waited},
     {"host_cores", host_cores},
     {"codes", codes},
     {"started", started},
     {"pcie_width", pcie_width},
     {"nvlinks", nvlinks},
     {"notes", reason}}};

/// Without any of these, a result could be taken for another's.
std::vector<std::string_view> required_headings(const TableHeader& header, bool is_summary) {
  if (header.is_ours)
    return {"host", "device", "model", "workload", "params", "outcome", "unit", "median"};
  if (is_summary) return {"test", "dtype", "gpu", "performance", "unit"};
  return {"hostname", "gpu", "gpu_model", "benchmark", "dtype", "mean", "unit"};
}

const std::pair<std::string_view, Column>* find_heading(std::string_view key) {
  const auto* found =
      std::ranges::find_if(headings, [&](const auto& one) { return one.first == key; });
  return found == headings.end() ? nullptr : found;
}

std::optional<TableHeader> header_of(const Cells& cells, char separator) {
  std::vector<std::string> keys;
  for (const std::string_view cell : cells.all()) keys.push_back(column_key(cell));
  constexpr std::ptrdiff_t fewest_known = 4;
  if (std::ranges::count_if(keys, [](const auto& key) { return find_heading(key) != nullptr; }) <
      fewest_known)
    return std::nullopt;
  const auto has = [&](std::string_view key) { return std::ranges::count(keys, key) > 0; };
  TableHeader header{
      .separator = separator, .is_ours = has("workload") || has("outcome"), .width = keys.size()};
  header.places.fill(TableHeader::absent);
  const bool is_summary =
      !header.is_ours && !has("benchmark") && (has("test") || has("performance"));
  for (std::size_t at = 0; at < keys.size(); ++at) {
    const auto* heading = find_heading(keys[at]);
    // Anyone's spreadsheet can have gained a column of notes.
    if (heading == nullptr || (keys[at] == "notes" && !is_summary)) continue;
    std::size_t& place = header.places.at(static_cast<std::size_t>(heading->second));
    if (place != TableHeader::absent)
      throw InputError(fmt::format("columns {} ('{}') and {} ('{}') say the same thing; keep one",
                                   place + 1, cells[place], at + 1, cells[at]));
    place = at;
  }
  for (const std::string_view key : required_headings(header, is_summary)) {
    const std::size_t place = header.place_of(find_heading(key)->second);
    if (place == TableHeader::absent)
      throw InputError(fmt::format("the header has no column '{}'; restore it", key));
    header.least_width = std::max(header.least_width, place + 1);
  }
  return header;
}

}  // namespace

std::optional<TableHeader> header_in(std::string_view line) {
  Cells cells;
  for (const char separator : separators) {
    if (line.find(separator) == std::string_view::npos || !cells.split(line, separator)) continue;
    if (const auto header = header_of(cells, separator)) return header;
  }
  return std::nullopt;
}

std::optional<TableHeader> header_implied_by(std::string_view line) {
  const std::string plain =
      "hostname,gpu,gpu_model,serial,benchmark,dtype,iterations,runtime_s,min,mean,max,unit,"
      "power_avg_w,temp_max_c";
  Cells cells;
  if (!cells.split(line, ',') || cells[11].empty() || foreign_unit_of(cells[4]) != cells[11])
    return std::nullopt;
  if (cells.all().size() == 14) return header_in(plain);
  return cells.all().size() == 19 ? header_in(plain + ",,,,,throttled") : std::nullopt;
}

}  // namespace hotsoak::fleet
