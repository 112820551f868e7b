version: 1
description: Looks for silent data corruption, and names the SM or core. It takes ten minutes, or --duration.
settings:
  total_time: 10m
  seed: fresh
cases:
  - {workload: screen-gemm, dtype: [fp64, fp32, tf32, fp16, bf16, fp8], duration: 5s, only: gpu}
  - {workload: screen-attention, dtype: [fp16, bf16], duration: 10s, only: gpu}
  # Each burn heats the devices for the screen after it. Most GPUs are too slow in fp64 for the usual k.
  - {workload: burn, duration: 1m, new_data: 30s}
  - {workload: screen, duration: 1m}
  - {workload: burn, dtype: fp32, duration: 15s, new_data: 30s, only: gpu}
  - {workload: screen, duration: 1m}
  - {workload: burn, dtype: fp64, k: 1024, duration: 15s, new_data: 30s}
  - {workload: screen, duration: 1m, cool_percent: 25}
  - {workload: burn, dtype: fp16, duration: 15s, new_data: 30s}
  - {workload: screen, duration: 1m}
  - {workload: burn, dtype: [tf32, fp8], duration: 15s, new_data: 30s, only: gpu}
  - {workload: screen, duration: 1m}
  - {workload: burn, dtype: bf16, duration: 15s, new_data: 30s, only: cpu}
  - {workload: screen, duration: 1m, cool_percent: 25}
