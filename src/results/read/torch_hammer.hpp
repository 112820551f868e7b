#pragma once

#include <string>

#include "results/read/collector.hpp"

/// torch-hammer's results, into a Fleet.
namespace hotsoak::fleet {

/// What any of its formats says of one benchmark on one device.
struct ForeignResult {
  std::string_view host;
  /// Its index.
  std::string_view device{};
  std::string_view model{};
  std::string_view serial{};
  /// Any of its names.
  std::string_view benchmark{};
  std::string_view dtype{};
  /// Only JSON has them.
  Fields params{};
  std::string_view unit{};
  double mean = unknown;
  double min = unknown;
  double max = unknown;
  double power_w = unknown;
  double temperature_c = unknown;
  /// Of its readings or iterations.
  double throttled_share = 0;
  Outcome outcome = Outcome::passed;
  std::string_view reason{};
};

void add_foreign(const ForeignResult& result, Id run, Collector& collector);

/// The unit of a benchmark's rate; empty if the name is none of torch-hammer's.
std::string_view foreign_unit_of(std::string_view benchmark);

}  // namespace hotsoak::fleet
