# shellcheck shell=bash
# shellcheck disable=SC2034 # gpusim.sh reads them.
# The faults and machines that the simulator knows.
# NAME affects every GPU, and NAME@N only GPU N. With --ranks, NAME@N:RANK affects only that rank's node.

# Wrong answers:
#   flip                  One bit flips in every other timed output.
#   nan                   Every timed output has a NaN.
#   stuck                 One bit of the largest allocation is always set.
#   bad-sm                In the kernels of screen, SM 2 gets one result in 50 wrong.
#   bad-sm-operator       SM 2 is wrong only in square roots.
#   bad-sm-type           SM 2 is wrong only in fp64.
#   bad-sm-band           SM 2 is wrong only for fp32 values from 2^40 to 2^60.
#   bad-sm-rare           SM 2 is wrong once in 1,000 launches.
#   bad-sm-bit            SM 2 is always wrong in the last bit of a multiply-add.
#   bad-product           cuBLASLt is always wrong in the last bit of one element, within the tolerance.
# Speed and heat:
#   slow, busy            The GPU runs at 35% of its speed. With busy, another process is the cause.
#   trailing              It runs at 92% of its speed.
#   noisy                 Its times have 5% of seeded noise.
#   clock-stuck           Its clock stays at 210 MHz.
#   warming, sag          It warms by 30 C over three seconds of load. With sag, it also loses a fifth of its speed.
#   hot, warm             It reaches 97 C, or 91 C. On hgx-h100, warm is 88 C.
#   power-cap, throttle   It runs at its power cap. With throttle, it also has a thermal slowdown.
# An unusable GPU or library:
#   hang, lost            Under load, the GPU stops answering, or falls off the bus.
#   gone                  It is lost before the run.
#   dead, init-failed     It never starts, with an I/O error or with a logged failure.
#   unbound, fell-off     It never starts, with no driver or with Xid 79.
#   no-init, exclusive    It gives no context. With exclusive, another process is the cause.
#   no-blas, no-nvshmem   cuBLASLt, or NVSHMEM, does not start.
#   no-cudnn              cuDNN finds the driver too old.
#   no-network            NCCL's sums never end.
#   nvml-unsupported      NVML refuses its queries.
#   nvml-block            Its NVML queries never return.
#   nvml-fails            NVML fails under load.
# Errors under load:
#   ecc, ecc-corrected    Memory has uncorrected, or corrected, errors.
#   ecc-on-cue            Memory has uncorrected errors once a file named cue exists.
#   remap                 A row of memory is remapped.
#   needs-reset           The driver asks for a reset.
#   xid, app-xid          The driver reports an Xid that the hardware, or a program, caused.
#   link-xid              It reports Xid 155.
#   fatal-link-xid        It reports a fatal Xid of a link.
#   nvlink-errors         The NVLinks count errors.
#   ecc-storm, pcie-replays, pcie-errors, pcie-fatal, nvlink-storm, nvlink-replays, nvlink-recovery,
#   nvlink-symbols, nvlink-bit-errors, c2c-storm
#                         That counter passes its limit.
# Faults from before the run:
#   ecc-off               ECC is turned off.
#   ecc-before            The ECC counters already show errors.
#   sram-worn             SRAM errors are past NVIDIA's threshold.
#   remap-pending, remap-failed
#                         A row remap is pending, or has failed.
#   retirement-pending    A page waits to be retired.
#   retired-pages         Too many pages are retired.
#   unrepairable          The memory cannot be repaired.
#   inforom               The infoROM is corrupt.
#   logged-xid            The kernel log has an Xid.
#   reset-needed-before   The driver asks for a reset.
#   drain-p2p             The driver asks for its peer traffic to be drained.
#   unregistered          The GPU has not joined the fabric.
# Links:
#   narrow-pcie           The PCIe link has 8 of its 16 lanes.
#   slow-pcie             The PCIe link runs at an older generation.
#   nvlink-down           One NVLink is down.
#   nvlinks-off           All NVLinks are down.
#   c2c-down              A link to the Grace CPU is down.
#   fabric-unhealthy, fabric-degrades
#                         The fabric is unhealthy from the start, or degrades under load.
#   corrupt, slow-links, links-down
#                         Every link of the GPU flips a bit, runs at 35%, or fails.
#   corrupt-pair, slow-pair, pair-down
#                         The same, for its link to the next GPU only.
#   no-peer               The GPU has no peer access.
#   no-imex               The fabric refuses to share memory.
#   split-clique          The fabric does not join the nodes.
#   net-slow, net-corrupt, net-hang, net-cut
#                         Its collectives between nodes run at 35%, carry wrong data, stop, or never connect.
# Only on AMD GPUs:
#   ecc-deferred, ecc-deferred-before
#                         Memory has deferred errors, under load or before it.
#   page-limit, ring-timeout, reset-failed
#                         The kernel log has too many bad pages, a ring's timeout, or a failed reset.
#   xgmi-narrow           The xGMI links have 8 of their 16 lanes.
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

