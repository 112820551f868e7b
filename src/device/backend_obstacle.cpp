#include "device/backend.hpp"
#include "platform/file_cleanup.hpp"
#include "platform/installation.hpp"
#include "platform/openmp_files.hpp"
#include "platform/process.hpp"

namespace hotsoak {

std::string backend_obstacle(const std::string& name, bool for_gpu) {
  ChildProcess child(own_executable(), {"hotsoak", "__backend"});
  Channel& channel = child.channel();
  channel.send(message::LoadPlugin{.name = name, .for_gpu = for_gpu});
  // LibTorch is gigabytes of libraries, perhaps on a slow shared file system.
  for (const Stopwatch clock; !channel.closed() && clock.elapsed() < Seconds(300);) {
    if (const auto answer = channel.try_receive()) return std::get<message::Note>(*answer).text;
    wait_for_input(std::array{channel.descriptor()}, Seconds(0.1));
  }
  return "the " + name + " plugin does not load";
}

void report_backend_obstacle() {
  Channel channel = Channel::inherited();
  const auto asked =
      std::get<message::LoadPlugin>(channel.receive().value_or(message::LoadPlugin{}));
  const std::string& name = asked.name;
  std::string obstacle;
  try {
    const FileCleanup cleanup(openmp_files(name));
    const Backend& backend = load_backend(name);
    if (backend.require_release != nullptr) backend.require_release();
    if (asked.for_gpu && backend.can_drive_gpu != nullptr && !backend.can_drive_gpu())
      obstacle =
          "the " + name + " back end's library was not built for any GPU and driver on this node";
  } catch (const Unavailable& error) {
    obstacle = error.what();
  }
  channel.send(message::Note{obstacle});
}

}  // namespace hotsoak
