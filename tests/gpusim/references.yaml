# The table of references for the simulator's one known model, from its modelled clock.
version: 1
models:
  - pci_id: fff1
    watts: 300
    peaks:
      - {of: [fp64, fp32, tf32, fp16, bf16, fp8], rate: 0.125, unit: GFLOP/s, source: modelled}
      - {of: memory, rate: 0.0125, unit: GB/s, source: modelled}
    rates:
      - {workload: gemm, at_least: {m: 64, n: 64, k: 64}, rate: 0.1, unit: GFLOP/s, floor_percent: 70, source: modelled}
      - {workload: memory, params: {pattern: [triad, copy]}, rate: 0.01, unit: GB/s, floor_percent: 75, source: modelled}
