# The PyTorch that `./dev bench` compares with. hotsoak itself does not use it.
name: hotsoak-bench
channels:
  - conda-forge
  - nodefaults
dependencies:
  - python=3.13
  - pytorch=2.14.1=cpu*
  - numpy=2
