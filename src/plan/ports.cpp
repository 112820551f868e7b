#include "plan/ports.hpp"

#include <algorithm>
#include <map>
#include <thread>

#include "platform/installation.hpp"
#include "platform/process.hpp"
#include "platform/timed_receive.hpp"
#include "sensors/ports.hpp"

namespace hotsoak {
namespace {

/// If the child hangs or dies, an adapter may be at fault. The ports then stay in the plan.
void open_with_ucx(std::vector<Port>& ports) {
  ChildProcess child(own_executable(), {"hotsoak", "__ports"});
  child.channel().send(message::Ports{ports});
  AwakeClock clock;
  if (const auto answer = receive_within(child.channel(), clock, Seconds(60)))
    ports = std::get<message::Ports>(*answer).ports;
}

/// Another job's traffic would make a healthy port look slow.
void leave_out_busy(std::span<Port> ports) {
  const SystemFiles files;
  std::vector<double> before;
  for (const Port& port : ports) before.push_back(bytes_through(files, port));
  const Stopwatch clock;
  std::this_thread::sleep_for(Seconds(0.1));
  for (std::size_t i = 0; i < ports.size(); ++i) {
    const double gbps =
        8e-9 * (bytes_through(files, ports[i]) - before[i]) / clock.elapsed().count();
    if (ports[i].is_usable() && gbps > 0.1 * ports[i].rate_gbps)
      ports[i].obstacle = "other traffic is using it";
  }
}

/// The next and the one before, so that a slow port has two witnesses.
void choose_partners(std::span<Port> ports) {
  std::map<std::string, std::vector<Port*>> kinds;
  for (Port& port : ports) {
    if (port.is_usable()) kinds[port.kind].push_back(&port);
  }
  for (const auto& [kind, like] : kinds) {
    for (std::size_t i = 0; i < like.size() && like.size() > 1; ++i) {
      like[i]->partners = {like[(i + 1) % like.size()]->name};
      if (like.size() > 2)
        like[i]->partners.push_back(like[(i + like.size() - 1) % like.size()]->name);
    }
  }
}

}  // namespace

void attach_ports(std::span<DeviceInfo> devices, bool tries_them) {
  std::vector<Port> ports = describe_ports(SystemFiles(), devices);
  if (tries_them && std::ranges::any_of(ports, &Port::is_usable)) {
    leave_out_busy(ports);
    open_with_ucx(ports);
  }
  choose_partners(ports);
  for (DeviceInfo& device : devices) {
    std::ranges::copy_if(ports, std::back_inserter(device.ports), [&](const Port& port) {
      return !device.is_gpu() || port.gpu == device.name;
    });
  }
}

}  // namespace hotsoak
