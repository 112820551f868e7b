#include "sensors/survey.hpp"

#include <algorithm>
#include <map>

#include "platform/installation.hpp"
#include "platform/process.hpp"
#include "platform/timed_receive.hpp"
#include "sensors/pci.hpp"

namespace hotsoak {
namespace {

/// Up to `expected` messages: fewer if the child dies or the time runs out.
std::vector<message::Message> collect(ChildProcess& child, std::size_t expected, Seconds timeout,
                                      Deadline deadline) {
  std::vector<message::Message> messages;
  for (AwakeClock clock; messages.size() < expected;) {
    auto heard = receive_within(child.channel(), clock, timeout, deadline);
    if (!heard) break;
    messages.push_back(std::move(*heard));
  }
  return messages;
}

DriverReport ask_driver(ChildProcess& child, const std::string& backend, Seconds timeout,
                        Deadline deadline) {
  const Stopwatch waited;
  child.channel().send(message::LoadPlugin{.name = backend});
  auto messages = collect(child, 1, timeout, deadline);
  const bool has_loaded = !messages.empty();
  if (has_loaded && std::holds_alternative<message::Heartbeat>(messages.front()))
    messages = collect(child, 1, timeout, deadline);
  if (!messages.empty()) return std::get<DriverReport>(messages.front());
  // A slow file system or a memory limit is not a hardware fault.
  if (child.channel().closed()) {
    const ExitStatus status = child.await_death();
    return {.state = has_loaded && !status.for_memory ? DriverState::crashed
                                                      : DriverState::plugin_does_not_load,
            .detail = "the process that lists the GPUs " + status.describe()};
  }
  const std::optional<DeviceKind> kind = kind_driven_by(backend);
  if (!has_loaded)
    return {.state = DriverState::plugin_does_not_load,
            .detail = std::string(kind ? traits_of(*kind).runtime : "LibTorch") +
                      "'s libraries did not load within --driver-timeout"};
  return {.state = DriverState::hung,
          .detail = "the GPU driver was silent for " +
                    format_duration(std::min(timeout, waited.elapsed())) +
                    " while listing the GPUs"};
}

}  // namespace

void add_gpu_facts(const Fields& facts, DeviceInfo& gpu) {
  for (const auto& [key, value] : facts) {
    if (key == "free_memory_bytes") {
      gpu.free_memory = std::min(gpu.memory, Bytes{facts.count(key)});
    } else if (key == "model_suffix") {
      gpu.model += ' ' + facts.text(key);
    } else if (key == "lost") {
      gpu.fault = {.outcome = Outcome::unhealthy,
                   .reason = "the GPU is lost: it has fallen off the bus",
                   .cause = Fault::Cause::lost};
    } else {
      gpu.identity.set(key, value);
    }
  }
  add_slot_facts(SystemFiles(), gpu.identity);
}

Seconds telemetry_patience(Seconds timeout) { return std::min(timeout, Seconds(30)); }

GpuSurvey survey_gpus(const std::string& backend, const GpuHardware& hardware, Seconds timeout,
                      Deadline deadline) {
  ChildProcess lister(own_executable(), {"hotsoak", "__discover"}, deadline.for_processes());
  GpuSurvey survey{.report = ask_driver(lister, backend, timeout, deadline)};
  if (survey.report.state == DriverState::hung) return survey;
  std::vector<DeviceInfo>& gpus = survey.report.gpus;
  const message::Watch question{.devices = gpus, .unlisted = hardware.gpus_but(gpus)};
  survey.keeper = std::make_shared<ChildProcess>(own_executable(),
                                                 std::vector<std::string>{"hotsoak", "__describe"},
                                                 deadline.for_processes());
  ChildProcess& child = *survey.keeper;
  child.channel().send(question);
  std::map<std::string, Fields> facts;
  for (const DeviceInfo& gpu : gpus)
    facts[gpu.name].set("telemetry_error",
                        std::string(traits_of(gpu.id().kind).sensor_source) + " does not answer");
  for (const auto& heard : collect(child, gpus.size() + 2, timeout, deadline)) {
    if (const auto* described = std::get_if<message::GpuFacts>(&heard))
      facts[described->device] = described->facts;
    if (const auto* lost = std::get_if<message::LostGpus>(&heard)) survey.lost = lost->numbers;
    if (const auto* files = std::get_if<message::GpuFiles>(&heard)) survey.files = *files;
  }
  for (DeviceInfo& gpu : gpus) add_gpu_facts(facts[gpu.name], gpu);
  // The lister has files to remove.
  lister.ask_to_end(Seconds(1));
  return survey;
}

}  // namespace hotsoak
