#include "worker/worker.hpp"

#include <algorithm>
#include <array>

#include "device/backend.hpp"
#include "system/channel.hpp"
#include "system/process.hpp"
#include "system/signals.hpp"
#include "system/topology.hpp"
#include "worker/measure.hpp"

namespace hotsoak {
namespace {

std::unique_ptr<Device> open_device(const DeviceInfo& info, std::optional<int> memory_node) {
  // Before the libraries load: they size their thread pools and place their memory as they do.
  bind_thread(info.cpus);
  // Containers often forbid it. A node's own cores then place its pages by touching them first.
  if (memory_node && !bind_memory(*memory_node)) {
    const auto node = std::ranges::find(info.numa_nodes, *memory_node, &NumaNode::number);
    if (node == info.numa_nodes.end() || node->cpus.empty()) {
      throw CaseError(Outcome::unsupported,
                      "this process may not choose a NUMA node for its memory; in a container, add "
                      "CAP_SYS_NICE");
    }
  }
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
                  .was_suspended = [&] { return resumptions.take().has_value(); },
                  .told_to_finish = [&] { return channel.try_receive().has_value(); }};
  std::unique_ptr<Device> device;
  while (const auto received = channel.receive()) {
    if (std::holds_alternative<message::Finish>(*received)) continue;
    const auto& assignment = std::get<message::Assign>(*received);
    Record record = blank_record(assignment.planned, assignment.device, Outcome::not_run, "");
    try {
      if (!device) {
        Pulse(link).begin("opening the device");
        device = open_device(assignment.device, assignment.planned.memory_node);
      }
      record = measure(assignment, *device, link);
    } catch (const std::exception&) {
      record_current_exception(record);
    }
    channel.send(message::Result{std::move(record)});
  }
}

}  // namespace hotsoak
