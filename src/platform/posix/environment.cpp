#include "platform/environment.hpp"

#include <unistd.h>

#include <cstdlib>

#include "base/text.hpp"

#ifdef __GLIBC__
#include <malloc.h>
#endif

namespace hotsoak {

std::filesystem::path find_on_path(const std::string& name) {
  for (const std::string& folder : split(environment_variable("PATH").value_or(""), ':')) {
    const auto program = std::filesystem::path(folder) / name;
    if (!folder.empty() && access(program.c_str(), X_OK) == 0) return program;
  }
  return {};
}

std::optional<std::string> environment_variable(const char* name) {
  const char* value = std::getenv(name);  // NOLINT(concurrency-mt-unsafe): set before any thread
  return value == nullptr ? std::nullopt : std::optional<std::string>(value);
}

void set_environment_variable(const char* name, const std::string& value) {
  setenv(name, value.c_str(), 1);  // NOLINT(concurrency-mt-unsafe): the caller sees to that
}

void set_library_environment(std::size_t threads) {
  // NOLINTBEGIN(concurrency-mt-unsafe)
  for (const char* name : {"OMP_THREAD_LIMIT",
                           "OMP_PROC_BIND",
                           "OMP_PLACES",
                           "KMP_AFFINITY",
                           "KMP_HW_SUBSET",
                           "GOMP_CPU_AFFINITY",
                           "OPENBLAS_NUM_THREADS",
                           "GOTO_NUM_THREADS",
                           "NVIDIA_TF32_OVERRIDE",
                           "CUBLAS_EMULATE_SINGLE_PRECISION",
                           "CUBLAS_EMULATE_DOUBLE_PRECISION",
                           "CUDA_LAUNCH_BLOCKING",
                           "MKL_NUM_THREADS",
                           "MIOPEN_FIND_ENFORCE",
                           "TORCH_ALLOW_TF32_CUBLAS_OVERRIDE",
                           "ONEDNN_DEFAULT_FPMATH_MODE",
                           "DNNL_DEFAULT_FPMATH_MODE",
                           "HIPBLASLT_OVERRIDE_COMPUTE_TYPE_XF32",
                           "HIPBLASLT_ALLOW_TF32",
                           "MIOPEN_TF32_OVERRIDE",
                           "HIP_LAUNCH_BLOCKING",
                           "AMD_SERIALIZE_KERNEL",
                           "AMD_SERIALIZE_COPY"}) {
    unsetenv(name);
  }
  // On a Mac, the first would let LibTorch run on the CPU what the GPU lacks.
  for (const char* name :
       {"PYTORCH_ENABLE_MPS_FALLBACK", "PYTORCH_MPS_FAST_MATH", "PYTORCH_MPS_PREFER_METAL",
        "PYTORCH_MPS_HIGH_WATERMARK_RATIO", "PYTORCH_MPS_LOW_WATERMARK_RATIO"})
    unsetenv(name);
  // For LibTorch: direct convolutions only, and products that repeat bit for bit.
  for (const char* name : {"MIOPEN_DEBUG_CONV_WINOGRAD", "MIOPEN_DEBUG_CONV_FFT"})
    setenv(name, "0", 1);
  // With channels last, MIOpen's only deterministic kernel is its naive one.
  setenv("PYTORCH_MIOPEN_SUGGEST_NHWC", "0", 0);
  // Without it, RCCL refuses to start on some firmware.
  setenv("HSA_NO_SCRATCH_RECLAIM", "1", 0);
  setenv("CUBLAS_WORKSPACE_CONFIG", ":4096:8", 0);
  // In ms. By default idle threads spin for 200, and so take the cores from the checks.
  if (!environment_variable("OMP_WAIT_POLICY")) setenv("KMP_BLOCKTIME", "5", 0);
  setenv("OMP_NUM_THREADS", std::to_string(threads).c_str(), 1);
#ifdef __GLIBC__
  // Each thread of a check allocates and frees a megabyte at a time. By default glibc would give it
  // back, and the page faults would take longer than the check.
  mallopt(M_MMAP_THRESHOLD, 4 << 20);
  mallopt(M_TRIM_THRESHOLD, 8 << 20);
#endif
  // NOLINTEND(concurrency-mt-unsafe)
}

}  // namespace hotsoak
