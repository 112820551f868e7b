#pragma once

#include <optional>

#include "core/messages.hpp"
#include "system/signals.hpp"

namespace hotsoak {

/// Hears of a run as it goes.
class Listener {
 public:
  Listener() = default;
  Listener(const Listener&) = delete;
  Listener& operator=(const Listener&) = delete;
  Listener(Listener&&) = delete;
  Listener& operator=(Listener&&) = delete;
  virtual ~Listener() = default;

  virtual void case_started(const Case& planned) = 0;
  virtual void sample_taken(const Case& planned, const message::Sample& sample) = 0;
  virtual void case_advanced(const Record& partial) = 0;
  virtual void case_ended(const Record& record) = 0;
  /// About ten times a second.
  virtual void tick() = 0;
};

/// Runs the Plan's cases in worker processes, one for each device, and ends every case that it
/// starts with a Record. Returns the signal that cut the run short, if one did.
std::optional<int> supervise(const Plan& plan, SignalQueue& interrupts, Listener& listener);

}  // namespace hotsoak
