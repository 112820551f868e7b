version: 1
description: >
  Every workload in every type at small and awkward sizes. It proves a build or a back end, and its
  figures mean nothing.
settings:
  iterations: 1
  warmup: 0
cases:
  - {workload: gemm, dtype: &all [fp64, fp32, fp16, bf16, c64, c128], m: 67, n: 33, k: 129, batch: [1, 3]}
  - {workload: gemm, dtype: *all, m: 1, n: 1, k: [1, 5000]}
  - {workload: gemm, dtype: *all, m: 64, n: 128, k: 96}
  - {workload: attention, dtype: *all, batch: 3, heads: 1, seq_len: 37, head_dim: [1, 19]}
  - {workload: attention, dtype: [fp32, fp16], batch: 16, heads: 3, seq_len: 32, head_dim: 5}
  - {workload: conv, dtype: *all, batch: 3, in_channels: 3, out_channels: 5, height: 9, width: 11, kernel_size: [1, 4]}
  - {workload: conv, dtype: *all, batch: 2, in_channels: 16, out_channels: 32, height: 8, width: 8}
  - {workload: fft, dtype: *all, batch: 3, nx: 8, ny: 16, nz: 32}
  # cuFFT takes half types only at powers of two.
  - {workload: fft, dtype: [fp64, fp32, c64, c128], batch: 2, nx: [1, 5], ny: [1, 7], nz: [6, 37]}
  - {workload: fft, dtype: [fp32, c128], batch: 1, nx: 211, ny: 3, nz: 1}
  - {workload: fft, dtype: [fp16, bf16], batch: 2, nx: 5, ny: 7, nz: 9, only: cpu}
  - {workload: spmm, dtype: &real [fp64, fp32, fp16, bf16], m: 67, n: [1, 131], k: 45, density: [0.001, 0.3]}
  - {workload: spmm, dtype: *real, m: 3, n: 64, k: 3000, density: 1}
  # Wide enough to be tried in panels, of which the last is ragged.
  - {workload: spmm, dtype: *real, m: 19, n: 261, k: 23, density: 0.3, only: gpu}
  - {workload: heat, dtype: *all, grid_size: [3, 67, 80], time_steps: 3}
  - {workload: heat, dtype: [fp32, bf16], grid_size: 16, time_steps: 200, delta_t: 0.25}
  - {workload: schrodinger, dtype: *all, grid_size: [1001, 1024], time_steps: 3, potential: [harmonic, barrier]}
  - {workload: schrodinger, dtype: [fp64, bf16], grid_size: [2, 3, 21], time_steps: 2, potential: barrier}
  - {workload: schrodinger, dtype: [c64, c128], grid_size: 530, time_steps: 50, delta_t: [1e-6, 1000]}
  # One bin, or three, takes far more updates than a half type can count.
  - {workload: atomics, dtype: *real, method: [atomic, bins], updates: 5003, contention_range: [1, 3, 1024]}
  - {workload: atomics, method: [atomic, bins], updates: [1, 3001], contention_range: 70001}
  - {workload: memory, dtype: *all, pattern: &patterns [triad, copy, streaming, unit, random], size: 10006, passes: 5}
  - {workload: memory, dtype: [bf16, c128], pattern: *patterns, size: 16, passes: 1}
  # More than one block of the digest.
  - {workload: fill, dtype: *all, size: [18, 300002]}
  - {workload: pinned-copy, numa_node: near, size: [16, 70000], blocks: 3, threads: 96, bytes_per_warp: [7, 1000, 4096], passes: 1}
  - {workload: transfer, to: host, size: 70000, host_memory: [pinned, pageable], passes: 1}
  - {workload: memtest, size: [16, 70000]}
  - {workload: burn, dtype: [fp32, fp16], m: 33, n: 17, k: 130, size: [16, 300000]}
  - {workload: pulse, m: 33, n: 17, k: 130, burst: 20ms, idle: 5ms}
  # `check` leaves these out on a GPU that lacks the type. fp8 needs multiples of 16.
  - {workload: gemm, dtype: [tf32, fp8, int8], m: 48, n: 32, k: 80, only: gpu}
  - {workload: gemm, dtype: fp4, m: 128, n: 64, k: 256, only: gpu}
  - {workload: gemm, dtype: tf32, m: 67, n: 33, k: 129, batch: 3, only: gpu}
  - {workload: attention, dtype: [tf32, fp8], batch: 2, heads: 2, seq_len: 32, head_dim: 16, only: gpu}
  - {workload: conv, dtype: tf32, batch: 2, in_channels: 16, out_channels: 8, height: 7, width: 9, only: gpu}
  - {workload: fill, dtype: fp8, size: 1003, only: gpu}
  - {workload: screen, blocks: 1, lanes: 64, steps: 2}
  - {workload: screen, operator: [shared, atomics], band: medium, blocks: 3, lanes: 256, steps: 130}
  - {workload: screen-gemm, dtype: *real, m: 67, n: 33, k: 129}
