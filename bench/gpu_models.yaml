version: 1
# One H100 SXM, in bf16 with seeded weights, reaches these tokens a second:
#   serve 1b, 16 prompts of 1,024 tokens: 213,900 in prefill, and 8,030 in decode
#   serve 8b, 32 prompts of 2,048 tokens: 35,900 in prefill, and 3,040 in decode
#   train-llm 1b, 2 sequences of 2,048 tokens: 39,800
description: What hotsoak-gpu-check runs through LibTorch.
settings:
  max_time: 1s
cases:
  # So that the run has a case without LibTorch too.
  - {workload: gemm, dtype: fp16}
  - {workload: serve, model: 1b, batch: 16, context: 1024}
  - {workload: train-llm, over: node, iterations: 6}
  - {workload: attention, fused: true, causal: true, backward: [false, true], dtype: fp16}
