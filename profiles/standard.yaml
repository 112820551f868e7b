version: 1
description: All that a new or rented node needs, in about ten minutes.
settings:
  total_time: 10m
  max_time: 3s
  seed: fresh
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
  - {workload: memory, pattern: [triad, chase], passes: 4, numa_node: all, only: cpu}
  - fill
  - {workload: memtest, size: 82%, fit_time: true, keep_size: true, duration: 45s}
  # A large host has time for only one test of all its memory, so a part of it gets every test.
  - {workload: memtest, fit_time: true, duration: 10s, only: cpu}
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
  - bigint
  - hash
  - compress
  - {workload: disk, path: local, sample_time: 500ms, access: [read, write, randread, randwrite]}
  - {workload: disk, path: local, access: fsync, iterations: 2}
  - {workload: screen-gemm, dtype: [fp64, fp32, tf32, fp16, bf16, fp8], duration: 2s, only: gpu}
  # With no dtype they take the hottest type. Most GPUs are too slow in fp64 for the usual k.
  - {workload: pulse, duration: 15s}
  - {workload: pulse, dtype: [fp32, tf32, fp8], duration: 3s, only: gpu}
  - {workload: pulse, dtype: bf16, duration: 3s, only: cpu}
  - {workload: pulse, dtype: fp16, duration: 3s}
  - {workload: pulse, dtype: fp64, k: 256, duration: 3s}
  - {workload: burn, duration: 2m, new_data: 20s}
  - {workload: screen, duration: 40s}
  - {workload: burn, dtype: [fp32, tf32, fp8], duration: 10s, only: gpu}
  - {workload: burn, dtype: bf16, duration: 10s, only: cpu}
  - {workload: burn, dtype: fp16, duration: 10s}
  - {workload: burn, dtype: fp64, k: 1024, duration: 10s}
  - {workload: screen, duration: 20s, cool_percent: 50}
