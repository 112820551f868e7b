#pragma once

#include "cli/terminal/syslog.hpp"
#include "compat/torch_hammer/exports.hpp"
#include "compat/torch_hammer/narration.hpp"
#include "compat/torch_hammer/sensors.hpp"
#include "run/recorder/recorder.hpp"

#include <set>

namespace hotsoak::compat::hammer {

/// Hears the run and feeds each of torch-hammer's outputs.
class Reporter : public Observer {
 public:
  /// Throws InputError if an output cannot be opened.
  Reporter(const Translation& translation, const Inventory& system, OutputErrors& errors);

  void run_started(std::span<const Finding> findings) override;
  void case_started(const Case& planned) override;
  void sample_taken(const Case& planned, const message::Sample& sample) override;
  void reading_taken(const Reading& reading) override;
  void case_ended(const CaseResult& record) override;
  void results_settled(std::span<const CaseResult> records) override;
  void tick() override { exports_.update_if_due(); }

  void finish(const Conclusion& conclusion);

 private:
  /// What has been heard of a case whose result is not yet final.
  struct Track {
    LateMeans means;
    double per_rate = 1;
    std::vector<Iteration> iterations{};
    /// Of which iterations one is kept.
    std::size_t stride = 1;
  };

  struct Watched {
    Progress progress;
    TelemetryWindow whole_run{};
    /// The case that it is sampling.
    std::optional<std::size_t> loaded_by{};
  };

  void print_if_compact(const std::string& text);
  void end_syslog(const Judgement& judgement);

  const Translation* translation_;
  OutputErrors* errors_;
  Results results_;
  Syslog syslog_;
  Log log_;
  Exports exports_;
  /// The cases that have been measured at least once.
  std::set<std::size_t> ended_;
  std::map<std::size_t, Track> tracks_;
  std::map<std::string, Watched> watched_;
};

}  // namespace hotsoak::compat::hammer
