version: 1
description: Training and inference on every GPU, in the precision that people use.
cases:
  - precision
  - {workload: train-cnn, dtype: &half bf16, precision_fallback: true, iterations: 30, only: gpu}
  - {workload: train-gpt, dtype: *half, precision_fallback: true, iterations: 30, only: gpu}
  - {workload: train-mlp, dtype: *half, precision_fallback: true, iterations: 30, only: gpu}
  - {workload: infer, model: [convnet, resnet50, bert, gpt2], dtype: fp16, iterations: 100, only: gpu}
  - {workload: serve, only: gpu}
  - {workload: train-llm, iterations: 30, only: gpu}
  - {workload: attention, fused: true, causal: true, backward: [false, true], dtype: fp16, only: gpu}
