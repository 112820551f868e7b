# hotsoak run --config examples/suite.yaml
version: 1
description: How matrix products and memory bandwidth vary with size.

# For every case. The command line outranks these.
settings:
  max_time: 2s
  csv: sweep.csv

cases:
  # A list is a sweep: this entry makes six cases.
  - workload: gemm
    dtype: [fp32, bf16]
    m: 1024
    n: 1024
    k: [256, 1024, 4096]

  - workload: memory
    pattern: copy
    size: [1MiB, 16MiB, 256MiB]

  # A case may have its own length.
  - workload: heat
    grid_size: 4096
    iterations: 5

  # A name alone takes the defaults.
  - fft
