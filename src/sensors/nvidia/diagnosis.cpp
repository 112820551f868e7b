// Why no NVIDIA GPU can be used.
#include "sensors/diagnosis.hpp"

#include <fmt/format.h>

#include <algorithm>

#include "platform/environment.hpp"
#include "sensors/gpu_diagnosis.hpp"

namespace hotsoak {
namespace {

constexpr const char* confirm_driver = "Confirm that 'nvidia-smi' lists the GPUs.";

/// The causes that leave a process without /dev/nvidiactl.
Diagnosis without_device_files(const GpuHardware& hardware) {
  const auto held = std::ranges::find_if(hardware.on_bus, [](const PciGpu& gpu) {
    return gpu.kind == PciGpu::Kind::nvidia && !gpu.driver.value_or("").empty() &&
           !gpu.has_compute_driver();
  });
  const bool is_bound = std::ranges::any_of(hardware.on_bus, [](const PciGpu& gpu) {
    return gpu.kind == PciGpu::Kind::nvidia && gpu.driver.value_or("nvidia") == "nvidia";
  });
  const Notice::Kind blame = blame_for_no_driver(hardware);
  if (hardware.in_container && hardware.kernel_module_loaded && is_bound) {
    return {"this container was started without the GPUs' devices",
            {"Start it with 'docker run --gpus all', 'apptainer run --nv', or a limit of "
             "nvidia.com/gpu in Kubernetes.",
             "If that fails, install the NVIDIA Container Toolkit on the host."}};
  }
  if (hardware.kernel_module_loaded && is_bound) {
    return {"NVIDIA's driver is loaded but its files under /dev are missing",
            {"Run 'nvidia-smi' once as root, which creates them.",
             "Start nvidia-persistenced, so that they stay."}};
  }
  if (held != hardware.on_bus.end()) {
    return {fmt::format("there is no NVIDIA driver: the GPU at {} is held by {}", held->address,
                        held->driver.value_or("")),
            {fmt::format("Stop {} from taking the GPU.", held->driver.value_or("")),
             "Install NVIDIA's driver and reboot.", confirm_driver},
            blame};
  }
  return {"there is no NVIDIA driver",
          {"Install NVIDIA's driver, or if it is installed, load it with 'sudo modprobe nvidia'.",
           "If that fails, see 'dmesg': Secure Boot and a new kernel are the usual reasons.",
           confirm_driver},
          blame};
}

Diagnosis with_no_device_seen(const GpuHardware& hardware) {
  if (!hardware.visibility.empty()) {
    return {describe_visibility(hardware) + ", which leaves no GPU visible",
            {"Unset it, or set it to numbers or UUIDs from 'nvidia-smi -L'.",
             "If a scheduler set it, ask for GPUs (in Slurm, --gpus-per-node)."}};
  }
  return {"the driver offers this process no GPU",
          {"In a job or a container, ask for GPUs (in Slurm, --gpus-per-node).",
           "If MIG is enabled, create an instance ('nvidia-smi mig -cgi PROFILE -C').",
           "Otherwise look in 'dmesg' for NVRM lines, which say why a GPU did not start."}};
}

Diagnosis from_driver(const GpuHardware& hardware, const DriverReport& report) {
  switch (report.state) {
    case DriverState::plugin_not_built:
      return {"this build of hotsoak has no CUDA back end", {rebuild_here}};
    case DriverState::plugin_does_not_load:
      return {
          "a library is missing or unusable: " + report.detail,
          {"For the wheel, add the extra that is named above: hotsoak[cuda12] or hotsoak[cuda13].",
           "Add the folder with that library to LD_LIBRARY_PATH, or load the site's CUDA module.",
           rebuild_here}};
    case DriverState::absent:
      return {"the driver's library, libcuda.so.1, is missing",
              {"Install the libraries that go with the driver, and run 'sudo ldconfig'.",
               "In a container, set NVIDIA_DRIVER_CAPABILITIES=compute,utility."}};
    case DriverState::too_old:
      return {
          fmt::format("the driver is too old: it supports CUDA {} and this build needs CUDA {}",
                      runtime_version_text(report.driver_supports), report.built_for / 1000),
          {fmt::format("Upgrade the driver to release {} or later.",
                       report.built_for >= 13000 ? 580 : 525),
           "With the extra hotsoak[cuda12], the wheel runs on drivers from 525.", rebuild_here}};
    case DriverState::stub:
      return {"the libcuda that was loaded is the toolkit's stub, not the driver's",
              {"Take any folder named 'stubs' out of LD_LIBRARY_PATH and /etc/ld.so.conf.d.",
               confirm_driver}};
    case DriverState::mismatched:
      return {
          "the driver's library and its kernel module are of different versions",
          {"If the driver was just upgraded, reboot.",
           "In a container, take cuda-compat out of LD_LIBRARY_PATH."},
          environment_variable("LD_LIBRARY_PATH").value_or("").find("compat") == std::string::npos
              ? blame_outside_container(hardware)
              : Notice::Kind::no_device};
    case DriverState::fabric_not_ready:
      return {"the NVSwitch fabric is not up",
              {"Start it with 'sudo systemctl start nvidia-fabricmanager'.",
               "Its version must be exactly the driver's."},
              Notice::Kind::broken_fabric};
    case DriverState::working:
    case DriverState::sees_no_device: return with_no_device_seen(hardware);
    default:
      return {"the driver fails to start: " + report.detail,
              {"Look in 'dmesg' for NVRM and Xid lines.",
               "Check that nvidia_uvm is loaded ('lsmod'), or reboot."},
              report.state == DriverState::failing ? Notice::Kind::no_device
                                                   : blame_outside_container(hardware)};
  }
}

}  // namespace

Diagnosis diagnose_nvidia(const GpuHardware& hardware, const DriverReport& report, bool is_denied) {
  if (auto unsupported = diagnose_architecture(report)) {
    unsupported->steps.emplace_back(
        "GPUs before sm_75 need CUDA 12, and those before sm_70 cannot be tested.");
    return *unsupported;
  }
  if (is_denied)
    return {"this process may not open /dev/nvidiactl",
            {"In a job or a container, ask for GPUs. If the container had them, start it again."}};
  return hardware.has_device_files ? from_driver(hardware, report) : without_device_files(hardware);
}

}  // namespace hotsoak
