#include "sensors/health_survey.hpp"

#include <fcntl.h>

#include <algorithm>

#include "platform/installation.hpp"
#include "platform/timed_receive.hpp"
#include "sensors/gpu_hardware.hpp"

namespace hotsoak {
namespace {

class ProbeAnswers {
 public:
  void take(message::Message heard) {
    std::visit([this](auto& held) { this->hear(held); }, heard);
  }

  [[nodiscard]] bool are_complete() const { return survey_.is_complete && survey_.system; }
  [[nodiscard]] bool probe_stays_behind() const { return stays_behind_; }

  HealthSurvey finish() && {
    for (DeviceInfo& gpu : survey_.gpus.report.gpus) {
      if (!facts_.contains(gpu.name)) {
        survey_.silent_gpus.push_back(gpu.name);
        facts_[gpu.name].set("telemetry_error", "its driver does not answer");
      }
      add_gpu_facts(facts_[gpu.name], gpu);
      // A container may have been given only a slice of it.
      if (gpu.facts().mig && !is_in_container(SystemFiles())) {
        gpu.identity.erase("mig");
        gpu.identity.set("has_slices", true);
      }
    }
    for (auto& [device, window] : windows_) {
      Telemetry seen = window.take();
      for (const std::string& counter : counters_[device]) seen.increases.try_emplace(counter, 0);
      // The driver tells only of Xids that come while it is watched. Earlier ones are in the log.
      const bool has_log = survey_.system && survey_.system->tables.contains("logged_gpu_errors");
      if (!has_log && seen.xids && seen.xids->empty()) seen.xids.reset();
      survey_.readings.push_back({.device = device, .telemetry = std::move(seen)});
    }
    return std::move(survey_);
  }

 private:
  void hear(DriverReport& report) { survey_.gpus.report = std::move(report); }
  void hear(message::HostReading& host) { survey_.system = std::move(host.seen); }
  void hear(message::GpuFacts& gpu) { facts_[gpu.device] = std::move(gpu.facts); }
  void hear(message::LostGpus& lost) { survey_.gpus.lost = std::move(lost.numbers); }
  void hear(message::GpuFiles& files) { survey_.gpus.files = std::move(files); }
  void hear(message::Finish& /*finish*/) { survey_.is_complete = true; }
  void hear(message::StaysBehind& /*stays*/) { stays_behind_ = true; }
  void hear(Reading& reading) {
    windows_[reading.device].add(reading, true);
    for (const auto& [counter, total] : reading.counters) counters_[reading.device].insert(counter);
  }
  void hear(auto& /*other*/) {}

  HealthSurvey survey_{.gpus = {.report = {.state = DriverState::hung}}};
  std::map<std::string, Fields> facts_;
  std::map<std::string, TelemetryWindow> windows_;
  std::map<std::string, std::set<std::string>> counters_;
  bool stays_behind_ = false;
};

}  // namespace

HealthSurvey survey_health(const DeviceInfo& cpu, const std::string& silence_file, Seconds timeout,
                           Deadline deadline) {
  // A probe that stays behind must not keep its caller's pipes open.
  const Descriptor nowhere(open("/dev/null", O_WRONLY | O_CLOEXEC));
  const auto probe = std::make_shared<ChildProcess>(own_executable(),
                                                    std::vector<std::string>{"hotsoak", "__health"},
                                                    deadline.for_processes(), nowhere.number());
  Channel& channel = probe->channel();
  channel.send(message::Watch{.devices = {cpu}, .silence_file = silence_file});

  ProbeAnswers answers;
  for (AwakeClock clock; !answers.are_complete();) {
    auto heard = receive_within(channel, clock, timeout, deadline);
    if (!heard) break;
    answers.take(std::move(*heard));
  }
  const bool is_stuck = !answers.are_complete() && !channel.closed();
  if (is_stuck && !answers.probe_stays_behind()) probe->stop();
  // It may be beyond killing, and the verdict must not wait for that.
  if (is_stuck) probe->leave_behind();

  HealthSurvey survey = std::move(answers).finish();
  if (!survey.is_complete && channel.closed()) {
    survey.gpus.report = {
        .state = DriverState::failing,
        .detail = "the process that reads the sensors " + probe->await_death().describe()};
    survey.silent_gpus.clear();
  }
  if (!is_stuck) survey.gpus.keeper = probe;
  return survey;
}

}  // namespace hotsoak
