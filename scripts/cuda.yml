# The toolkit that set-up installs where the system has no suitable one: the lines of one tag.
# They are kept out of environment.yml because the two versions exclude each other.
dependencies:
  - cuda-version=12.9  # [cuda12]
  - cuda-version=13.0  # [cuda13]
  - cuda-nvcc-impl  # [cuda12] [cuda13]
  - cuda-cudart-dev  # [cuda12] [cuda13]
  - libcublas-dev  # [cuda12] [cuda13]
  - libcufft-dev  # [cuda12] [cuda13]
  - libcusparse-dev  # [cuda12] [cuda13]
  # The last release that runs on a V100.
  - cudnn=9.10  # [cuda12]
  - cudnn=9  # [cuda13]
  - nccl=2  # [cuda12] [cuda13]
