version: 1
description: Every workload in each of its main types.
cases:
  - {workload: gemm, dtype: [fp64, fp32, tf32, fp16, bf16, fp8, c64, c128]}
  - {workload: conv, dtype: [fp32, fp16, bf16]}
  - {workload: fft, dtype: [fp32, c64, c128]}
  - {workload: attention, dtype: [fp32, fp16, bf16]}
  - {workload: spmm, dtype: [fp64, fp32]}
  - {workload: heat, dtype: [fp64, fp32]}
  - {workload: schrodinger, dtype: [c128, c64]}
  - {workload: atomics, method: [atomic, bins]}
  - {workload: memory, pattern: [triad, copy, streaming, unit]}
  - {workload: memory, pattern: random, passes: 1}
  - fill
