# The built-in references of Macs' GPUs, in the form of a baseline (docs/reference/suites.md). All are second-hand,
# and none was measured with hotsoak. Rates for the torch back end only warn. The floors are low, since
# one chip comes with fewer cores, with a narrower memory bus, and in cases with no fan.
version: 1
models:
  - model: Apple M1 GPU*
    rates:
      - &product
        workload: gemm
        backend: torch
        params: {dtype: fp32}
        at_least: {m: 2048, n: 2048, k: 2048}
        multiple_of: {m: 1024, n: 1024, k: 1024}
        floor_percent: 45
        rate: 1.36
        unit: TFLOP/s
        source: arXiv 2502.05317
      - &bandwidth
        workload: memory
        backend: torch
        params: {pattern: [triad, copy], dtype: fp32}
        at_least: {size: 256MiB}
        floor_percent: 50
        rate: 60
        unit: GB/s
        source: arXiv 2502.05317
  - model: Apple M1 Max GPU*
    rates:
      - &stencil {<<: *bandwidth, rate: 362, source: FluidX3D}
  - model: Apple M2 GPU*
    rates:
      - {<<: *product, rate: 2.24}
      - {<<: *bandwidth, rate: 91}
  - model: Apple M2 Max GPU*
    rates:
      - {<<: *stencil, rate: 368}
  - model: Apple M2 Ultra GPU*
    rates:
      - {<<: *stencil, rate: 708}
  - model: Apple M3 GPU*
    rates:
      - {<<: *product, rate: 2.47}
      - {<<: *bandwidth, rate: 92}
  - model: Apple M3 Max GPU*
    rates:
      # The best of several shapes, in users' reports.
      - &best
        <<: *product
        at_least: {m: 4096, n: 4096, k: 4096}
        rate: 11.5
        source: zzc0721/torch-performance-test-data
      - {<<: *best, params: {dtype: bf16}, rate: 11.3}
  - model: Apple M3 Ultra GPU*
    rates:
      - {<<: *stencil, rate: 679}
  - model: Apple M4 GPU*
    rates:
      - {<<: *product, rate: 2.9}
      - {<<: *bandwidth, rate: 100}
      # The lowest of the reports.
      - {<<: *best, params: {dtype: bf16}, rate: 1.9}
  - model: Apple M4 Max GPU*
    rates:
      - {<<: *best, rate: 13.8}
      - {<<: *best, params: {dtype: bf16}, rate: 13.2}
