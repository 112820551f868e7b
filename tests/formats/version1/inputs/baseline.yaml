version: 1
description: "Medians of 1 good host"
models:
  - model: "Simulated GPU"
    pcie_width: 16
    nvlinks: 4
    rates:
      - {"workload": "gemm", "backend": "cuda", "params": {"dtype": "fp32", "batch": 1, "m": 128, "n": 128, "k": 128}, "rate": 0.1, "unit": "GFLOP/s", "source": "median of 3 devices"}
      - {"workload": "gemm", "backend": "cuda", "params": {"dtype": "bf16", "batch": 1, "m": 128, "n": 128, "k": 128}, "rate": 0.1, "unit": "GFLOP/s", "source": "median of 3 devices"}
      - {"workload": "transfer", "backend": "cuda", "params": {"to": "peer", "dst_gpu": 1, "mode": "alone", "direction": "write", "size": 1048576, "passes": 2}, "rate": 0.008, "unit": "GB/s", "source": "median of 1 device"}
      - {"workload": "transfer", "backend": "cuda", "params": {"to": "peer", "dst_gpu": 2, "mode": "alone", "direction": "write", "size": 1048576, "passes": 2}, "rate": 0.008, "unit": "GB/s", "source": "median of 1 device"}
      - {"workload": "transfer", "backend": "cuda", "params": {"to": "peer", "dst_gpu": 0, "mode": "alone", "direction": "write", "size": 1048576, "passes": 2}, "rate": 0.008, "unit": "GB/s", "source": "median of 1 device"}
      - {"workload": "fill", "backend": "cuda", "params": {"dtype": "fp32", "size": 65536}, "rate": 0.01, "unit": "GB/s", "source": "median of 3 devices"}
