version: 1
description: A health check of the node, and a brief load on this job's GPUs. It ends within ten seconds.
settings:
  with_health: true
  deadline: 10s
  driver_timeout: 5s
  max_time: 300ms
cases:
  # First, since it needs no library that may be slow to load.
  - {workload: memory, pattern: triad, size: 1%, passes: 4, only: gpu}
  - {workload: gemm, dtype: fp16, only: gpu}
  - {workload: peer-copy, transport: p2p, dst_gpu: next, direction: write, mode: together, iterations: 6, only: gpu}
  # Only on a node with no GPU.
  - {workload: memory, pattern: triad, size: 0.5%, passes: 1, only: cpu}
  - {workload: gemm, dtype: fp32, m: 1024, n: 1024, k: 1024, only: cpu}
