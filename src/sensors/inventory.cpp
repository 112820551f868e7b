#include "sensors/inventory.hpp"

#include <sys/utsname.h>

#include <algorithm>
#include <array>
#include <fstream>
#include <set>

#include "base/text.hpp"
#include "platform/environment.hpp"
#include "platform/installation.hpp"
#include "platform/launcher.hpp"
#include "platform/limits.hpp"
#include "platform/machine.hpp"
#include "platform/scratch_file.hpp"
#include "sensors/cpu/cores.hpp"
#include "sensors/facts.hpp"
#include "sensors/gpu_hardware.hpp"
#include "sensors/host_sensor.hpp"
#include "sensors/log/kernel_log.hpp"
#include "sensors/network.hpp"
#include "sensors/pci.hpp"

namespace hotsoak {
namespace {

void put_machine(Fields& facts, const SystemFiles& files) {
  utsname names{};
  uname(&names);
  facts.merge(
      {{"hotsoak_version", HOTSOAK_VERSION}, {"host", node_name()}, {"hostname", host_name()}});
  constexpr std::array<std::pair<const char*, const char*>, 7> firmware{
      {{"vendor", "sys_vendor"},
       {"product", "product_name"},
       {"serial", "product_serial"},
       {"board", "board_name"},
       {"bios_vendor", "bios_vendor"},
       {"bios_version", "bios_version"},
       {"bios_date", "bios_date"}}};
  for (const auto& [key, file] : firmware)
    put_text(facts, key, files.text(std::string("/sys/class/dmi/id/") + file));
  if (auto name = files.field("/etc/os-release", "PRETTY_NAME")) {
    std::erase(*name, '"');
    facts.set("os", *name);
  }
  facts.merge({{"kernel", std::data(names.release)}, {"architecture", std::data(names.machine)}});
  facts.set("virtual_machine", is_virtual_machine(files));
  facts.set("in_container", is_in_container(files));
  put_text(facts, "boot_id", boot_id_of(files));
  put_count(facts, "uptime_seconds", files.number("/proc/uptime"));
}

void put_job(Fields& facts) {
  put_text(facts, "scheduler_node", scheduler_node());
  put_text(facts, "job_id", job_id());
  const Launch launch = find_launch();
  if (launch.ranks == 1) return;
  put_count(facts, "rank", launch.rank);
  put_count(facts, "ranks", launch.ranks);
  put_count(facts, "ranks_on_host", launch.local_ranks);
}

void put_cpu(Fields& facts, const SystemFiles& files, const Topology& topology) {
  const CpuList permitted = topology.permitted_cpus();
  put_text(facts, "cpu_model", topology.cpu_model());
  if (topology.sockets() > 0) put_count(facts, "sockets", topology.sockets());
  put_count(facts, "cores", topology.one_per_core(permitted).size());
  put_count(facts, "threads", permitted.size());
  const auto all = thread_counts(files).value_or(ThreadCounts{.online = permitted.size()});
  put_count(facts, "online_cores", online_cores(files).value_or(facts.count("cores")));
  put_count(facts, "online_threads", all.online);
  if (all.offline > 0) put_count(facts, "offline_threads", all.offline);
  facts.set("granted_cpus", format_cpu_list(topology.granted_cpus()));
  if (const auto quota = cpu_quota(files)) facts.set("cpu_quota", *quota);
  const std::filesystem::path clocks =
      "/sys/devices/system/cpu/cpu" + std::to_string(permitted.front()) + "/cpufreq";
  put_count(facts, "clock_mhz", files.number(clocks / "scaling_cur_freq"), 1e-3);
  if (!facts.has("clock_mhz"))
    put_count(facts, "clock_mhz", files.numeric_field("/proc/cpuinfo", "cpu MHz"));
  put_count(facts, "min_clock_mhz", files.number(clocks / "cpuinfo_min_freq"), 1e-3);
  put_count(facts, "max_clock_mhz", files.number(clocks / "cpuinfo_max_freq"), 1e-3);
  put_text(facts, "governor", files.text(clocks / "scaling_governor"));
  put_text(facts, "microcode", files.field("/proc/cpuinfo", "microcode"));
}

void put_load(Fields& facts, const SystemFiles& files) {
  const std::vector<std::string> loads = split(files.text("/proc/loadavg").value_or(""), ' ');
  constexpr std::array keys{"load_1m", "load_5m", "load_15m"};
  for (std::size_t i = 0; i < keys.size() && loads.size() >= keys.size(); ++i)
    facts.set(keys.at(i), parse_real(loads[i]));
  constexpr std::array<std::pair<const char*, const char*>, 6> counters{
      {{"context_switches", "ctxt"},
       {"interrupts", "intr"},
       {"soft_interrupts", "softirq"},
       {"forks", "processes"},
       {"tasks_running", "procs_running"},
       {"tasks_blocked", "procs_blocked"}}};
  for (const auto& [key, name] : counters)
    put_count(facts, key, files.numeric_field("/proc/stat", name));
}

void put_memory(Fields& facts, const SystemFiles& files) {
  constexpr std::array<std::pair<const char*, const char*>, 4> sizes{
      {{"memory_bytes", "MemTotal"},
       {"available_memory_bytes", "MemAvailable"},
       {"swap_bytes", "SwapTotal"},
       {"free_swap_bytes", "SwapFree"}}};
  for (const auto& [key, name] : sizes)
    put_count(facts, key, files.numeric_field("/proc/meminfo", name), 1024);
  if (const auto own = cpu_node_memory(files)) put_count(facts, "memory_bytes", own->total.real());
  if (const auto kib = files.numeric_field("/proc/meminfo", "HardwareCorrupted"); kib > 0.0)
    put_count(facts, "corrupted_memory_bytes", kib, 1024);
  // always [madvise] never
  const std::string modes = files.text("/sys/kernel/mm/transparent_hugepage/enabled").value_or("");
  if (modes.find('[') != std::string::npos)
    facts.set("huge_pages", split(split(modes, '[').back(), ']').front());
}

std::vector<Fields> numa_rows(const SystemFiles& files, const Topology& topology) {
  std::vector<Fields> rows;
  for (const NumaNode& node : topology.numa_nodes(topology.permitted_cpus())) {
    Fields& row = rows.emplace_back(Fields{{"node", std::int64_t{node.number}}});
    put_text(row, "cpus", format_cpu_list(node.cpus));
    put_count(row, "memory_bytes", node.memory.real());
    put_text(
        row, "distances",
        files.text("/sys/devices/system/node/node" + std::to_string(node.number) + "/distance"));
  }
  return rows;
}

std::vector<Fields> partition_rows(const SystemFiles& files) {
  std::vector<Fields> rows;
  std::set<std::string> seen;
  for (const std::string& line : split(files.text("/proc/self/mounts").value_or(""), '\n')) {
    std::vector<std::string> words = split(line, ' ');
    if (words.size() < 3 || words[2] == "squashfs" ||
        (!words[0].starts_with("/dev/") && words[1] != "/"))
      continue;
    if (!seen.insert(words[0]).second) continue;
    for (std::size_t at = 0; (at = words[1].find("\\040", at)) != std::string::npos;)
      words[1].replace(at, 4, " ");
    Fields& row =
        rows.emplace_back(Fields{{"device", words[0]}, {"mount", words[1]}, {"type", words[2]}});
    if (const auto space =
            words[0].starts_with("/dev/") ? file_system_of(files.locate(words[1])) : std::nullopt) {
      put_count(row, "size_bytes", space->size.real());
      put_count(row, "free_bytes", space->free.real());
    }
  }
  return rows;
}

/// The library versions that this build was made with. A result's `implementation` names the one
/// that ran.
Fields libraries() {
  Fields versions;
  put_text(versions, "glibc", glibc_version());
  std::ifstream file(installed_folder("share/hotsoak/libraries.txt"));
  for (std::string name, version; file >> name >> version;) versions.set(name, version);
  return versions;
}

/// Records only variables on a fixed list, because others may hold secrets.
Fields variables_that_matter() {
  Fields variables;
  for (const char* name : {"CUDA_VISIBLE_DEVICES",
                           "CUDA_DEVICE_ORDER",
                           "CUDA_MODULE_LOADING",
                           "CUDA_FORCE_PTX_JIT",
                           "CUDA_MPS_ACTIVE_THREAD_PERCENTAGE",
                           "CUBLAS_WORKSPACE_CONFIG",
                           "NVIDIA_VISIBLE_DEVICES",
                           "HIP_VISIBLE_DEVICES",
                           "ROCR_VISIBLE_DEVICES",
                           "NCCL_SOCKET_IFNAME",
                           "NCCL_P2P_DISABLE",
                           "NCCL_P2P_LEVEL",
                           "NCCL_NVLS_ENABLE",
                           "NCCL_ALGO",
                           "NCCL_PROTO",
                           "NCCL_NET",
                           "NCCL_IB_DISABLE",
                           "NCCL_IB_HCA",
                           "NVSHMEM_REMOTE_TRANSPORT",
                           "NVSHMEM_LIBFABRIC_PROVIDER",
                           "NVSHMEM_IB_ENABLE_IBGDA",
                           "NVSHMEM_DISABLE_P2P",
                           "NVSHMEM_DISABLE_CUDA_VMM",
                           "OMPI_MCA_pml",
                           "OMPI_MCA_osc",
                           "OMPI_MCA_btl",
                           "OPENBLAS_CORETYPE",
                           "OPENBLAS_L2_SIZE",
                           "ONEDNN_MAX_CPU_ISA",
                           "DNNL_MAX_CPU_ISA",
                           "ONEDNN_DEFAULT_FPMATH_MODE",
                           "OMP_WAIT_POLICY",
                           "GOMP_SPINCOUNT",
                           "KMP_BLOCKTIME",
                           "OPENSSL_ia32cap",
                           "GLIBC_TUNABLES",
                           "LD_LIBRARY_PATH",
                           "LD_PRELOAD",
                           "HWLOC_SYNTHETIC",
                           "HWLOC_XMLFILE",
                           "HOTSOAK_SYSTEM_ROOT",
                           "HOTSOAK_REFERENCES",
                           "HOTSOAK_FIO"}) {
    if (const auto value = environment_variable(name)) variables.set(name, *value);
  }
  return variables;
}

}  // namespace

Inventory take_inventory(const SystemFiles& files, const Topology& topology,
                         std::span<const DeviceInfo> devices) {
  Inventory inventory{.facts = {},
                      .tables = {{"numa_nodes", numa_rows(files, topology)},
                                 {"pci_devices", pci_devices(files)},
                                 {"memory_controllers", memory_controllers(files)},
                                 {"partitions", partition_rows(files)},
                                 {"network_links", network_links(files)},
                                 {"rdma_ports", rdma_ports(files)}},
                      .libraries = libraries(),
                      .environment = variables_that_matter()};
  put_machine(inventory.facts, files);
  put_job(inventory.facts);
  put_cpu(inventory.facts, files, topology);
  put_load(inventory.facts, files);
  put_memory(inventory.facts, files);
  inventory.facts.merge(facts_from_calls());
  list_gpus_in(inventory, devices);
  KernelLog(files).read_into(inventory);
  return inventory;
}

void list_gpus_in(Inventory& inventory, std::span<const DeviceInfo> devices) {
  std::vector<Fields>& gpus = inventory.tables["gpus"];
  gpus.clear();
  for (const DeviceInfo& device : devices) {
    if (!device.is_gpu()) continue;
    Fields& gpu = gpus.emplace_back(Fields{{"name", device.name}});
    put_text(gpu, "model", device.model);
    if (device.memory > Bytes{}) put_count(gpu, "memory_bytes", device.memory.real());
    gpu.merge(device.identity);
    if (device.fault) gpu.set("fault", device.fault->reason);
  }
}

std::string boot_id_of(const SystemFiles& files) {
  return files.text("/proc/sys/kernel/random/boot_id")
      .value_or(facts_from_calls().text_or_empty("boot_id"));
}

}  // namespace hotsoak
