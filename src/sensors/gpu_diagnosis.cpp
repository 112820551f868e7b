#include "sensors/gpu_diagnosis.hpp"

#include <fmt/format.h>
#include <fmt/ranges.h>

#include <algorithm>

#include "platform/environment.hpp"

namespace hotsoak {
namespace {

struct Diagnosis {
  std::string cause;
  std::vector<std::string> steps;
  Notice::Kind kind = Notice::Kind::no_device;
};

/// The node is to blame if its compute cards have no driver at all. That shows in a container too.
Notice::Kind blame_for_no_driver(const GpuHardware& hardware, PciGpu::Kind maker) {
  bool has_compute_card = false;
  for (const PciGpu& gpu : hardware.on_bus) {
    if (gpu.kind != maker) continue;
    if (gpu.has_compute_driver()) return Notice::Kind::no_device;
    has_compute_card |= gpu.is_compute_card && gpu.driver.value_or("").empty();
  }
  return has_compute_card ? Notice::Kind::broken_driver : Notice::Kind::no_device;
}

/// A container brings libraries and device files of its own, which can be the cause.
Notice::Kind blame_outside_container(const GpuHardware& hardware) {
  return hardware.in_container ? Notice::Kind::no_device : Notice::Kind::broken_driver;
}

constexpr const char* confirm_driver = "Confirm that 'nvidia-smi' lists the GPUs.";
constexpr const char* rebuild =
    "Run ./hotsoak from a checkout on this node, which builds for its GPUs and driver.";

Diagnosis with_amd(const GpuHardware& hardware, const DriverReport& report) {
  constexpr const char* confirm = "Confirm that 'rocminfo' lists the GPUs.";
  const Notice::Kind blame = blame_for_no_driver(hardware, PciGpu::Kind::amd_accelerator);
  if (!hardware.has_kfd && hardware.in_container && blame == Notice::Kind::no_device)
    return {"this container was started without the AMD GPUs' devices",
            {"Start it with 'docker run --device /dev/kfd --device /dev/dri', 'apptainer run "
             "--rocm', or a limit of amd.com/gpu in Kubernetes."}};
  if (!hardware.has_kfd)
    return {"this node has AMD GPUs and no amdgpu driver: /dev/kfd is missing",
            {"Install the driver, or load it with 'sudo modprobe amdgpu'.", confirm},
            blame};
  if (!hardware.may_use_kfd)
    return {"this user may not open /dev/kfd, which leads to the AMD GPUs",
            {"Join its group ('sudo usermod -aG render,video $USER') and log in again."}};
  switch (report.state) {
    case DriverState::plugin_not_built:
    case DriverState::absent:
      return {"AMD GPUs need a ROCm build of PyTorch, and hotsoak was built without one",
              {"Run ./hotsoak from a checkout on this node, which finds one or prints the command "
               "that installs it.",
               "To use the site's own, name its folder or its Python in HOTSOAK_TORCH."}};
    case DriverState::plugin_does_not_load:
      return {"a library is missing or unusable: " + report.detail,
              {"Load the site's ROCm module, or add its folder to LD_LIBRARY_PATH.", rebuild}};
    case DriverState::working:
    case DriverState::sees_no_device:
      if (hardware.amd_visibility)
        return {*hardware.amd_visibility + ", which leaves no GPU visible",
                {"Unset it, or if a scheduler set it, ask for GPUs (in Slurm, --gpus-per-node)."}};
      return {"ROCm offers this process no GPU",
              {"In a job or a container, ask for GPUs and /dev/dri.", confirm}};
    default:
      return {"ROCm fails to start: " + report.detail,
              {"Look in 'dmesg' for amdgpu lines.", confirm}};
  }
}

Diagnosis without_gpus() {
  return {"this machine has no GPU hardware",
          {"If it should have some, look for them with 'lspci -d 10de:' (NVIDIA) or 'lspci -d "
           "1002:' (AMD).",
           "On a cluster, run on a GPU node; in a virtual machine, pass the GPUs through."}};
}

/// The causes that leave a process without /dev/nvidiactl.
Diagnosis without_device_files(const GpuHardware& hardware) {
  const auto held = std::ranges::find_if(hardware.on_bus, [](const PciGpu& gpu) {
    return gpu.kind == PciGpu::Kind::nvidia && !gpu.driver.value_or("").empty() &&
           !gpu.has_compute_driver();
  });
  const bool is_bound = std::ranges::any_of(hardware.on_bus, [](const PciGpu& gpu) {
    return gpu.kind == PciGpu::Kind::nvidia && gpu.driver.value_or("nvidia") == "nvidia";
  });
  const Notice::Kind blame = blame_for_no_driver(hardware, PciGpu::Kind::nvidia);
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
  if (hardware.visible_devices) {
    return {fmt::format("CUDA_VISIBLE_DEVICES is '{}', which leaves no GPU visible",
                        *hardware.visible_devices),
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
      return {"this build of hotsoak has no CUDA back end", {rebuild}};
    case DriverState::plugin_does_not_load:
      return {
          "a library is missing or unusable: " + report.detail,
          {"Add the folder with that library to LD_LIBRARY_PATH, or load the site's CUDA module.",
           rebuild}};
    case DriverState::absent:
      return {"the driver's library, libcuda.so.1, is missing",
              {"Install the libraries that go with the driver, and run 'sudo ldconfig'.",
               "In a container, set NVIDIA_DRIVER_CAPABILITIES=compute,utility."}};
    case DriverState::too_old:
      return {fmt::format("the driver is too old: it supports CUDA {} and this build needs CUDA {}",
                          cuda_version_text(report.driver_supports), report.built_for / 1000),
              {fmt::format("Upgrade the driver to release {} or later.",
                           report.built_for >= 13000 ? 580 : 525),
               rebuild}};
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

Diagnosis diagnosis_of(const GpuHardware& hardware, const DriverReport& report, bool is_denied) {
  if (const auto fault = report.gpus.empty() ? std::nullopt : report.gpus.front().fault) {
    return {fmt::format("the architecture of {} is not supported: {}", report.gpus.front().model,
                        fault->reason),
            {rebuild, "GPUs before sm_75 need CUDA 12, and those before sm_70 cannot be tested."}};
  }
  if (!hardware.has_any()) return without_gpus();
  if (!hardware.has_nvidia() && hardware.count(PciGpu::Kind::amd_accelerator) == 0 &&
      !hardware.has_metal)
    return {"this node has Intel GPUs, which hotsoak cannot test", {}};
  if (!hardware.has_nvidia()) return with_amd(hardware, report);
  if (is_denied)
    return {"this process may not open /dev/nvidiactl",
            {"In a job or a container, ask for GPUs. If the container had them, start it again."}};
  return hardware.has_device_files ? from_driver(hardware, report) : without_device_files(hardware);
}

}  // namespace

Notice diagnose_gpus(const GpuHardware& hardware, const DriverReport& report, bool is_denied) {
  Diagnosis diagnosis = diagnosis_of(hardware, report, is_denied);
  if (diagnosis.kind != Notice::Kind::no_device) {
    std::vector<std::string> addresses;
    for (const PciGpu& gpu : hardware.on_bus) {
      if (gpu.kind == PciGpu::Kind::nvidia || gpu.kind == PciGpu::Kind::amd_accelerator)
        addresses.push_back(gpu.address);
    }
    if (!addresses.empty())
      diagnosis.cause += fmt::format(" (GPUs at {})", fmt::join(addresses, ", "));
  }
  diagnosis.steps.emplace_back("To test the CPU alone, run 'hotsoak check --device cpu'.");
  std::string text = "no usable GPU: " + diagnosis.cause;
  for (std::size_t i = 0; i < diagnosis.steps.size(); ++i)
    text += fmt::format("\n{}. {}", i + 1, diagnosis.steps[i]);
  return {.kind = diagnosis.kind, .text = text};
}

std::string cuda_version_text(int version) {
  return fmt::format("{}.{}", version / 1000, version % 1000 / 10);
}

}  // namespace hotsoak
