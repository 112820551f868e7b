version: 1
description: Every workload once, then memory, power, heat and screening for the rest of an hour, or of --duration.
settings:
  total_time: 1h
  max_time: 2s
  seed: fresh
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
  - {workload: memtest, size: 82%, fit_time: true, keep_size: true, duration: 8m}
  # A large host has time for only one test of all its memory, so a part of it gets every test.
  - {workload: memtest, fit_time: true, duration: 1m, only: cpu}
  - {workload: transfer, to: host, direction: [read, write], iterations: 6, only: gpu}
  - {workload: transfer, to: host, direction: both, mode: together, only: gpu}
  - {workload: transfer, to: peer, direction: write, mode: together, only: gpu}
  - {workload: pinned-copy, numa_node: near, mode: together, only: gpu}
  - {workload: peer-copy, transport: p2p, dst_gpu: next, mode: together, only: gpu}
  - {workload: contended-copy, transport: p2p, dst_gpu: next, direction: write, iterations: 6, only: gpu}
  - {workload: allreduce, over: node, only: gpu}
  - {workload: allgather, over: node, dtype: bf16, iterations: 6, only: gpu}
  - {workload: reduce-scatter, over: node, dtype: bf16, iterations: 6, only: gpu}
  - {workload: alltoall, over: node, dtype: bf16, iterations: 6, only: gpu}
  - {workload: sendrecv, over: node, dtype: bf16, iterations: 6, only: gpu}
  - {workload: allreduce-gemm, over: node, iterations: 6, only: gpu}
  - {workload: nic, over: node, iterations: 6}
  # `check` leaves these out where LibTorch is missing.
  - {workload: serve, model: 1b, batch: 16, context: 1024, only: gpu}
  - {workload: serve, model: 135m, batch: 1, context: 128, new_tokens: 8, only: cpu-node}
  - {workload: train-llm, over: node, only: gpu}
  - {workload: train-llm, over: node, model: 22m, batch: 2, seq_len: 128, only: cpu-node}
  - {workload: bigint, iterations: 1, warmup: 0}
  - {workload: hash, iterations: 6}
  - {workload: compress, iterations: 6}
  - {workload: disk, path: local, access: [read, randwrite], size: 64MiB, sample_time: 200ms, iterations: 1}
  - {workload: screen-gemm, dtype: [fp64, fp32, tf32, fp16, bf16, fp8], duration: 5s, only: gpu}
  - {workload: screen-attention, dtype: [fp16, bf16], duration: 10s, only: gpu}
  # With no dtype they take the hottest type. Most GPUs are too slow in fp64 for the usual k.
  - {workload: pulse, duration: 2m}
  - {workload: pulse, dtype: [fp32, tf32, fp8], duration: 30s, only: gpu}
  - {workload: pulse, dtype: bf16, duration: 30s, only: cpu}
  - {workload: pulse, dtype: fp16, duration: 30s}
  - {workload: pulse, dtype: fp64, k: 256, duration: 30s}
  - {workload: burn, duration: 12m, new_data: 30s}
  - {workload: screen, duration: 200s}
  - {workload: burn, dtype: fp32, duration: 90s, new_data: 30s, only: gpu}
  - {workload: screen, duration: 200s}
  - {workload: burn, dtype: fp64, k: 1024, duration: 90s, new_data: 30s}
  - {workload: screen, duration: 200s, cool_percent: 25}
  - {workload: burn, dtype: fp16, duration: 90s, new_data: 30s}
  - {workload: screen, duration: 200s}
  - {workload: burn, dtype: [tf32, fp8], duration: 90s, new_data: 30s, only: gpu}
  - {workload: screen, duration: 200s}
  - {workload: burn, dtype: bf16, duration: 90s, new_data: 30s, only: cpu}
  - {workload: screen, duration: 200s, cool_percent: 25}
