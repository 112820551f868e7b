version: 1
description: Every workload once, then memory, power and heat for the rest of an hour, or of --duration.
settings:
  total_time: 1h
  max_time: 2s
cases:
  - {workload: gemm, dtype: [fp32, fp64, bf16]}
  - {workload: gemm, dtype: [tf32, fp16, fp8], only: gpu}
  - conv
  - fft
  - attention
  - spmm
  - {workload: heat, time_steps: 6}
  - {workload: schrodinger, time_steps: 6}
  - atomics
  - {workload: memory, pattern: triad, passes: 4}
  - fill
  - {workload: memtest, fit_time: true, duration: 8m}
  - {workload: transfer, to: host, direction: [read, write], iterations: 6, only: gpu}
  - {workload: transfer, to: host, direction: both, mode: together, only: gpu}
  - {workload: transfer, to: peer, direction: write, mode: together, only: gpu}
  - {workload: pinned-copy, numa_node: near, mode: together, only: gpu}
  - {workload: peer-copy, transport: p2p, dst_gpu: next, mode: together, only: gpu}
  - {workload: contended-copy, transport: p2p, dst_gpu: next, direction: write, iterations: 6, only: gpu}
  - {workload: allreduce, over: node, only: gpu}
  - {workload: bigint, iterations: 1, warmup: 0}
  - {workload: hash, iterations: 6}
  - {workload: compress, iterations: 6}
  - {workload: disk, path: local, access: [read, randwrite], size: 64MiB, sample_time: 200ms, iterations: 1}
  - {workload: pulse, duration: 8m}
  - {workload: burn, duration: 40m}
