#include "run/worker/cpu_limit.hpp"

#include <thread>

#include "platform/installation.hpp"
#include "platform/process.hpp"
#include "run/worker/worker.hpp"

namespace hotsoak {

std::optional<Peak> measure_cpu_limit_apart(const DeviceInfo& cpu, const std::string& name) {
  // LibTorch's threads spin for 200 ms after their last work, and would lower the limit.
  std::this_thread::sleep_for(std::chrono::milliseconds(250));
  ChildProcess child(own_executable(), {"hotsoak", "__cpu-limit"});
  child.channel().send(message::Watch{.devices = {cpu}});
  child.channel().send(message::Note{name});
  const auto answer = child.channel().receive();
  return answer ? std::get<message::Result>(*answer).record.peak : std::nullopt;
}

void report_cpu_limit() {
  Channel parent = Channel::inherited();
  const auto asked = parent.receive();
  const auto name = parent.receive();
  if (!asked || !name) return;
  DeviceInfo cpu = std::get<message::Watch>(*asked).devices.front();
  cpu.backend = "cpu";
  Record found;
  try {
    const std::unique_ptr<Device> device = open_device(cpu, std::nullopt);
    // The device keeps its best. One measurement can be far too low on a shared host.
    for (int round = 0; round < 3; ++round)
      found.peak = device->measure_limit(std::get<message::Note>(*name).text);
  } catch (const std::exception&) {
    // The case has been verified and timed. It only goes without its share of the peak.
    found.peak.reset();
  }
  parent.send(message::Result{found});
}

}  // namespace hotsoak
