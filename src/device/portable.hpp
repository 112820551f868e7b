#pragma once

/// Marks a definition that is compiled both for the host and for GPUs.
#ifdef __CUDACC__
#define HOTSOAK_PORTABLE __host__ __device__ __forceinline__
#else
#define HOTSOAK_PORTABLE __attribute__((always_inline)) inline
#endif
