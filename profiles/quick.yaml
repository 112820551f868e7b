version: 1
description: Each kind of work once, in under a minute.
settings:
  max_time: 1s
  time_limit: 28s
  # The first check has already run each case.
  warmup: 0
cases:
  - {workload: gemm, dtype: [fp32, fp64, bf16]}
  # The half type of the GPUs that lack bf16.
  - {workload: gemm, dtype: fp16, only: gpu}
  - conv
  - fft
  - attention
  - spmm
  - {workload: heat, time_steps: 6}
  - {workload: schrodinger, time_steps: 6}
  - atomics
  - {workload: memory, pattern: triad, passes: 4}
  - fill
  - {workload: memtest, test: random, size: 82%, duration: 1s, only: gpu}
  - {workload: memtest, fit_time: true, duration: 1s}
  # A link can be judged only when it is used alone.
  - {workload: transfer, to: host, direction: [read, write], mode: alone, passes: 2, iterations: 6, only: gpu}
  - {workload: transfer, to: host, direction: [read, write], mode: together, passes: 4, iterations: 6, only: gpu}
  - {workload: pinned-copy, numa_node: near, direction: read, mode: together, passes: 4, iterations: 6, only: gpu}
  - {workload: peer-copy, transport: p2p, dst_gpu: next, direction: write, mode: together, passes: 4, iterations: 6, only: gpu}
  - {workload: allreduce, over: node, passes: 4, iterations: 6, only: gpu}
  - {workload: nic, over: node, iterations: 6, only: cpu}
  - {workload: bigint, iterations: 1}
  - {workload: hash, iterations: 6}
  - {workload: compress, iterations: 6}
  - {workload: disk, path: local, access: [read, randwrite], size: 64MiB, sample_time: 200ms, iterations: 1}
  - {workload: pulse, duration: 1s}
  - {workload: burn, duration: 2s}
  - {workload: screen, duration: 3s}
