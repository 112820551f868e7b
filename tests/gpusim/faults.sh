# shellcheck shell=bash
# shellcheck disable=SC2034 # gpusim.sh reads them.
# The faults and machines that the simulator knows.

gpu_faults='flip nan stuck slow sag busy noisy hang lost gone ecc ecc-corrected ecc-on-cue ecc-off remap remap-pending
  remap-failed unregistered xid app-xid hot warm warming throttle
  power-cap narrow-pcie nvlink-down nvlinks-off no-init no-blas exclusive nvml-unsupported nvml-block
  corrupt corrupt-pair slow-links slow-pair links-down pair-down no-peer no-imex split-clique
  needs-reset reset-needed-before retirement-pending sram-worn nvlink-errors link-xid no-network no-nvshmem no-cudnn
  dead init-failed unbound fell-off ecc-before ecc-storm retired-pages unrepairable inforom logged-xid
  fatal-link-xid drain-p2p slow-pcie pcie-replays pcie-errors pcie-fatal nvlink-storm nvlink-replays
  nvlink-recovery nvlink-symbols nvlink-bit-errors c2c-down c2c-storm fabric-unhealthy fabric-degrades
  clock-stuck trailing nvml-fails bad-sm bad-sm-operator bad-sm-type bad-sm-band bad-sm-rare bad-sm-bit bad-product
  net-slow net-corrupt net-hang net-cut
  ecc-deferred ecc-deferred-before page-limit ring-timeout reset-failed xgmi-narrow'
variants='known low-power one-process bridged fabric board mig vgpu low-limit blackwell turing maxwell
  nvlink5 nvlinks-asleep forbidden blas-defects cudnn-keeps-nan power-lags
  x8-slot gen3-slot vfio denied cured-xid tenant-xid thermal-blip stray-reading confidential integrated
  no-host-handles desktop replaced sms-reserved sms-scarce old-code four-sms'
node_faults='no-driver old-driver stub mismatch no-fabric driver-hang no-nvml dead-driver slow-start
  revoked wrong-interface no-rdma-plugin'
host_faults='port-down port-slow port-drops port-flaps port-symbols adapter-unstarted adapter-narrow adapter-lost
  adapter-aer adapter-stops drive-slow drive-stops host-ecc host-ecc-before machine-check'
port_faults='verbs port-lags port-corrupts port-cut port-bypassed separate-fabrics acs iommu no-peermem
  iommu-for-all low-memlock roce-no-address'
machines='hgx-h100 hgx-b200 gb200 gh200x4 pcie8'
amd_machines='mi250x8 mi300x8 mi300a4'

# Those above that some nodes cannot have.
amd_only_faults='ecc-deferred ecc-deferred-before page-limit ring-timeout reset-failed xgmi-narrow'
nvidia_only_faults='ecc-on-cue remap unregistered warming nvml-block nvml-fails no-imex split-clique needs-reset
  reset-needed-before sram-worn link-xid fatal-link-xid no-nvshmem dead inforom drain-p2p nvlink-replays
  nvlink-recovery nvlink-bit-errors c2c-down c2c-storm fabric-unhealthy fabric-degrades one-process bridged fabric
  board vgpu low-limit blackwell turing nvlink5 nvlinks-asleep forbidden power-lags tenant-xid stray-reading
  confidential no-host-handles desktop old-driver stub mismatch no-fabric no-peermem'
not_on_mi250x8='nvlink-down nvlinks-off xgmi-narrow mig ecc-deferred ecc-deferred-before'
not_on_mi300a4='narrow-pcie slow-pcie pcie-replays x8-slot gen3-slot busy remap-pending retirement-pending
  remap-failed unrepairable retired-pages ecc-off'
