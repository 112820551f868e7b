#include "device/plugin_trial.hpp"

#include <fmt/format.h>

#include "base/errors.hpp"
#include "device/backend.hpp"
#include "device/plugin.hpp"
#include "platform/file_cleanup.hpp"
#include "platform/installation.hpp"
#include "platform/openmp_files.hpp"
#include "platform/timed_receive.hpp"

namespace hotsoak {
namespace {

void require_usable(const message::LoadPlugin& request) {
  const FileCleanup cleanup(openmp_files(request.name));
  if (!request.as_backend) {
    load_plugin(request.name);
    return;
  }
  const Backend& backend = load_backend(request.name);
  if (backend.require_release != nullptr) backend.require_release();
  if (request.for_gpu && backend.can_drive_gpu != nullptr && !backend.can_drive_gpu())
    throw Unavailable(
        fmt::format("the {} back end's library was not built for any GPU and driver on this node",
                    request.name));
}

}  // namespace

PluginTrial::PluginTrial(const message::LoadPlugin& request)
    : name_(request.name), child_(own_executable(), {"hotsoak", "__try"}) {
  child_.channel().send(request);
}

std::string PluginTrial::problem(AwakeClock& clock, Seconds patience) {
  if (const auto answer = receive_within(child_.channel(), clock, patience))
    return std::get<message::Note>(*answer).text;
  if (child_.channel().closed()) return fmt::format("the {} plugin crashes as it loads", name_);
  return fmt::format("the {} plugin has not loaded in {}", name_, format_duration(patience));
}

void try_plugin() {
  Channel channel = Channel::inherited();
  try {
    require_usable(
        std::get<message::LoadPlugin>(channel.receive().value_or(message::LoadPlugin{})));
    channel.send(message::Note{});
  } catch (const Unavailable& error) {
    channel.send(message::Note{error.what()});
  }
}

}  // namespace hotsoak
