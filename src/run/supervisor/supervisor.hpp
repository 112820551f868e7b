#pragma once

#include <optional>

#include "model/messages.hpp"
#include "platform/signals.hpp"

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

  virtual void case_started(const Case& /*planned*/) {}
  virtual void status_changed(const Case& /*planned*/, const message::Heartbeat& /*doing*/) {}
  virtual void sample_taken(const Case& /*planned*/, const message::Sample& /*sample*/) {}
  virtual void reading_taken(const Reading& /*reading*/) {}
  virtual void case_advanced(const Record& /*partial*/, const TimelinePoint& /*latest*/) {}
  virtual void case_ended(const Record& record) = 0;
  /// An output cannot be written just now, and will be tried again.
  virtual void output_failed(const std::string& /*problem*/) {}
  /// Asked whenever there is nothing left to run: the ids of cases to run once more, ascending.
  virtual std::vector<std::size_t> cases_to_repeat() { return {}; }
  /// Whether a GPU of a link has NVLinks down that should be up.
  virtual bool lacks_nvlinks(const DeviceInfo& /*gpu*/, const Telemetry& /*seen*/) { return false; }
  /// At least ten times a second.
  virtual void tick() {}
};

/// Runs the Plan's cases in worker processes, one for each device, and ends every case that it
/// starts with a Record. Returns the signal that cut the run short, if one did.
std::optional<int> supervise(const Plan& plan, SignalQueue& interrupts, Listener& listener);

}  // namespace hotsoak
