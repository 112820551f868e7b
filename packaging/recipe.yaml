# For `./dev package`, which builds hotsoak and pins these libraries as environment.yml does.
package:
  name: hotsoak
  version: ${{ hotsoak_version }}

source:
  path: ${{ env.get("HOTSOAK_STAGE") }}
  use_gitignore: false

build:
  string: cuda${{ cuda_major }}_h${{ hash }}_0
  script: cp -a bin lib share "$PREFIX"
  dynamic_linking:
    overlinking_behavior: error
    # A plugin is loaded only on need, and says what it lacks.
    missing_dso_allowlist:
      - libcu*
      - libnccl*
      - libnvshmem*
      - libtorch*
      - libc10*
      - libmpi*
      - libuc{p,s}.so.*
      # glibc
      - ld-linux*
      - lib{c,m,dl,rt,pthread}.so.*

requirements:
  host:
    - fmt
    - gmp
    - libgcc
    - libhwloc
    - libhwy
    - libstdcxx
    - llvm-openmp
    - onednn
    - openblas
    - openssl
    - simdjson
    - spdlog
    - yaml-cpp
    - zlib
  run:
    - __glibc >=2.28
    - fio >=3.41
    - libgcc >=14
    - libstdcxx >=14
    # These share the CPU back end's threads.
    - libopenblas * openmp*
    - onednn * omp*
  run_constraints:
    - cuda-version ${{ cuda_major }}.*
    - cudnn 9.*
    - libtorch 2.10.*
    - nccl 2.*
    - openmpi 5.*
    - ucx >=1.14

about:
  summary: Checks that GPU and CPU nodes compute correctly and at full speed
  license: Apache-2.0 AND MIT
  license_file: share/doc/hotsoak/LICENSE