# Other kinds of GPU, and oddities of healthy ones:
#   known                 It is the model in references.yaml.
#   blackwell, turing, volta, maxwell, nvlink5
#                         It is of that generation.
#   mig, vgpu, confidential, integrated, desktop
#                         It is that kind of device.
#   bridged, board, fabric
#                         Its NVLinks go through a bridge, a board, or a fabric between nodes.
#   low-power, low-limit  It has a lower power limit, or a lower temperature limit.
#   one-process           It is in exclusive compute mode.
#   no-host-handles       It cannot share host memory through a fabric handle.
#   x8-slot, gen3-slot    Its slot has eight lanes, or is of PCIe 3.
#   vfio, denied          It is bound to vfio-pci, or the job may not open it.
#   forbidden             It belongs to another job, and stops a search by UUID.
#   replaced              The slot has a new GPU, with another UUID and a serial such as NEW0701.
#   nvlinks-asleep        Its NVLinks go to sleep during the run.
#   cured-xid, tenant-xid An Xid was followed by a reset, or came from another MIG instance.
#   thermal-blip          A thermal slowdown shows for a moment.
#   stray-reading         Its sensor sometimes gives an impossible temperature.
#   power-lags            The power gauge shows an idle GPU at the start of a load.
#   blas-defects          cuBLASLt also offers two fast algorithms that have its known defects.
#   cudnn-keeps-nan       cuDNN's one-pass convolution keeps a NaN that its output held.
#   four-sms              It has four SMs, which is enough for a vote. Any fault of an SM implies this for all GPUs.
#   sms-reserved          SMs 2 and 3 get no blocks of screen.
#   sms-scarce            SMs 2 and 3 get blocks in only one launch of four.
#   old-code              It runs code that was built for an older GPU, so screen leaves out fp8.
variants='known low-power one-process bridged fabric board mig vgpu low-limit blackwell turing volta maxwell
  nvlink5 nvlinks-asleep forbidden blas-defects cudnn-keeps-nan power-lags
  x8-slot gen3-slot vfio denied cured-xid tenant-xid thermal-blip stray-reading confidential integrated
  no-host-handles desktop replaced sms-reserved sms-scarce old-code four-sms'

# Faults of the whole node:
#   no-driver, old-driver, stub, mismatch
#                         The driver's library is missing, too old, a stub, or not that of the kernel module.
#   cuda12-driver         The driver is of release 525, which runs CUDA 12 and not 13.
#   dead-driver, driver-hang, slow-start
#                         The driver fails, hangs, or is slow to start.
#   no-fabric, no-nvml    The fabric is not ready, or NVML is missing.
#   revoked               The job loses access to its GPUs under load.
#   wrong-interface       NCCL's members never reach each other.
#   no-rdma-plugin        NCCL falls back to sockets, and UCX opens no RDMA port.
node_faults='no-driver old-driver cuda12-driver stub mismatch no-fabric driver-hang no-nvml dead-driver slow-start
  revoked wrong-interface no-rdma-plugin'

# Faults of the host's ports, adapters, drives and memory. They need --machine.
host_faults='port-down port-slow port-drops port-flaps port-symbols adapter-unstarted adapter-narrow adapter-lost
  adapter-aer adapter-stops drive-slow drive-stops host-ecc host-ecc-before machine-check'

# These need --machine too. Each implies verbs.
#   verbs                 The ports move data, so nic runs. Without it, nic between ranks uses real TCP.
#   port-lags, port-corrupts, port-cut
#                         mlx5_1:1 has a quarter of its rate, flips a bit, or reaches no other port.
#   port-bypassed         UCX takes shared memory in place of that port.
# The others are settings that slow nic, or keep it from a port or its cable.
port_faults='verbs port-lags port-corrupts port-cut port-bypassed separate-fabrics acs iommu no-peermem
  iommu-for-all low-memlock roce-no-address'

# Whole nodes, with adapters, ports, drives and a kernel log. pcie8 has eight cards with no peer access.
machines='hgx-h100 hgx-b200 gb200 gh200x4 pcie8'

# mi250x8 has four modules of two dies. The gpu_metrics of the three have versions 1.3, 1.8 and 1.9.
# GPUSIM_GFX=gfx950 gives the GPUs another instruction set. These faults mean something else on AMD GPUs:
#   ecc, ecc-corrected, ecc-storm
#                         The memory's RAS counts rise.
#   ecc-before, ecc-off   Those counts are above zero, or are missing.
#   remap-pending, retirement-pending
#                         A bad page is pending.
#   remap-failed, unrepairable
#                         A bad page cannot be reserved.
#   retired-pages         There are more bad pages than the driver's threshold.
#   xid, logged-xid, cured-xid
#                         The kernel log has an uncorrectable error.
#   app-xid               The kernel log has a program's page fault.
#   nvlink-*, nvlinks-off They affect xGMI. nvlink-symbols is an uncorrected error.
#   hot                   The GPU reaches 100 C.
#   throttle, thermal-blip
#                         Heat holds the clocks down for half of the time, or for a thousandth of it.
#   mig                   The device is one of four partitions of its GPU.
#   no-driver             /dev/kfd is missing.
#   denied, revoked       The render node is refused, or /dev/kfd is refused under load.
#   no-nvml, nvml-unsupported
#                         hwmon is missing, or has no values.
amd_machines='mi250x8 mi300x8 mi300a4'

# Those above that some nodes cannot have.
amd_only_faults='ecc-deferred ecc-deferred-before page-limit ring-timeout reset-failed xgmi-narrow'
nvidia_only_faults='ecc-on-cue remap unregistered warming nvml-block nvml-fails no-imex split-clique needs-reset
  reset-needed-before sram-worn link-xid fatal-link-xid no-nvshmem dead inforom drain-p2p nvlink-replays
  nvlink-recovery nvlink-bit-errors c2c-down c2c-storm fabric-unhealthy fabric-degrades one-process bridged fabric
  board vgpu low-limit blackwell turing volta nvlink5 nvlinks-asleep forbidden power-lags tenant-xid stray-reading
  confidential no-host-handles desktop old-driver cuda12-driver stub mismatch no-fabric no-peermem'
not_on_mi250x8='nvlink-down nvlinks-off xgmi-narrow mig ecc-deferred ecc-deferred-before'
not_on_mi300a4='narrow-pcie slow-pcie pcie-replays x8-slot gen3-slot busy remap-pending retirement-pending
  remap-failed unrepairable retired-pages ecc-off'
