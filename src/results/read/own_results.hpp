#pragma once

#include <optional>
#include <span>

#include "model/inventory.hpp"
#include "model/record.hpp"
#include "results/read/intake.hpp"

/// hotsoak's own results, into a Fleet.
namespace hotsoak::fleet {

/// A run as its journal or its JSON holds it, judged.
struct StoredRun {
  /// From JSON it has no cases.
  Plan plan;
  Inventory system{};
  std::vector<Record> results{};
  /// Why it is not known to have ended; empty if it did.
  std::string unfinished{};
  /// Each device's `power_w` and `temperature_c`, in the run's time.
  std::map<std::string, std::vector<TimelinePoint>> sensors{};
};

void add_run(StoredRun run, Intake& intake);

/// The Test of a Record, of which it needs what a row of CSV has. `threads` are a CPU's.
Test test_of(const Record& record, std::size_t threads, bool spans_ranks);

/// Moves a result between hosts from the host that holds it to its two ends.
void place_ends(std::string_view near_host, std::string_view near_device, std::string_view far_host,
                std::string_view far_device, Fleet& fleet, Measurement& measured);

/// The fact, if it has a value.
void add_fact(Fleet& fleet, Id device, std::string_view name, std::string_view value);

}  // namespace hotsoak::fleet
