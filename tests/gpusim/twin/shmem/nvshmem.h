#pragma once

// What a twin has for NVSHMEM's device side. Operations are posted to the simulator, which
// carries them out only at a quiet.

#include <cstddef>
#include <cstdint>

extern "C" {
__attribute__((weak)) void gpusim_shmem_post(void* out, const void* in, std::size_t bytes, int pe, bool puts);
__attribute__((weak)) void gpusim_shmem_quiet();
}

inline void nvshmem_quiet() { gpusim_shmem_quiet(); }

inline void nvshmem_uint64_p(std::uint64_t* out, std::uint64_t value, int pe) { gpusim_shmem_post(out, &value, sizeof value, pe, true); }

inline std::uint64_t nvshmem_uint64_g(const std::uint64_t* in, int pe) {
  std::uint64_t value = 0;
  gpusim_shmem_post(&value, in, sizeof value, pe, false);
  gpusim_shmem_quiet();
  return value;
}
