#pragma once

#include <optional>
#include <span>
#include <string>
#include <vector>

#include "results/write/writers.hpp"
#include "run/supervisor/supervisor.hpp"

namespace hotsoak {

/// Shows a run as it goes. It hears the progress of cases, and their results once they are judged.
class Observer : public ProgressListener {
 public:
  /// Every output has been opened. `findings` are those from before any load.
  virtual void run_started(std::span<const Finding> /*findings*/) {}
  /// At once, so its speed has not yet been compared with its siblings'.
  virtual void case_ended(const CaseResult& /*result*/) {}
  /// For outputs that cannot take a line back. A result comes when its siblings have reported, or
  /// if it then looks slow, when the run is over. It comes again only if its outcome changes. Cases
  /// that never began are left out.
  virtual void results_settled(std::span<const CaseResult> /*results*/) {}
  /// The worst of a case that has just failed.
  virtual void fault_found(const Finding& /*fault*/) {}
  /// An output cannot be written just now, and will be tried again.
  virtual void output_failed(const std::string& /*problem*/) {}
};

struct Conclusion {
  RunResult result;
  std::optional<int> signal{};
  /// Outputs that could not be written whole by the end of the run.
  std::vector<std::string> output_errors{};
};

/// Has the Plan run and judged, saving the evidence as it arrives. A Plan with no case leaves its
/// journal and outputs too. Throws InputError, before any work, if an output cannot be written.
Conclusion execute(const Plan& plan, const Inventory& system, SignalQueue& interrupts,
                   Observer& observer);

}  // namespace hotsoak
