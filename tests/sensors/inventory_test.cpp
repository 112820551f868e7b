// What is read from the files of servers, workstations, containers and virtual machines.

#include "sensors/inventory.hpp"

#include <fmt/format.h>
#include <gmock/gmock.h>

#include "model/hardware.hpp"
#include "platform/limits.hpp"
#include "sensors/cpu/cores.hpp"
#include "sensors/gpu_hardware.hpp"
#include "sensors/pci.hpp"
#include "sensors/sensors.hpp"
#include "support/evidence.hpp"
#include "support/scratch.hpp"

namespace hotsoak::test {
namespace {

using testing::ElementsAre;
using testing::IsEmpty;

class Sysfs : public testing::Test {
 protected:
  using Entries = std::map<std::string, std::string>;

  void put(const std::string& folder, const Entries& entries) const {
    for (const auto& [name, text] : entries)
      root.write(std::filesystem::path(folder) / name, text + '\n');
  }

  void add_card(const std::string& address, const char* vendor, const char* pci_class,
                const std::string& driver, const char* device = "0x0001") const {
    put("sys/bus/pci/devices/" + address,
        {{"vendor", vendor},
         {"device", device},
         {"class", pci_class},
         {"uevent", driver.empty() ? "PCI_CLASS=1" : "DRIVER=" + driver}});
  }

  void add_port(int number, const char* layer, const char* state, const Entries& more = {}) const {
    const std::string adapter = fmt::format("sys/class/infiniband/mlx5_{}", number);
    put(adapter, {{"ports/1/link_layer", layer},
                  {"ports/1/state", state},
                  {"ports/1/phys_state", "5: LinkUp"},
                  {"ports/1/rate", "400 Gb/sec (4X NDR)"}});
    put(adapter, more);
  }

  void add_cpu(int cpu, const Entries& entries) const {
    put(fmt::format("sys/devices/system/cpu/cpu{}", cpu), entries);
  }

  [[nodiscard]] Inventory inventory() const { return take_inventory(files, Topology(), {}); }

  [[nodiscard]] std::vector<std::string> findings() const {
    Evidence node = healthy_node(0);
    node.system = inventory();
    return found_in(node);
  }

  [[nodiscard]] std::vector<PciGpu::Kind> kinds_of_gpus() const {
    std::vector<PciGpu::Kind> kinds;
    for (const PciGpu& gpu : find_gpu_hardware(files).on_bus) kinds.push_back(gpu.kind);
    return kinds;
  }

