# The built-in references, in the form of a baseline (docs/reference/suites.md). Those whose source is hotsoak
# are near those in docs/hardware.md; the rest are second-hand. Models are keyed by PCI id, since names are ambiguous.
# For NVIDIA, a rate in bf16 stands for fp16 too, unless a rate for fp16 comes first. On an H100 and an H200, fp16 is up to 4% slower.
# Peaks are dense and judge nothing; that of fp64 is the vector units', and is not shown for matrix work.
# AMD's rates are mostly the pass marks of its own tests. hotsoak has never run on those GPUs.
version: 1
models:
  - description: T4
    pci_id: "1eb8"
    peaks:
      - {of: fp32, rate: 8.1, unit: TFLOP/s, source: "PyTorch Lightning"}
      - {of: fp16, rate: 65, unit: TFLOP/s, source: "PyTorch Lightning"}
    rates:
      # DCGM gives a floor, which is 75% of what it measured. The rate here is that floor over 0.75.
      - <<: &bandwidth
          workload: memory
          params: {pattern: [triad, copy], dtype: [fp32, fp64]}
          at_least: {size: 256MiB}
          floor_percent: 75
          unit: GB/s
          source: NVIDIA DCGM
        rate: 244
  - description: L4
    pci_id: "27b8"
    peaks:
      - {of: fp32, rate: 30.3, unit: TFLOP/s, source: "PyTorch Lightning"}
      - {of: tf32, rate: 60, unit: TFLOP/s, source: "PyTorch Lightning"}
      - {of: [fp16, bf16], rate: 121, unit: TFLOP/s, source: "PyTorch Lightning"}
    rates:
      - {<<: *bandwidth, rate: 264.7}
  - description: A10
    pci_id: "2236"
    peaks:
      - {of: fp32, rate: 31.2, unit: TFLOP/s, source: "PyTorch Lightning"}
      - {of: tf32, rate: 62.5, unit: TFLOP/s, source: "PyTorch Lightning"}
      - {of: [fp16, bf16], rate: 125, unit: TFLOP/s, source: "PyTorch Lightning"}
    rates:
      - {<<: *bandwidth, rate: 484}
  - description: A40
    pci_id: "2235"
    watts: 300
    peaks:
      - {of: fp32, rate: 37.4, unit: TFLOP/s, source: "PyTorch Lightning"}
      - {of: tf32, rate: 74.8, unit: TFLOP/s, source: "PyTorch Lightning"}
      - {of: [fp16, bf16], rate: 149.7, unit: TFLOP/s, source: "PyTorch Lightning"}
      - {of: memory, rate: 696, unit: GB/s, source: "a reseller's copy of the datasheet"}
    rates:
      - {<<: *bandwidth, rate: 564.9}
  - description: L40S
    pci_id: "26b9"
    watts: 350
    peaks:
      - {of: fp32, rate: 91.6, unit: TFLOP/s, source: "stas00/ml-engineering"}
      - {of: tf32, rate: 183, unit: TFLOP/s, source: "stas00/ml-engineering"}
      - {of: [fp16, bf16], rate: 362, unit: TFLOP/s, source: "stas00/ml-engineering"}
      - {of: fp8, rate: 733, unit: TFLOP/s, source: "stas00/ml-engineering"}
      - {of: memory, rate: 860, unit: GB/s, source: "stas00/ml-engineering"}
    rates:
      # FluidX3D's stencil reaches only 580.
      - {<<: *bandwidth, rate: 700, floor_percent: 70}
      # The best shape in a short burst, which a fixed shape under sustained load is well below.
      - <<: &burst
          workload: gemm
          params: {dtype: [fp16, bf16]}
          at_least: {m: 8192, n: 8192, k: 8192}
          multiple_of: {m: 1024, n: 1024, k: 1024}
          floor_percent: 55
          unit: TFLOP/s
          source: stas00/ml-engineering
        rate: 252
        source: &mag mag-/gpu_benchmark
      - {<<: &burst_burn {<<: *burst, workload: burn, floor_percent: 50}, rate: 252, source: *mag}
      - {<<: *burst, params: {dtype: fp32}, rate: 46.9, source: &users zzc0721/torch-performance-test-data}
  - description: A100 PCIe 40 GB
    pci_id: "20f1"
    peaks:
      - {of: fp64, rate: 9.7, unit: TFLOP/s, source: "stas00/ml-engineering, PyTorch Lightning"}
      - {of: fp32, rate: 19.5, unit: TFLOP/s, source: "stas00/ml-engineering, PyTorch Lightning"}
      - {of: tf32, rate: 156, unit: TFLOP/s, source: "stas00/ml-engineering, PyTorch Lightning"}
      - {of: [fp16, bf16], rate: 312, unit: TFLOP/s, source: "stas00/ml-engineering, PyTorch Lightning"}
    rates:
      - {<<: *bandwidth, rate: 1293}
  - description: A100 PCIe 80 GB
    pci_id: "20b5"
    watts: 300
    peaks:
      - {of: fp64, rate: 9.7, unit: TFLOP/s, source: "stas00/ml-engineering, PyTorch Lightning"}
      - {of: fp32, rate: 19.5, unit: TFLOP/s, source: "stas00/ml-engineering, PyTorch Lightning"}
      - {of: tf32, rate: 156, unit: TFLOP/s, source: "stas00/ml-engineering, PyTorch Lightning"}
      - {of: [fp16, bf16], rate: 312, unit: TFLOP/s, source: "stas00/ml-engineering, PyTorch Lightning"}
      - {of: memory, rate: 1940, unit: GB/s, source: "stas00/ml-engineering"}
    rates:
      - {<<: *bandwidth, rate: 1495}
      # Sustained at 8192^3. The input data alone can cost 24%, and healthy GPUs differ by 5%.
      - <<: &sustained
          workload: gemm
          params: {dtype: [fp16, bf16]}
          at_least: {m: 4096, n: 4096, k: 4096}
          multiple_of: {m: 1024, n: 1024, k: 1024}
          floor_percent: 70
          unit: TFLOP/s
          source: huggingface/gpu-fryer
        rate: 224
      - {<<: *sustained, workload: burn, floor_percent: 60, rate: 224}
  - description: A100 SXM 40 GB
    pci_id: "20b0"
    watts: 400
    peaks:
      - {of: fp64, rate: 9.7, unit: TFLOP/s, source: "stas00/ml-engineering, PyTorch Lightning"}
      - {of: fp32, rate: 19.5, unit: TFLOP/s, source: "stas00/ml-engineering, PyTorch Lightning"}
      - {of: tf32, rate: 156, unit: TFLOP/s, source: "stas00/ml-engineering, PyTorch Lightning"}
      - {of: [fp16, bf16], rate: 312, unit: TFLOP/s, source: "stas00/ml-engineering, PyTorch Lightning"}
    rates:
      - {<<: *sustained, rate: 270}
      - {<<: *sustained, workload: burn, floor_percent: 60, rate: 270}
      # A pair's rate is scaled to the NVLinks that join it. This one is a floor of Azure's itself.
      - &nvlink3
        workload: transfer
        params: {to: peer, direction: write}
        at_least: {size: 256MiB}
        nvlinks: 12
        rate: 235
        floor_percent: 80
        unit: GB/s
        source: Azure/azurehpc-health-checks
      # An all-reduce's rate holds only for its size and its number of GPUs.
      - &allreduce3
        workload: allreduce
        params: {over: node, members: 8, size: 256MiB}
        nvlinks: 12
        rate: 214
        floor_percent: 55
        unit: GB/s
        source: &azure Azure/AI-benchmarking-guide
      - &large_allreduce3
        <<: *allreduce3
        params: {over: node, members: 8}
        at_least: {size: 2GiB}
        rate: 230
        floor_percent: 60
      # A host copy below its floor only warns, since healthy virtual machines can be slower. This rate is a floor itself.
      - &pcie4
        workload: transfer
        params: {to: host, host_memory: pinned, direction: [read, write], mode: alone}
        at_least: {size: 256MiB}
        rate: 21
        floor_percent: 100
        unit: GB/s
        source: Azure/azurehpc-health-checks
  - description: A100 SXM 80 GB
    pci_id: "20b2"
    watts: 400
    peaks:
      - {of: fp64, rate: 9.7, unit: TFLOP/s, source: "stas00/ml-engineering, PyTorch Lightning"}
      - {of: fp32, rate: 19.5, unit: TFLOP/s, source: "stas00/ml-engineering, PyTorch Lightning"}
      - {of: tf32, rate: 156, unit: TFLOP/s, source: "stas00/ml-engineering, PyTorch Lightning"}
      - {of: [fp16, bf16], rate: 312, unit: TFLOP/s, source: "stas00/ml-engineering, PyTorch Lightning"}
      - {of: memory, rate: 2000, unit: GB/s, source: "stas00/ml-engineering"}
    rates:
      - {<<: *bandwidth, rate: 1564}
      # Measured at 8192^3, and not held against smaller products.
      - {<<: &large {<<: *burst, floor_percent: 70, source: *azure}, params: {dtype: fp16}, rate: 254}
      - {<<: *sustained, rate: 270}
      - {<<: *sustained, workload: burn, floor_percent: 60, rate: 270}
      - {<<: *burst, params: {dtype: fp32}, rate: 19.2, source: *users}
      - *nvlink3
      - *allreduce3
      - *large_allreduce3
      - *pcie4
  - description: H100 SXM
    pci_id: "2330"
    watts: 700
    peaks:
      - {of: fp64, rate: 33.5, unit: TFLOP/s, source: "stas00/ml-engineering, PyTorch Lightning"}
      - {of: fp32, rate: 67, unit: TFLOP/s, source: "stas00/ml-engineering, PyTorch Lightning"}
      - {of: tf32, rate: 494.5, unit: TFLOP/s, source: "stas00/ml-engineering, PyTorch Lightning"}
      - {of: [fp16, bf16], rate: 989, unit: TFLOP/s, source: "stas00/ml-engineering, PyTorch Lightning"}
      - {of: fp8, rate: 1979, unit: TFLOP/s, source: "stas00/ml-engineering, PyTorch Lightning"}
      - {of: int8, rate: 1979, unit: TOP/s, source: "stas00/ml-engineering"}
      - {of: memory, rate: 3350, unit: GB/s, source: "stas00/ml-engineering"}
    rates:
      - &measured_sweep {<<: *bandwidth, rate: 2900, floor_percent: 80, source: &ours hotsoak on one H100}
      - {<<: *measured_sweep, workload: fill, params: {dtype: [fp32, fp64]}, rate: 3200}
      - &measured_heat
        workload: heat
        params: {dtype: fp32}
        at_least: {grid_size: 8192}
        multiple_of: {grid_size: 1024}
        floor_percent: 80
        unit: MLUPS
        source: *ours
        rate: 366000
      - {<<: *measured_heat, params: {dtype: fp64}, rate: 180000}
      - <<: *measured_heat
        workload: schrodinger
        params: {dtype: [fp32, c64]}
        at_least: {grid_size: 33554432}
        rate: 177000
      - {<<: *sustained, params: {dtype: fp64}, rate: 55, source: *ours}
      - {<<: *sustained, params: {dtype: fp32}, rate: 51, source: *ours}
      - {<<: *sustained, params: {dtype: tf32}, rate: 380, source: *ours}
      - {<<: *sustained, params: {dtype: fp16}, rate: 670, source: *ours}
      - {<<: *sustained, rate: 730}
      - {<<: *sustained, workload: burn, floor_percent: 60, rate: 730}
      - {<<: *burst, params: {dtype: fp8}, rate: 1402.6}
      - &nvlink4 {<<: *nvlink3, nvlinks: 18, rate: 396, floor_percent: 70, source: stas00/ml-engineering}
      # With NVLS, which a healthy virtual machine can lack. Without it the best size gives 366.
      - &allreduce4 {<<: *allreduce3, nvlinks: 18, rate: 423}
      - &large_allreduce4 {<<: *large_allreduce3, nvlinks: 18, rate: 472}
      - &pcie5 {<<: *pcie4, rate: 48}
  - description: H100 PCIe
    pci_id: "2331"
    peaks:
      - {of: fp64, rate: 25.6, unit: TFLOP/s, source: "stas00/ml-engineering, PyTorch Lightning"}
      - {of: fp32, rate: 51, unit: TFLOP/s, source: "stas00/ml-engineering, PyTorch Lightning"}
      - {of: tf32, rate: 378, unit: TFLOP/s, source: "stas00/ml-engineering, PyTorch Lightning"}
      - {of: [fp16, bf16], rate: 756, unit: TFLOP/s, source: "stas00/ml-engineering, PyTorch Lightning"}
      - {of: fp8, rate: 1513, unit: TFLOP/s, source: "stas00/ml-engineering, PyTorch Lightning"}
      - {of: memory, rate: 2000, unit: GB/s, source: "stas00/ml-engineering"}
    rates:
      - {<<: *bandwidth, rate: 1640}
      - {<<: *burst, rate: 500, source: *mag}
      - {<<: *burst_burn, rate: 500, source: *mag}
  - description: H100 NVL
    pci_id: "2321"
    peaks:
      - {of: [fp16, bf16], rate: 835, unit: TFLOP/s, source: "torchtitan"}
    rates:
      - {<<: *bandwidth, rate: 2724}
      - {<<: *burst, rate: 489, source: *mag}
      - {<<: *burst_burn, rate: 489, source: *mag}
  - description: H200 SXM
    pci_id: "2335"
    watts: 700
    peaks:
      - {of: fp32, rate: 67, unit: TFLOP/s, source: "stas00/ml-engineering"}
      - {of: tf32, rate: 494.5, unit: TFLOP/s, source: "stas00/ml-engineering"}
      - {of: [fp16, bf16], rate: 989, unit: TFLOP/s, source: "stas00/ml-engineering"}
      - {of: fp8, rate: 1979, unit: TFLOP/s, source: "stas00/ml-engineering"}
      - {of: memory, rate: 4800, unit: GB/s, source: "stas00/ml-engineering"}
    rates:
      - {<<: *bandwidth, rate: 4010, source: *azure}
      - {<<: *burst, params: {dtype: fp32}, rate: 51.3, source: *users}
      - &heat_h200 {<<: *measured_heat, rate: 517000, source: &ours_h200 hotsoak on one H200}
      - {<<: *heat_h200, params: {dtype: fp64}, rate: 260000}
      - {<<: *heat_h200, workload: schrodinger, params: {dtype: [fp32, c64]}, at_least: {grid_size: 33554432}, rate: 262000}
      - {<<: *measured_sweep, workload: fill, params: {dtype: [fp32, fp64]}, rate: 4600, source: *ours_h200}
      - {<<: *sustained, params: {dtype: fp64}, rate: 55, source: *ours_h200}
      - {<<: *sustained, params: {dtype: tf32}, rate: 380, source: *ours}
      - {<<: *sustained, params: {dtype: fp16}, rate: 670, source: *ours_h200}
      # It has the H100's multiprocessors and power limit.
      - &as_h100 {<<: *sustained, rate: 730, source: "huggingface/gpu-fryer, on an H100 SXM"}
      - {<<: *as_h100, workload: burn, floor_percent: 60}
      - {<<: *large, params: {dtype: fp8}, rate: 1301}
      - *nvlink4
      - {<<: *allreduce4, rate: 432}
      - {<<: *large_allreduce4, rate: 473}
      - *pcie5
  - description: H200 NVL
    pci_id: "233b"
    rates:
      # A stencil, which is a little slower than triad.
      - {<<: &stencil {<<: *bandwidth, source: FluidX3D}, rate: 3320}
  - description: GH200 96 GB
    pci_id: "2342"
    watts: 900
    peaks:
      - {of: fp32, rate: 67, unit: TFLOP/s, source: "stas00/ml-engineering"}
      - {of: tf32, rate: 494.5, unit: TFLOP/s, source: "stas00/ml-engineering"}
      - {of: [fp16, bf16], rate: 989, unit: TFLOP/s, source: "stas00/ml-engineering"}
      - {of: fp8, rate: 1979, unit: TFLOP/s, source: "stas00/ml-engineering"}
      - {of: memory, rate: 4000, unit: GB/s, source: "stas00/ml-engineering"}
    rates:
      - {<<: *bandwidth, rate: 2840}
      - {<<: *sustained, rate: 705}
      - {<<: *sustained, workload: burn, floor_percent: 60, rate: 705}
      - {<<: *burst, params: {dtype: fp8}, rate: 1535}
      - *nvlink4
  - description: GH200 141 GB
    pci_id: "2348"
    watts: 900
    peaks:
      - {of: fp32, rate: 67, unit: TFLOP/s, source: "stas00/ml-engineering"}
      - {of: tf32, rate: 494.5, unit: TFLOP/s, source: "stas00/ml-engineering"}
      - {of: [fp16, bf16], rate: 989, unit: TFLOP/s, source: "stas00/ml-engineering"}
      - {of: fp8, rate: 1979, unit: TFLOP/s, source: "stas00/ml-engineering"}
      - {of: memory, rate: 4800, unit: GB/s, source: "stas00/ml-engineering"}
    rates:
      - {<<: *bandwidth, rate: 3120}
      - {<<: *sustained, rate: 705}
      - {<<: *sustained, workload: burn, floor_percent: 60, rate: 705}
      - {<<: *burst, params: {dtype: fp8}, rate: 1535}
      - *nvlink4
  - description: B200
    pci_id: "2901"
    watts: 1000
    peaks:
      - {of: fp32, rate: 80, unit: TFLOP/s, source: "stas00/ml-engineering, torchtitan"}
      - {of: tf32, rate: 1125, unit: TFLOP/s, source: "stas00/ml-engineering, torchtitan"}
      - {of: [fp16, bf16], rate: 2250, unit: TFLOP/s, source: "stas00/ml-engineering, torchtitan"}
      - {of: fp8, rate: 4500, unit: TFLOP/s, source: "stas00/ml-engineering, torchtitan"}
      - {of: memory, rate: 8000, unit: GB/s, source: "stas00/ml-engineering"}
    rates:
      - {<<: *bandwidth, rate: 5430}
      - {<<: *burst, params: {dtype: fp32}, rate: 66.2, source: *users}
      - {<<: *burst, params: {dtype: fp16}, rate: 1628, source: *users}
      - {<<: *burst, rate: 1745}
      - {<<: *burst_burn, rate: 1745}
      - {<<: *burst, params: {dtype: fp8}, rate: 3432.5}
      - &nvlink5 {<<: *nvlink4, rate: 765, source: "Azure/AI-benchmarking-guide, half of a GB200's rate both ways"}
      # Without NVLS the best size gives 682.
      - {<<: *allreduce4, rate: 646, source: stas00/ml-engineering}
      - {<<: *large_allreduce4, rate: 846, source: stas00/ml-engineering}
  - description: GB200
    pci_id: "2941"
    watts: 1200
    peaks:
      - {of: bf16, rate: 2500, unit: TFLOP/s, source: "stas00/ml-engineering"}
    rates:
      - {<<: *bandwidth, rate: 5430, source: "NVIDIA DCGM, on a B200"}
      - {<<: *burst, rate: 1822}
      - {<<: *burst_burn, rate: 1822}
      - {<<: *large, params: {dtype: fp8}, rate: 2877}
      - *nvlink5
      - {<<: *allreduce4, params: {over: node, members: 4, size: 256MiB}, rate: 594}
      - {<<: *large_allreduce4, params: {over: node, members: 4}, rate: 680}
      # Measured, in the slower direction.
      - {<<: *pcie4, rate: 193, floor_percent: 80, source: *azure}
  - description: B300
    pci_id: "3182"
    watts: 1100
    rates:
      - {<<: *bandwidth, rate: 6164}
      - {<<: *burst, rate: 1769}
      - {<<: *burst_burn, rate: 1769}
      - {<<: *burst, params: {dtype: fp8}, rate: 3353}
      - *nvlink5
  - description: GB300
    pci_id: "31c2"
    watts: 1400
    rates:
      - {<<: *bandwidth, rate: 6029}
      # The one published rate of its own names no type.
      - {<<: *burst, rate: 1769, source: &on_b300 "stas00/ml-engineering, on a B300"}
      - {<<: *burst_burn, rate: 1769, source: *on_b300}
      - {<<: *burst, params: {dtype: fp8}, rate: 3353, source: *on_b300}
      - *nvlink5
  # GeForce cards boost past their nominal peaks. Where users' reports differ, the rate is the lowest.
  - description: RTX 4090
    pci_id: "2684"
    watts: 450
    peaks:
      - {of: fp32, rate: 82.6, unit: TFLOP/s, source: "nominal"}
      - {of: bf16, rate: 165, unit: TFLOP/s, source: "nominal"}
      - {of: memory, rate: 1008, unit: GB/s, source: "nominal"}
    rates:
      - {<<: *stencil, rate: 860}
      # With 24 GB its default size is 4096^3.
      - &small_burst {<<: *burst, at_least: {m: 4096, n: 4096, k: 4096}, rate: 162, source: *users}
      - {<<: *small_burst, workload: burn, floor_percent: 50}
      - {<<: *small_burst, params: {dtype: fp32}, rate: 46}
      - {<<: *small_burst, params: {dtype: tf32}, rate: 86}
  - description: RTX 5090
    pci_id: "2b85"
    watts: 575
    peaks:
      - {of: fp32, rate: 104.9, unit: TFLOP/s, source: "nominal"}
      - {of: bf16, rate: 209.5, unit: TFLOP/s, source: "nominal"}
      - {of: memory, rate: 1792, unit: GB/s, source: "nominal"}
    rates:
      - {<<: *stencil, rate: 1457}
      - {<<: *burst, params: {dtype: fp32}, rate: 66, source: *users}
      - {<<: *burst, params: {dtype: tf32}, rate: 114, source: *users}
      # Three reports of four give 235.
      - {<<: *large, rate: 175, source: *users}
      - {<<: *large, workload: burn, floor_percent: 60, rate: 175, source: *users}
  - description: RTX PRO 6000
    pci_id: ["2bb1", "2bb5"]
    watts: 600
    rates:
      - {<<: *stencil, rate: 1583}
      - {<<: *burst, params: {dtype: fp32}, rate: 77, source: *users}
      - {<<: *burst, params: {dtype: fp16}, rate: 313, source: *users}
      - {<<: *burst, rate: 409, source: *users}
      - {<<: *burst_burn, rate: 409, source: *users}
  # AMD's rates are mostly the pass marks of its own tests. hotsoak's kernels have never run on these
  # GPUs, so each floor is well below its mark. `nvlinks` counts xGMI links here.
  - description: MI250X, one of its two dies
    pci_id: "7408"
    peaks:
      - {of: [fp16, bf16], rate: 191.5, unit: TFLOP/s, source: &half "stas00/ml-engineering, for half of a module"}
      - {of: memory, rate: 1640, unit: GB/s, source: *half}
  - description: MI250X or MI250, one of its two dies
    pci_id: ["7408", "740c"]
    watts: 500
    rates:
      - {<<: *bandwidth, rate: 1100, source: &amd ROCm/system-acceptance-docs}
      - {<<: *burst, params: {dtype: fp32}, rate: 30, source: *amd}
      - {<<: *burst, rate: 143, floor_percent: 50, source: "mag-/gpu_benchmark, on an MI210"}
      - &xgmi {<<: *nvlink3, nvlinks: 1, rate: 30, floor_percent: 75, source: *amd}
      - {workload: allreduce, params: {over: node, members: 8}, at_least: {size: 2GiB}, rate: 125, floor_percent: 55, unit: GB/s, source: *amd}
  # No rate was found for it.
  - description: MI300A
    pci_id: "74a0"
    peaks:
      - {of: fp32, rate: 122.6, unit: TFLOP/s, source: &six_dies "stas00/ml-engineering, for six of an MI300X's eight dies"}
      - {of: tf32, rate: 490.3, unit: TFLOP/s, source: *six_dies}
      - {of: [fp16, bf16], rate: 975, unit: TFLOP/s, source: *six_dies}
      - {of: fp8, rate: 1957.5, unit: TFLOP/s, source: *six_dies}
  - description: MI300X, also as a virtual function
    pci_id: ["74a1", "74b5"]
    watts: 750
    peaks:
      - {of: fp32, rate: 163.4, unit: TFLOP/s, source: "stas00/ml-engineering"}
      - {of: tf32, rate: 653.7, unit: TFLOP/s, source: "stas00/ml-engineering"}
      - {of: [fp16, bf16], rate: 1300, unit: TFLOP/s, source: "stas00/ml-engineering"}
      - {of: fp8, rate: 2610, unit: TFLOP/s, source: "stas00/ml-engineering"}
      - {of: memory, rate: 5300, unit: GB/s, source: "stas00/ml-engineering"}
    rates:
      - {<<: *bandwidth, rate: 3885, source: *amd}
      - {<<: *burst, params: {dtype: fp32}, rate: 94.1, source: *amd}
      # The mark depends on the input data, and this is the lowest.
      - &rvs {<<: *burst, params: {dtype: bf16}, rate: 552, floor_percent: 70, source: ROCmValidationSuite}
      - {<<: *rvs, workload: burn, floor_percent: 60}
      - {<<: *rvs, params: {dtype: fp16}, rate: 523}
      - {<<: *rvs, params: {dtype: fp8}, rate: 981}
      - {<<: *rvs, params: {dtype: fp64}, rate: 70, floor_percent: 55}
      # The links of the later models are no slower.
      - &xgmi300 {<<: *xgmi, rate: 44, source: "Azure/azurehpc-health-checks, on an MI300X"}
      - &allreduce300 {<<: *large_allreduce3, nvlinks: 1, rate: 304, source: "ROCm/system-acceptance-docs, on an MI300X"}
      - *pcie5
  - description: MI325X
    pci_id: ["74a5", "74b9"]
    rates:
      - {<<: *bandwidth, rate: 3885, source: "ROCm/system-acceptance-docs, on an MI300X"}
      - {<<: *rvs, params: {dtype: fp32}, rate: 100, floor_percent: 55}
      - {<<: *rvs, rate: 554}
      - {<<: *rvs, workload: burn, floor_percent: 60, rate: 554}
      - {<<: *rvs, params: {dtype: fp8}, rate: 983}
      - *xgmi300
      - *allreduce300
      - *pcie5
  - description: MI355X
    pci_id: ["75a3", "75b3"]
    rates:
      # Reading alone, which is the slower direction.
      - {<<: *bandwidth, rate: 4903, source: ProjectPhysX/OpenCL-Benchmark}
      - {<<: *rvs, rate: 956}
      - {<<: *rvs, workload: burn, floor_percent: 60, rate: 956}
      - {<<: *rvs, params: {dtype: fp8}, rate: 2061}
      - *xgmi300
      - *allreduce300
      - *pcie5
