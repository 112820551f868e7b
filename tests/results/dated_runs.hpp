#pragma once

#include <fmt/format.h>

#include <nlohmann/json.hpp>

#include "model/stored/json.hpp"
#include "results/fleet_files.hpp"
#include "results/write/journal.hpp"
#include "support/evidence.hpp"

namespace hotsoak::test {

/// Made-up runs and repairs, an hour apart, in the order in which they are added.
class DatedRuns {
 public:
  /// A healthy `check` with three GPUs, whose serials are HOST-0 to HOST-2.
  Evidence& run(const std::string& host) {
    Evidence& run = runs_.emplace_back(healthy_node(3));
    run.plan.host = host;
    run.plan.run_id = std::to_string(runs_.size());
    run.plan.started = utc_text(next_time());
    run.system.facts.set("cpu_model", "Made Up");
    for (DeviceInfo& gpu : run.plan.devices)
      set_serial(gpu, fmt::format("{}-{}", host, gpu.name.back()));
    return run;
  }

  Evidence& health(const std::string& host) {
    Evidence& check = run(host);
    for (const Record& record : check.records)
      check.windows.push_back({.device = record.device, .telemetry = record.telemetry});
    check.plan.cases.clear();
    check.records.clear();
    check.plan.look_back.emplace();
    return check;
  }

  static void set_serial(DeviceInfo& gpu, const std::string& serial) {
    gpu.identity.merge({{"serial", serial}, {"uuid", "GPU-" + serial}});
  }

  void repair(const std::string& host, const std::string& device = "") {
    Json line{{"type", "repair"}, {"schema_version", 1}};
    line.update(Repair{.host = host, .time = next_time(), .note = "new fan", .device = device});
    files_[fmt::format("repair{}.jsonl", files_.size())] = dump(line) + '\n';
  }

  [[nodiscard]] Files files() const {
    Files all = files_;
    for (const Evidence& one : runs_) all[journal_name(one.plan)] = journal_text(one);
    return all;
  }

  [[nodiscard]] fleet::Fleet report() const { return judged(files(), {.wants_history = true}); }

 private:
  UtcTime next_time() { return time_ += Seconds(3600); }

  std::deque<Evidence> runs_;
  Files files_;
  UtcTime time_{Seconds(1.8e9)};
};

inline void make_wrong(Record& record) {
  record.outcome = Outcome::wrong;
  record.reason = "a bit flipped";
  record.metrics.clear();
}

}  // namespace hotsoak::test
