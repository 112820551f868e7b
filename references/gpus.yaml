# The built-in references, in the form of a baseline (docs/speed.md). Those whose source is hotsoak
# are in docs/gpu-performance.md; the rest are second-hand. Models are keyed by PCI id, since names are ambiguous.
# Peaks are dense and judge nothing; that of fp64 is the vector units', and is not shown for matrix work.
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
      - {<<: *bandwidth, rate: 640.7}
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
      - {<<: *bandwidth, rate: 700}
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
          params: {dtype: bf16}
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
      - {<<: *sustained, rate: 270}
      - {<<: *sustained, workload: burn, floor_percent: 60, rate: 270}
      - *nvlink3
  - description: H100 SXM
    pci_id: "2330"
    watts: 700
    peaks:
      - {of: fp64, rate: 33.5, unit: TFLOP/s, source: "stas00/ml-engineering, PyTorch Lightning"}
      - {of: fp32, rate: 67, unit: TFLOP/s, source: "stas00/ml-engineering, PyTorch Lightning"}
      - {of: tf32, rate: 494.5, unit: TFLOP/s, source: "stas00/ml-engineering, PyTorch Lightning"}
      - {of: [fp16, bf16], rate: 989, unit: TFLOP/s, source: "stas00/ml-engineering, PyTorch Lightning"}
      - {of: fp8, rate: 1979, unit: TFLOP/s, source: "stas00/ml-engineering, PyTorch Lightning"}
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
      # The best shape in a short burst, which a fixed shape under sustained load is well below.
      - <<: &burst
          workload: gemm
          params: {dtype: fp8}
          at_least: {m: 8192, n: 8192, k: 8192}
          multiple_of: {m: 1024, n: 1024, k: 1024}
          floor_percent: 55
          unit: TFLOP/s
          source: stas00/ml-engineering
        rate: 1402.6
      - &nvlink4 {<<: *nvlink3, nvlinks: 18, rate: 396, floor_percent: 70, source: stas00/ml-engineering}
      # Without NVLS, at the best size.
      - &allreduce4 {<<: *nvlink4, workload: allreduce, params: {over: node, members: 8}, rate: 366, floor_percent: 60}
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
  - description: H100 NVL
    pci_id: "2321"
    peaks:
      - {of: [fp16, bf16], rate: 835, unit: TFLOP/s, source: "torchtitan"}
    rates:
      - {<<: *bandwidth, rate: 2724}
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
      - *nvlink4
      - *allreduce4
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
      - {<<: *burst, rate: 1535}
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
      - {<<: *burst, rate: 1535}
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
      - {<<: *burst, params: {dtype: bf16}, rate: 1745}
      - {<<: *burst, rate: 3432.5}
