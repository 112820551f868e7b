#include "worker/worker.hpp"

#include <array>

#include "device/backend.hpp"
#include "system/channel.hpp"
#include "system/process.hpp"
#include "system/signals.hpp"
#include "system/topology.hpp"
#include "worker/measure.hpp"

namespace hotsoak {
namespace {

std::unique_ptr<Device> open_device(const DeviceInfo& info) {
  // Before the libraries load: they size their thread pools and place their memory as they do.
  bind_thread(info.cpus);
  set_library_environment(info.cpus.size());
  return load_backend(info.backend).open(info);
}

}  // namespace

void serve_cases() {
  Channel channel = Channel::inherited();
  SignalQueue resumptions(std::array{SIGCONT});
  const Link link{.send = [&](const message::Message& sent) { channel.send(sent); },
                  .start_together =
                      [&] {
                        channel.send(message::Ready{});
                        if (!channel.receive()) throw Unavailable("the supervisor has gone");
                      },
                  .was_suspended = [&] { return resumptions.take().has_value(); }};
  std::unique_ptr<Device> device;
  while (const auto received = channel.receive()) {
    const auto& assignment = std::get<message::Assign>(*received);
    Record record = blank_record(assignment.planned, assignment.device, Outcome::not_run, "");
    try {
      if (!device) {
        Pulse(link).begin("opening the device");
        device = open_device(assignment.device);
      }
      record = measure(assignment, *device, link);
    } catch (const std::exception&) {
      record_current_exception(record);
    }
    channel.send(message::Result{std::move(record)});
  }
}

}  // namespace hotsoak
