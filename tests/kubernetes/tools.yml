# What the tests of the Helm chart and of the image run with.
dependencies:
  - python=3.13
  - kubernetes-server=1.34
  - kubernetes-client=1.34
  - kubernetes-helm=4
  - etcd=3.4
  - openssl=3
  - curl=8
  - jq=1
  - buildah=1.43  # [image]
  - netavark=1  # [image]
