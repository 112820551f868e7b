#pragma once

#include <optional>

#include "model/evidence.hpp"
#include "model/messages.hpp"
#include "platform/signals.hpp"

namespace hotsoak {

/// Hears how the cases of a run are getting on.
class ProgressListener {
 public:
  ProgressListener() = default;
  ProgressListener(const ProgressListener&) = delete;
  ProgressListener& operator=(const ProgressListener&) = delete;
  ProgressListener(ProgressListener&&) = delete;
  ProgressListener& operator=(ProgressListener&&) = delete;
  virtual ~ProgressListener() = default;

  virtual void case_started(const Case& /*planned*/) {}
  virtual void status_changed(const Case& /*planned*/, const message::Heartbeat& /*doing*/) {}
  virtual void sample_taken(const Case& /*planned*/, const message::Sample& /*sample*/) {}
  virtual void reading_taken(const Reading& /*reading*/) {}
  virtual void case_advanced(const Record& /*partial*/, const TimelinePoint& /*latest*/) {}
  /// At least ten times a second.
  virtual void tick() {}
};

/// Takes the evidence of a run too.
class Listener : public ProgressListener {
 public:
  /// A partner's window comes before the record of its case.
  virtual void window_closed(const SensorWindow& window) = 0;
  virtual void host_changed(const HostWindow& window) = 0;
  virtual void case_ended(const Record& record) = 0;
  /// Asked whenever there is nothing left to run: the ids of cases to run once more, ascending.
  virtual std::vector<std::size_t> cases_to_repeat() { return {}; }
};

/// Runs the Plan's cases in worker processes, one for each device, and ends every case that it
/// starts with a Record. Returns the signal that cut the run short, if one did.
std::optional<int> supervise(const Plan& plan, const Inventory& system, SignalQueue& interrupts,
                             Listener& listener);

}  // namespace hotsoak
