#pragma once

#include "nvshmem.h"

// Every lane of a warp makes these calls, and the first stands for them all.

inline void nvshmemx_putmem_nbi_warp(void* out, const void* in, std::size_t bytes, int pe) {
  if (threadIdx.x % 32 == 0) gpusim_shmem_post(out, in, bytes, pe, true);
}

inline void nvshmemx_getmem_nbi_warp(void* out, const void* in, std::size_t bytes, int pe) {
  if (threadIdx.x % 32 == 0) gpusim_shmem_post(out, in, bytes, pe, false);
}