  ScratchFolder root;
  SystemFiles files{root.path()};
};

TEST_F(Sysfs, IdleVirtualFunctionsAndPortsThatAreSwitchedOffAreNoFinding) {
  for (const int number : {0, 1, 2}) add_port(number, "Ethernet", "4: ACTIVE");
  add_port(3, "Ethernet", "1: DOWN", {{"device/physfn", ""}});
  add_port(4, "Ethernet", "1: DOWN", {{"device/net/eth4/flags", "0x1002"}});
  EXPECT_THAT(findings(), IsEmpty());
  put("sys/class/infiniband/mlx5_4", {{"device/net/eth4/flags", "0x1003"}});
  EXPECT_THAT(findings(), ElementsAre("mlx5_4:1 port.down"));
}

TEST_F(Sysfs, APortThatTheContainerWasNotGivenOnlyWarns) {
  add_port(0, "InfiniBand", "2: INIT", {{"device/infiniband_verbs/uverbs0/dev", "231:192"}});
  EXPECT_THAT(findings(), ElementsAre("mlx5_0:1 port.differs"));
  root.write("dev/infiniband/uverbs0", "");
  EXPECT_THAT(findings(), ElementsAre("mlx5_0:1 port.down"));
}

TEST_F(Sysfs, IfAllPortsAreDownThoseThatHadALinkFail) {
  for (const int number : {0, 1})
    add_port(number, "InfiniBand", "1: DOWN", {{"ports/1/counters/link_downed", "0"}});
  EXPECT_THAT(findings(), ElementsAre("ports port.differs"));
  add_port(2, "Ethernet", "4: ACTIVE");
  EXPECT_THAT(findings(), ElementsAre("ports port.differs"));
  put("sys/class/infiniband/mlx5_1", {{"ports/1/counters/link_downed", "1"}});
  EXPECT_THAT(findings(), ElementsAre("mlx5_1:1 port.down", "ports port.differs"));
}

TEST_F(Sysfs, AnEfaPortIsAsItsInterfaceSays) {
  for (const int number : {0, 1, 2})
    add_port(number, "Unspecified", "4: ACTIVE",
             {{"device/net/eth/flags", "0x1003"},
              {"device/net/eth/operstate", number == 2 ? "down" : "up"}});
  EXPECT_THAT(findings(), ElementsAre("mlx5_2:1 port.down"));
}

TEST_F(Sysfs, AnAdapterWithNoDriverIsAFaultOnlyWithEvidence) {
  add_card("0000:41:00.0", "0x15b3", "0x020700", "");
  add_card("0000:42:00.0", "0x15b3", "0x020700", "vfio-pci");
  add_card("0000:43:00.0", "0x15b3", "0x020700", "mlx5_core", "0x0002");
  EXPECT_THAT(findings(), IsEmpty());
  add_card("0000:42:00.0", "0x15b3", "0x020700", "mlx5_core");
  EXPECT_THAT(findings(), ElementsAre("adapter 0000:41:00.0 pci.not-started"));
  // In a stored result of version 1, it may be a virtual function.
  Evidence old = healthy_node(0);
  old.system = inventory();
  old.system.facts.erase("online_threads");
  EXPECT_THAT(found_in(old), IsEmpty());
}

TEST_F(Sysfs, AnAdapterThatAnswersWithAllBitsSetIsLost) {
  add_card("0000:41:00.0", "0x15b3", "0x020700", "mlx5_core");
  put("sys/bus/pci/devices/0000:41:00.0", {{"current_link_width", "63"}});
  EXPECT_THAT(findings(), ElementsAre("adapter 0000:41:00.0 pci.lost"));
}

TEST_F(Sysfs, OnlyDiscreteGpusOfThisHostCountAsGpus) {
  using enum PciGpu::Kind;
  add_card("0000:00:02.0", "0x8086", "0x030000", "i915");
  add_card("0000:03:00.0", "0x1a03", "0x030000", "ast");
  add_card("0000:04:00.0", "0x10de", "0x030200", "vfio-pci");
  add_card("0000:05:00.0", "0x1002", "0x030000", "amdgpu");
  put("sys/bus/pci/devices/0000:05:00.0", {{"mem_info_vram_total", "536870912"}});
  EXPECT_THAT(kinds_of_gpus(), ElementsAre(display, display, passed_through, display));
  EXPECT_FALSE(find_gpu_hardware(files).has_any());
  put("sys/bus/pci/devices/0000:05:00.0", {{"mem_info_vram_total", "25753026560"}});
  EXPECT_EQ(kinds_of_gpus().back(), amd_accelerator);
}

TEST_F(Sysfs, ADisplayCardBesideWorkingComputeGpusIsForTheScreen) {
  using enum PciGpu::Kind;
  add_card("0000:01:00.0", "0x10de", "0x030000", "nouveau", "0x128b");
  EXPECT_THAT(kinds_of_gpus(), ElementsAre(nvidia));
  add_card("0000:02:00.0", "0x10de", "0x030200", "nvidia", "0x20f1");
  EXPECT_THAT(kinds_of_gpus(), ElementsAre(display, nvidia));
}

TEST_F(Sysfs, ASlotCapsWhatItsCardCouldDoUnlessItClaimsLessThanTheLinkHas) {
  put("sys/devices/pci0000:00/slot", {{"max_link_width", "8"},
                                      {"max_link_speed", "16.0 GT/s PCIe"},
                                      {"0000:01:00.0/vendor", "0x10de"}});
  root.write("sys/bus/pci/devices/other", "");
  create_directory_symlink(root.path() / "sys/devices/pci0000:00/slot/0000:01:00.0",
                           root.path() / "sys/bus/pci/devices/0000:01:00.0");
  const auto allowed_at = [&](std::int64_t lanes) {
    Fields gpu{{"pci_address", "0000:01:00.0"},
               {"pcie_width", lanes},
               {"pcie_max_width", std::int64_t{16}},
               {"pcie_max_generation", std::int64_t{5}}};
    add_slot_facts(files, gpu);
    return std::pair(gpu.count("pcie_max_width"), gpu.count("pcie_max_generation"));
  };
  EXPECT_THAT(allowed_at(8), testing::Pair(8, 4));
  EXPECT_THAT(allowed_at(16), testing::Pair(16, 5));
}

TEST_F(Sysfs, CoresAreOfflineNeitherForACpusetNorForSmtBeingOff) {
  // lxcfs shows a container only its own CPUs in the list.
  put("sys/devices/system/cpu", {{"present", "0-3"}, {"online", "0-1"}});
  for (const int cpu : {1, 2, 3}) add_cpu(cpu, {{"online", "1"}});
  EXPECT_EQ(hardware_in(inventory()).threads, 4);
  EXPECT_THAT(findings(), IsEmpty());
  add_cpu(3, {{"online", "0"}});
  EXPECT_THAT(findings(), ElementsAre("cpu cpu.offline"));
  put("sys/devices/system/cpu", {{"smt/control", "off"}});
  EXPECT_THAT(findings(), IsEmpty());
}

TEST_F(Sysfs, CoresAreAlikeOnlyInDesignCacheAndThreadsInUse) {
  for (int cpu = 0; cpu < 8; ++cpu)
    add_cpu(cpu, {{"cpufreq/cpuinfo_max_freq", cpu == 2 ? "4300000" : "5400000"},
                  {"cache/index3/size", cpu == 3 ? "98304K" : "32768K"},
                  {"topology/physical_package_id", cpu == 4 ? "1" : "0"},
                  {"topology/thread_siblings_list", cpu >= 6 ? "6-7" : std::to_string(cpu)}});
  std::vector<std::string> groups;
  for (const CoreGroup& group : core_groups(files, {0, 1, 2, 3, 4, 5, 6, 7}))
    groups.push_back(
        fmt::format("{} {} {}", group.socket, group.kind, format_cpu_list(group.cpus)));
  EXPECT_THAT(groups, ElementsAre("0 0 0-1,5", "0 1 2", "0 2 3", "0 3 6-7", "1 0 4"));
}

TEST_F(Sysfs, GracesMemoryIsNotItsGpusAndItHasATemperature) {
  put("proc", {{"meminfo", "MemTotal: 900 kB\nMemAvailable: 800 kB"}});
  put("sys/devices/system/node",
      {{"node0/cpulist", "0-71"},
       {"node0/meminfo", "Node 0 MemTotal: 500 kB\nNode 0 MemFree: 9 kB"},
       {"node4/cpulist", ""},
       {"node4/meminfo", "Node 4 MemTotal: 400 kB\nNode 4 MemFree: 390 kB"}});
  const MemoryBudget budget = memory_budget(files).value_or(MemoryBudget{});
  EXPECT_EQ(budget.total.count, 500U * 1024);
  EXPECT_EQ(budget.free.count, 410U * 1024);
  EXPECT_EQ(hardware_in(inventory()).memory_bytes, 500 * 1024);
  put("sys/class/thermal/thermal_zone1",
      {{"device/description", "Thermal Zone Skt0 TJMax"}, {"temp", "48500"}});
  EXPECT_EQ(cpu_sensor(files, {.name = "cpu"})(true).gauges.at("temperature_c"), 48.5);
}

TEST_F(Sysfs, AnImpossibleTemperatureDoesNotHideAnotherSockets) {
  put("sys/class/hwmon", {{"hwmon0/name", "k10temp"},
                          {"hwmon0/temp1_input", "511000"},
                          {"hwmon1/name", "k10temp"},
                          {"hwmon1/temp1_input", "61000"}});
  EXPECT_EQ(cpu_sensor(files, {.name = "cpu"})(true).gauges.at("temperature_c"), 61);
}

TEST_F(Sysfs, AVirtualMachineIsKnownOnArmToo) {
  put("sys/class/dmi/id", {{"sys_vendor", "Amazon EC2"}, {"product_name", "c7g.metal"}});
  EXPECT_FALSE(is_virtual_machine(files));
  put("sys/class/dmi/id", {{"product_name", "c7g.xlarge"}});
  EXPECT_TRUE(is_virtual_machine(files));
}

}  // namespace
}  // namespace hotsoak::test
