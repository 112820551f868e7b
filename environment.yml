# Everything that hotsoak is built, tested and linted with. Set-up installs the untagged lines for
# every build, with those of its system and architecture, and the lines of a [tag] in an
# environment of their own when a command needs them.
name: hotsoak
channels:
  - conda-forge
  - nodefaults
dependencies:
  - gxx=14.4  # [Linux]
  - sysroot_linux-64=2.28  # [x86_64]
  - sysroot_linux-aarch64=2.28  # [aarch64]
  - llvm-openmp  # [Darwin]
  - cmake=4.4
  - ninja=1.13
  - ccache=4.14
  - onednn=3.13.*=omp*
  - openblas=0.3.34=openmp*
  - libhwy=1.4
  - libhwloc=2.13.*=default*
  - cli11=2.7
  - fmt=12.1
  - spdlog=1.17
  - yaml-cpp=0.8
  - nlohmann_json=3.12
  - simdjson=4.6
  - libboost-headers=1.91
  - ftxui=6  # [Linux]
  - gmp=6.3
  - openssl=3.6
  - zlib=1.3
  - fio=3.41
  - openmpi=5.0  # [Linux]
  - gtest=1.17  # [Linux]
  - rapidcheck=2023.4.13  # [Linux]
  - clang-tools=22.1  # [lint]
  - clangxx=22.1  # [lint] [Darwin]
  - shellcheck=0.11  # [lint]
  - ruff=0.16  # [lint]
  - mypy=2.3  # [lint]
  - cuda-nvml-dev=12.9  # [nvml]
  - cuda-cuobjdump=13.0  # [inspect]
  - cuda-nvdisasm=13.0  # [inspect]
  - curl=8  # [inspect]
  - clangxx=22.1  # [hip]
  - clang-tools=22.1  # [hip]
  - lld=22.1  # [hip]
  - llvm-tools=22.1  # [hip]
  - clangxx=19  # [hip6]
  - clang-tools=19  # [hip6]
  - lld=19  # [hip6]
  - rocm-device-libs=6.4.3  # [hip] [hip6]
  - hip-runtime-amd=6.3.3  # [hip-runtime]
  - libtorch=2.10.0=cpu*  # [torch]
  - libtorch=2.10.0=cuda129*  # [torch12]
  - libtorch=2.10.0=cuda130*  # [torch13]
  - patchelf=0.17  # [package]
  - python=3.13  # [pip]
  - pip  # [pip]
