version: 1
description: >
  What the conformance profile is too small to reach on every vector unit: whole tiles with ragged
  edges, and a share for each of many threads. Also the libraries of the host's workloads.
settings:
  iterations: 1
  warmup: 0
cases:
  - {workload: gemm, dtype: [fp64, fp32, bf16], m: 31, n: 133, k: 37}
  - {workload: gemm, dtype: [fp32, fp16, c64], m: 13, n: 70, k: 401}
  - {workload: attention, dtype: [fp32, bf16], batch: 7, heads: 2, seq_len: 64, head_dim: [7, 16]}
  - {workload: conv, dtype: [fp64, fp32, bf16], batch: 1, in_channels: 5, out_channels: 67, height: 7, width: 19}
  - {workload: fft, dtype: [fp32, c64, fp64, c128], batch: 1, nx: 6, ny: 20, nz: 35}
  - {workload: spmm, dtype: fp32, m: 11, n: 259, k: 143, density: 0.5}
  - {workload: spmm, dtype: [fp64, fp32, fp16], m: 79, n: 259, k: 43, density: 0.1}
  - {workload: heat, dtype: [fp64, fp32, fp16, bf16], grid_size: 101, time_steps: 2}
  - {workload: schrodinger, dtype: [c64, c128, bf16], grid_size: 5003, time_steps: 2, potential: [harmonic, barrier]}
  - {workload: memory, dtype: [fp32, bf16], pattern: [triad, copy, streaming], size: 70002, passes: 2}
  - {workload: memtest, size: 300016}
  - {workload: bigint, steps: 1001, threads: 1}
  - {workload: hash, size: 70001, threads: 1}
  - {workload: compress, size: 70001, threads: 1}
