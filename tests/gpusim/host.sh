# shellcheck shell=bash
# shellcheck disable=SC2154 # gpusim.sh sets node, faults, gpus, machine and vendor.
# Writes the simulated node's /sys, /proc and /dev. What is written under $later replaces the same
# files once the first GPU has had some load, and what is under ${later}N once GPU N has.
root=$HOTSOAK_SYSTEM_ROOT later=$node/state.later bus=sys/bus/pci/devices

# Whether the node, or with a number that GPU, has the fault.
has() { [[ ,$faults, == *,$1,* || ,$faults, == *,$1@${2:-},* ]]; }

# put FOLDER FILE=TEXT...
put() {
  local folder=$1 entry file
  shift
  for entry; do
    file=$folder/${entry%%=*}
    [[ -d ${file%/*} ]] || mkdir -p "${file%/*}"
    echo "${entry#*=}" >"$file"
  done
}

# log FILE SECONDS_AGO TEXT...
records=0
log() {
  local file=$1 ago=$2 uptime=86400 text
  shift 2
  [[ ! -e $root/proc/uptime ]] || read -r uptime _ <"$root/proc/uptime"
  mkdir -p "${file%/*}"
  for text; do
    echo "4,$((++records)),$((${uptime%.*} - ago))000000,-;$text" >>"$file"
  done
}

# card ADDRESS VENDOR:DEVICE CLASS DRIVER [GT/S LANES]. With a link, it sits in a slot of that kind.
card() {
  local address=$1 id=$2 slot=sys/devices/pci0000:00/0000:00:${1:5:2}.0
  if [[ $# -gt 4 ]]; then
    put "$root/$slot" "max_link_speed=$5 GT/s PCIe" "max_link_width=$6"
    put "$root/$slot/$address" "current_link_speed=$5 GT/s PCIe" "max_link_speed=$5 GT/s PCIe" \
      "current_link_width=$6" "max_link_width=$6"
    ln -sfn "$root/$slot/$address" "$root/$bus/$address"
  fi
  put "$root/$bus/$address" "vendor=0x${id%:*}" "device=0x${id#*:}" "class=$3"
  # A test may have chosen the driver itself.
  [[ -e $root/$bus/$address/uevent ]] || put "$root/$bus/$address" "uevent=PCI_SLOT_NAME=$address${4:+$'\n'DRIVER=$4}"
}

# port NAME ADDRESS STATE PHYSICAL_STATE
port() {
  put "$root/sys/class/infiniband/$1" board_id=MT_0000000838 fw_ver=28.43.1014 ports/1/link_layer=InfiniBand \
    "ports/1/state=$3" "ports/1/phys_state=$4" 'ports/1/rate=400 Gb/sec (4X NDR)' ports/1/counters/link_downed=0 \
    ports/1/counters/port_xmit_discards=52
  ln -s "$root/$bus/$2" "$root/sys/class/infiniband/$1/device"
}

add_gpus() {
  local gpu address driver link xid class
  for ((gpu = 0; gpu < gpus; ++gpu)); do
    printf -v address '0000:%02x:00.0' $((16 + gpu))
    driver=nvidia link=("${gpu_link[@]}") xid="NVRM: Xid (PCI:${address%.0})"
    if has desktop $gpu; then class=0x030000; else class=0x030200; fi
    ! has unbound $gpu || driver=''
    ! has vfio $gpu || driver=vfio-pci
    ! has x8-slot $gpu || link=("${gpu_link[0]:-32.0}" 8)
    ! has gen3-slot $gpu || link=(8.0 16)
    ! has volta $gpu || gpu_id=1db5
    card "$address" "10de:$gpu_id" "$class" "$driver" "${link[@]}"
    if [[ $driver == nvidia && ! -L $root/proc ]] && ! has init-failed $gpu && ! has fell-off $gpu && ! has gone $gpu; then
      put "$root" "proc/driver/nvidia/gpus/$address/information=Device Minor: $gpu" "dev/nvidia$gpu="
    fi
    ! has init-failed $gpu || log "$root/dev/kmsg" 5 "NVRM: GPU $address: RmInitAdapter failed! (0x62:0x40:2028)"
    ! has fell-off $gpu || log "$root/dev/kmsg" 5 "NVRM: GPU at PCI:${address%.0}: GPU-a00${gpu}0000" \
      "NVRM: GPU Board Serial Number: $(printf SIM%02d%02d "${GPUSIM_NODE:-0}" $gpu)" "$xid: 79, GPU has fallen off the bus."
    if has logged-xid $gpu || has cured-xid $gpu; then log "$root/dev/kmsg" 5 "$xid: 119, Timeout waiting for RPC from GSP!"; fi
    ! has cured-xid $gpu || log "$root/dev/kmsg" 2 "$xid: 154, GPU recovery action changed from 0x1 (GPU Reset Required) to 0x0 (None)"
    ! has fatal-link-xid $gpu || new_records+=("$xid: 149, NETIR_LINK_EVT Fatal XC0 i0 Link 03" "$xid: 149, NETIR_BER_EVENT Nonfatal XC0 i0 Link 03")
  done
}

# Each adapter's second port has no cable, and the first has idle virtual functions.
add_network() {
  local card address
  for ((card = 0; card < gpus; ++card)); do
    address=0000:4$card:00
    if ((card == 1)) && has adapter-unstarted; then
      card "$address.0" 15b3:1021 0x020700 '' 32.0 16
      log "$root/dev/kmsg" 5 "mlx5_core $address.0: probe with driver mlx5_core failed with error -110"
      continue
    fi
    card "$address.0" 15b3:1021 0x020700 mlx5_core 32.0 16
    port "mlx5_$card" "$address.0" '4: ACTIVE' '5: LinkUp'
    card "$address.1" 15b3:1021 0x020700 mlx5_core 32.0 16
    port "mlx5_1$card" "$address.1" '1: DOWN' '2: Polling'
  done
  card 0000:40:00.2 15b3:101e 0x020700 mlx5_core
  port mlx5_20 0000:40:00.2 '1: DOWN' '5: LinkUp'
  card 0000:40:00.3 15b3:101e 0x020700 ''
  ln -s "$root/$bus/0000:40:00.0" "$root/$bus/0000:40:00.2/physfn"
  ln -s "$root/$bus/0000:40:00.0" "$root/$bus/0000:40:00.3/physfn"
}

add_rest_of_machine() {
  local number
  card 0000:03:00.0 1a03:2000 0x030000 ast
  for number in 0 1 2 3; do
    card "0000:6$number:00.0" 144d:a826 0x010802 nvme 32.0 4
    [[ $machine != hgx-h100 ]] || card "0000:7$number:00.0" 10de:22a3 0x068000 nvidia-nvswitch 16.0 2
  done
  put "$root/sys/devices/system/edac/mc/mc0" ce_count=3 ue_count=0
  log "$root/dev/kmsg" 9 'GHES: APEI firmware first mode is enabled by APEI bit and WHEA _OSC.' \
    'pcieport 0000:00:40.0: AER: enabled with IRQ 122' 'nvme nvme0: 64/0/0 default/read/poll queues' \
    'mlx5_core 0000:41:00.0: Port module event: module 0, Cable plugged'
}

# Each adapter sits behind one PCIe switch with its GPU. Its port has the rate that ucx.cpp models.
add_verbs() {
  local card address switch slot
  put "$root" dev/infiniband/uverbs0=
  has no-peermem || put "$root" sys/module/nvidia_peermem/version=1
  # The real limit and capabilities differ from machine to machine.
  rm "$root/proc/self"
  put "$root/proc/self" "limits=Max locked memory $(has low-memlock && echo 65536 || echo unlimited)"
  ln -s /proc/self/{cgroup,mountinfo,mounts} "$root/proc/self"
  for ((card = 0; card < gpus; ++card)); do
    put "$root/sys/class/infiniband/mlx5_$card" 'ports/1/rate=0.04 Gb/sec'
    ! has roce-no-address || put "$root/sys/class/infiniband/mlx5_$card/ports/1" link_layer=Ethernet \
      gids/0=fe80:0000:0000:0000:0000:00ff:fe00:0001 gids/1=0000:0000:0000:0000:0000:0000:0000:0000
    switch=$root/sys/devices/pci0000:80/0000:80:0$card.0/0000:81:0$card.0
    for address in "0000:1$card:00.0" "0000:4$card:00.0"; do
      slot=$root/sys/devices/pci0000:00/0000:00:${address:5:2}.0
      mkdir -p "$switch"
      cp -r "$slot" "$switch"
      ln -sfn "$switch/${slot##*/}/$address" "$root/$bus/$address"
    done
    if has iommu-for-all || { has iommu && ((card == 1)); }; then put "$root/$bus/$address" iommu_group/type=DMA-FQ; fi
    # The first extended capability is ACS, with both kinds of redirection on.
    ! has acs || { head -c 256 /dev/zero && printf '\x0d\0\x01\0\x1f\0\x1d\0'; } >"$switch/${slot##*/}/config"
  done
}

# Each is of the second adapter, its first port, the second drive or the host's memory.
add_host_faults() {
  local port=sys/class/infiniband/mlx5_1/ports/1 adapter=$bus/0000:41:00.0
  ! has port-down || put "$root/$port" 'state=1: DOWN' 'phys_state=2: Polling'
  ! has port-slow || put "$root/$port" 'rate=100 Gb/sec (1X NDR)'
  ! has port-drops || put "$later/$port" 'state=1: DOWN' 'phys_state=2: Polling' counters/link_downed=1
  ! has port-flaps || put "$later/$port" counters/link_downed=2
  ! has port-symbols || put "$later/$port" counters/symbol_error=500
  ! has adapter-narrow || put "$root/$adapter" current_link_width=8
  ! has adapter-lost || put "$later/$adapter" current_link_width=63
  ! has adapter-aer || put "$later" {"$adapter",sys/devices/pci0000:00/0000:00:41.0}'/aer_dev_correctable=TOTAL_ERR_COR 300'
  ! has adapter-stops || new_records+=("mlx5_core 0000:41:00.0: poll_health:801:(pid 0): device's health compromised - reached miss count")
  ! has drive-slow || put "$root/$bus/0000:61:00.0" 'current_link_speed=8.0 GT/s PCIe'
  ! has drive-stops || new_records+=('nvme nvme1: controller is down; will reset: CSTS=0xffffffff, PCI_STATUS=0x10')
  ! has host-ecc || put "$later/sys/devices/system/edac/mc/mc0" ue_count=1
  ! has host-ecc-before || put "$root/sys/devices/system/edac/mc/mc0" ue_count=1
  ! has machine-check || new_records+=('mce: [Hardware Error]: CPU 7: Machine Check Exception: 5 Bank 3: bd80000000070134')
}

refuse_faults_that_do_not_fit() {
  local fault unfit=$amd_only_faults where='NVIDIA GPUs'
  if [[ $vendor == amd ]]; then
    unfit=$nvidia_only_faults where=${machine:-AMD GPUs}
    [[ $machine != mi250x8 ]] || unfit+=" $not_on_mi250x8"
    [[ $machine != mi300a4 ]] || unfit+=" $not_on_mi300a4"
  fi
  for fault in ${faults//,/ }; do
    [[ " $unfit " != *[[:space:]]"${fault%@*}"[[:space:]]* ]] || refuse "${fault%@*} has no counterpart on $where"
  done
}

refuse_faults_that_do_not_fit
case $machine in
  hgx-h100) gpu_id=2330 gpu_link=(32.0 16) ;;
  hgx-b200) gpu_id=2901 gpu_link=(32.0 16) ;;
  gb200) gpu_id=2941 gpu_link=(32.0 16) ;;
  gh200x4) gpu_id=2342 gpu_link=(16.0 1) ;;
  pcie8) gpu_id=26b9 gpu_link=(16.0 16) ;;
  *) gpu_id=fff0 gpu_link=() ;;
esac
new_records=()
mkdir -p "$root/$bus"
[[ $vendor == amd ]] || put "$root" dev/nvidiactl=
[[ ,$faults, != *,fabric,* ]] || mkdir -p "$root/dev/nvidia-caps-imex-channels/channel0"
if [[ -n $machine ]]; then
  # It is no virtual machine, and has been up for a day, whatever this machine is.
  rm -f "$root/proc/cpuinfo" "$root/proc/uptime"
  put "$root/proc" 'cpuinfo=flags: fpu' uptime=86400
  add_rest_of_machine
  add_network
fi
if [[ $vendor == amd ]]; then
  # shellcheck source=tests/gpusim/amd_host.sh
  source "$libraries/amd_host.sh"
  add_amd_gpus
else
  add_gpus
fi
! has verbs || add_verbs
[[ -z $machine ]] || add_host_faults
if ((${#new_records[@]} > 0)); then
  touch "$root/dev/kmsg"
  log "$later/dev/kmsg" 0 "${new_records[@]}"
fi
