#pragma once

#include <array>
#include <optional>

#include "results/read/cells.hpp"

namespace hotsoak::fleet {

/// What a column holds, under whichever name. Those from `median` on are numbers.
enum class Column : std::uint8_t {
  run_id,
  host,
  device,
  model,
  serial,
  backend,
  workload,
  benchmark,
  dtype,
  params,
  label,
  computed_in,
  threads,
  outcome,
  status,
  unit,
  reference,
  injected,
  reason,
  warnings,
  throttled,
  near_host,
  near_device,
  far_host,
  far_device,
  measured_from,
  driver,
  vbios,
  paced_by_host,
  guests,
  revision,
  codes,
  started,
  median,
  mean,
  min,
  max,
  ci_low,
  ci_high,
  samples,
  samples_checked,
  seconds,
  power_w,
  temperature_c,
  share_of_peak,
  share_of_reference,
  cpu_waited,
  host_cores,
  pcie_width,
  nvlinks,
  end
};

/// Our CSV, or torch-hammer's compact or summary one.
struct TableHeader {
  static constexpr std::size_t absent = std::string_view::npos;

  char separator = ',';
  bool is_ours = false;
  std::size_t width = 0;
  /// The cells that a row needs to reach every required column.
  std::size_t least_width = 0;
  std::array<std::size_t, static_cast<std::size_t>(Column::end)> places{};

  [[nodiscard]] std::size_t place_of(Column column) const {
    return places.at(static_cast<std::size_t>(column));
  }
  [[nodiscard]] Column rate_column() const { return is_ours ? Column::median : Column::mean; }
};

/// Nothing if the line is no header. Throws InputError, without a place, if it is one and lacks a
/// column or has one twice.
std::optional<TableHeader> header_in(std::string_view line);

/// torch-hammer leaves the header out at times. This is it, if the line is plainly a compact row.
std::optional<TableHeader> header_implied_by(std::string_view line);

}  // namespace hotsoak::fleet
