version: 1
description: Every workload once, in under a minute.
settings:
  max_time: 1s
cases:
  - {workload: gemm, dtype: [fp32, fp64, bf16]}
  - conv
  - fft
  - attention
  - spmm
  - {workload: heat, time_steps: 6}
  - {workload: schrodinger, time_steps: 6}
  - atomics
  - {workload: memory, pattern: triad, passes: 4}
