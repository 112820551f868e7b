version: 1
description: What hotsoak-gpu-check runs through LibTorch.
settings:
  max_time: 1s
cases:
  # So that the run has a case without LibTorch too.
  - {workload: gemm, dtype: fp16}
  - {workload: serve, model: 1b, batch: 16, context: 1024}
  - {workload: train-llm, over: node, iterations: 6}
  - {workload: attention, fused: true, causal: true, backward: [false, true], dtype: fp16}
