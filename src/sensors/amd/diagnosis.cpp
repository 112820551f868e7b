// Why no AMD GPU can be used.
#include "sensors/diagnosis.hpp"

namespace hotsoak {
namespace {

constexpr const char* confirm_rocm = "Confirm that 'rocminfo' lists the GPUs.";
constexpr const char* join_group =
    "Join the group that owns it, which is usually render ('sudo usermod -aG render,video $USER'), "
    "and log in again. For a container, use 'docker run --group-add' with the group's number.";
constexpr const char* ask_for_gpus = "In a job, ask for GPUs (in Slurm, --gpus-per-node).";
constexpr const char* give_devices =
    "Start it with 'docker run --device /dev/kfd --device /dev/dri', 'apptainer run --rocm', or a "
    "limit of amd.com/gpu in Kubernetes.";

Diagnosis without_kfd(const GpuHardware& hardware) {
  const Notice::Kind blame = blame_for_no_driver(hardware);
  if (hardware.in_container && blame == Notice::Kind::no_device)
    return {"this container was started without the AMD GPUs' devices: /dev/kfd is missing",
            {give_devices}};
  return {"this node has AMD GPUs and no amdgpu driver: /dev/kfd is missing",
          {"Install the driver, or load it with 'sudo modprobe amdgpu'.",
           "If that fails, see 'dmesg'. The usual reasons are a new kernel, Secure Boot, and "
           "'nomodeset' or a blacklist on the kernel's command line.",
           confirm_rocm},
          blame};
}

/// ROCm skips each GPU whose render node it cannot open.
Diagnosis with_no_gpu_offered(const GpuHardware& hardware) {
  if (hardware.render_nodes == FileAccess::denied)
    return {"this user may not open /dev/dri/renderD*, of which each AMD GPU has one",
            {join_group, ask_for_gpus}};
  if (hardware.render_nodes == FileAccess::unknown && hardware.in_container)
    return {"this container has /dev/kfd and no /dev/dri/renderD*, and ROCm needs both",
            {give_devices}};
  if (!hardware.visibility.empty())
    return {describe_visibility(hardware) + ", which leaves no GPU visible",
            {"Unset it, or set it to numbers that count from 0. HIP_VISIBLE_DEVICES, or else "
             "CUDA_VISIBLE_DEVICES, chooses among the GPUs that ROCR_VISIBLE_DEVICES leaves.",
             "If a scheduler set it, ask for GPUs (in Slurm, --gpus-per-node)."}};
  return {"ROCm offers this process no GPU",
          {ask_for_gpus, "Otherwise look in 'dmesg' for amdgpu lines.", confirm_rocm}};
}

}  // namespace

Diagnosis diagnose_amd(const GpuHardware& hardware, const DriverReport& report) {
  if (auto unsupported = diagnose_architecture(report)) return *unsupported;
  if (!hardware.has_kfd) return without_kfd(hardware);
  if (!hardware.may_use_kfd)
    return {"this user may not open /dev/kfd, which leads to the AMD GPUs",
            {join_group, ask_for_gpus}};
  switch (report.state) {
    case DriverState::plugin_not_built:
      return {"no ROCm 6.4 or later was found when hotsoak was built",
              {"Install ROCm, or set ROCM_PATH to its folder.", rebuild_here}};
    case DriverState::absent:
    case DriverState::plugin_does_not_load:
      return {"a library is missing or unusable: " + report.detail,
              {"Load the site's ROCm module, or add its folder to LD_LIBRARY_PATH.", rebuild_here}};
    case DriverState::working:
    case DriverState::sees_no_device: return with_no_gpu_offered(hardware);
    default:
      if (hardware.render_nodes == FileAccess::denied) return with_no_gpu_offered(hardware);
      return {"ROCm fails to start: " + report.detail,
              {"Look in 'dmesg' for amdgpu lines.", confirm_rocm},
              report.state == DriverState::dead ? blame_outside_container(hardware)
                                                : Notice::Kind::no_device};
  }
}

}  // namespace hotsoak
