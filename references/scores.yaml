# The terms of the score (docs/reference/method.md). Each rate scores 100. They are round numbers of no particular
# machine, and never change, so that scores from any two releases compare.
version: 1
# The other groups depend on what a node has and where it was run, so they only stand beside it.
overall: [compute, memory, host]
terms:
  - {group: compute, name: gemm fp64, workload: gemm, params: {dtype: fp64}, rate: 500, unit: GFLOP/s}
  - {group: compute, name: gemm fp32, workload: gemm, params: {dtype: fp32}, rate: 1000, unit: GFLOP/s}
  - {group: compute, name: gemm half, workload: gemm, params: {dtype: [bf16, fp16]}, rate: 2000, unit: GFLOP/s}
  - {group: compute, name: conv, workload: conv, params: {dtype: fp32}, rate: 1000, unit: GFLOP/s}
  - {group: compute, name: fft, workload: fft, params: {dtype: fp32}, rate: 100, unit: GFLOP/s}
  - {group: compute, name: attention, workload: attention, params: {dtype: fp32}, rate: 1000, unit: GFLOP/s}
  - {group: compute, name: spmm, workload: spmm, params: {dtype: fp32}, rate: 200, unit: GFLOP/s}
  - {group: compute, name: heat, workload: heat, params: {dtype: fp32}, rate: 10000, unit: MLUPS}
  - {group: compute, name: schrodinger, workload: schrodinger, params: {dtype: [fp32, c64]}, rate: 5000, unit: MLUPS}
  - {group: compute, name: atomics, workload: atomics, params: {dtype: fp32, method: atomic}, rate: 200, unit: Mops/s}
  - {group: memory, name: triad, workload: memory, params: {dtype: fp32, pattern: triad}, rate: 100, unit: GB/s}
  - {group: memory, name: fill, workload: fill, params: {dtype: fp32}, rate: 100, unit: GB/s}
  - {group: host, name: bigint on one thread, workload: bigint, params: {threads: 1}, rate: 1000000, unit: steps/s}
  - {group: host, name: bigint, workload: bigint, rate: 16000000, unit: steps/s}
  - {group: host, name: hash on one thread, workload: hash, params: {threads: 1}, rate: 1500, unit: MB/s}
  - {group: host, name: hash, workload: hash, rate: 24000, unit: MB/s}
  - {group: host, name: compress on one thread, workload: compress, params: {threads: 1, data: text, level: 9}, rate: 10, unit: MB/s}
  - {group: host, name: compress, workload: compress, params: {data: text, level: 9}, rate: 160, unit: MB/s}
  - {group: disk, name: sequential read, workload: disk, params: {access: read}, rate: 2000, unit: MB/s}
  - {group: disk, name: random write, workload: disk, params: {access: randwrite}, rate: 50000, unit: IOPS}
  - {group: links, name: host to GPU, workload: transfer, backend: cuda, params: {to: host, direction: read}, rate: 25, unit: GB/s}
  - {group: links, name: GPU to host, workload: transfer, backend: cuda, params: {to: host, direction: write}, rate: 25, unit: GB/s}
