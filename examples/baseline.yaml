# hotsoak check --baseline examples/baseline.yaml
# The figures are made up. Take yours from a good node's results, and its names from `hotsoak info`.
version: 1
description: What the nodes of one partition should reach.
models:
  - model: NVIDIA H100 80GB HBM3
    # Fewer lanes or links than these is unhealthy.
    pcie_width: 16
    nvlinks: 18
    rates:
      # A parameter that is not named may have any value, so name those that the rate depends on.
      - workload: gemm
        backend: cuda
        params: {dtype: [bf16, fp16], m: 8192, n: 8192, k: 8192}
        rate: 650
        unit: TFLOP/s
      # Without floor_percent, the floor is --slow-percent below the rate.
      - workload: memory
        params: {pattern: triad, size: 2GiB}
        rate: 2800
        unit: GB/s
        floor_percent: 90
        source: acceptance run

  - model: Intel(R) Xeon(R) Platinum 8480*
    rates:
      - {workload: memory, params: {pattern: triad, size: 1GiB}, rate: 400, unit: GB/s}
      - {workload: disk, params: {access: randread}, rate: 500000, unit: IOPS, floor_percent: 50}
