version: 1
description: Short enough to run before a job, or within Slurm's minute for a health check.
settings:
  max_time: 500ms
  time_limit: 15s
  # So that a case that hangs is found before the check is cut short.
  timeout: 15s
cases:
  - {workload: gemm, dtype: fp32}
  - {workload: gemm, dtype: fp16, only: gpu}
  - {workload: memory, pattern: triad, passes: 4}
  - {workload: memtest, fit_time: true, duration: 1s}
  - {workload: transfer, to: host, direction: read, mode: [alone, together], iterations: 6, only: gpu}
  - {workload: peer-copy, transport: p2p, dst_gpu: next, direction: write, mode: together, iterations: 6, only: gpu}
  - {workload: burn, duration: 2s}
