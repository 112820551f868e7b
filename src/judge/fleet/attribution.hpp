#pragma once

#include <span>
#include <string>

#include "judge/fleet/fleet.hpp"
#include "model/evidence.hpp"

/// Which test, devices and rules a result belongs to. Journals and rows of CSV share this.
namespace hotsoak::fleet {

/// The Test of a result. `threads` are a CPU's.
Test test_of(const Record& record, std::size_t threads, bool spans_ranks);

/// A sensor's fault is of the host that holds the result, even in a case across hosts.
void keep_sensor_fault_on_host(const Measurement& measured, Test& test);

/// Moves a result between hosts from the host that holds it to its two ends.
void place_ends(const LinkEnd& near, const LinkEnd& far, Fleet& fleet, Measurement& measured);

/// Gives a row the rules that its codes name. With no codes, its outcome chooses one.
void take_codes(std::span<const std::string> codes, Measurement& row);

}  // namespace hotsoak::fleet
