#include "runner/devices.hpp"

#include <fmt/format.h>

#include "core/errors.hpp"
#include "core/text.hpp"
#include "runner/settings.hpp"
#include "system/host.hpp"

namespace hotsoak {
namespace {

DeviceInfo chosen_cpu(const Fields& settings) {
  const Topology topology;
  std::optional<CpuList> cpus;
  if (const std::string list = settings.text_or_empty("cpu_list"); !list.empty()) {
    cpus = lower_case(list) == "all" ? topology.granted_cpus() : parse_cpu_list(list);
  }
  return describe_cpu(topology, SystemFiles(), cpus);
}

}  // namespace

Selection select_devices(const Request& request) {
  const Fields settings = settings_of(request);
  if (settings.has("device") && lower_case(settings.text("device")) != "cpu") {
    throw Unavailable("this build has no GPU back end; choose --device cpu");
  }
  return {.devices = {chosen_cpu(settings)}, .notes = {no_gpu_note}};
}

}  // namespace hotsoak
