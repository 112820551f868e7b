// AMD GPUs on made-up /sys trees, listed by a stand-in for the HIP runtime.

#include <gmock/gmock.h>

#include <cstring>

#include "base/text.hpp"
#include "judge/judge.hpp"
#include "judge/rule.hpp"
#include "sensors/amd/amd_sensor.hpp"
#include "support/evidence.hpp"
#include "support/program.hpp"

namespace hotsoak::test {
namespace {

using testing::AllOf;
using testing::ElementsAre;
using testing::HasSubstr;
using testing::IsSupersetOf;
using testing::Optional;
using testing::Pair;

std::string slot(const std::string& bus) {
  return "root/sys/bus/pci/devices/0000:" + bus + ":00.0/";
}

/// As an MI300X, which has no thermometer at its edge.
void add_gpu(const ScratchFolder& folder, const std::string& bus) {
  for (const auto& [name, content] :
       std::map<std::string, std::string>{{"vendor", "0x1002"},
                                          {"uevent", "DRIVER=amdgpu"},
                                          {"class", "0x120000"},
                                          {"device", "0x74a1"},
                                          {"serial_number", "SN-" + bus},
                                          {"gpu_busy_percent", "99"},
                                          {"mem_busy_percent", "40"},
                                          {"mem_info_vram_total", "137438953472"},
                                          {"mem_info_vram_used", "1000000000"},
                                          {"ras/umc_err_count", "ue: 0\nce: 5\n"},
                                          {"ras/gfx_err_count", "ue: 1\nce: 2\n"},
                                          {"ras/features", "feature mask: 0x3fff"},
                                          {"hwmon/hwmon7/power1_input", "701000000"},
                                          {"hwmon/hwmon7/power1_cap", "750000000"},
                                          {"hwmon/hwmon7/temp2_label", "junction"},
                                          {"hwmon/hwmon7/temp2_input", "71000"},
                                          {"hwmon/hwmon7/temp2_crit", "100000"},
                                          {"hwmon/hwmon7/temp3_label", "mem"},
                                          {"hwmon/hwmon7/temp3_input", "60000"},
                                          {"hwmon/hwmon7/temp3_crit", "105000"},
                                          {"hwmon/hwmon7/freq1_input", "2100000000"},
                                          {"hwmon/hwmon7/freq2_input", "1300000000"}})
    folder.write(slot(bus) + name, content);
}

void add_node(const ScratchFolder& folder) {
  add_gpu(folder, "0a");
  add_gpu(folder, "c1");
  folder.write("root/dev/kfd", "");
  folder.write("root/proc/meminfo", "MemTotal: 500000000 kB\nMemAvailable: 300000000 kB\n");
}

class AmdSensors : public testing::Test {
 protected:
  AmdSensors() { add_node(folder); }

  void write_table(char version, std::size_t offset, std::uint64_t value) const {
    std::string table(128, '\0');
    table[2] = 1;
    table[3] = version;
    std::memcpy(&table[offset], &value, sizeof value);
    folder.write(slot("c1") + "gpu_metrics", table);
  }

  /// The faults that two readings show, with `change` between them.
  std::vector<std::string> faults_after(const std::function<void()>& change) {
    gpu.identity.merge(describe_amd_gpu(files, gpu));
    const Sensor sensor = amd_sensor(files, gpu);
    TelemetryWindow window;
    window.add(sensor(true), true);
    change();
    window.add(sensor(true), true);
    Evidence evidence = healthy_node(1);
    evidence.records[0].telemetry = window.take();
    evidence.plan.devices[0].identity = gpu.identity;
    const CaseResult result = judge(evidence, policy).results.front();
    return result.outcome == Outcome::passed ? std::vector<std::string>()
                                             : split(result.reason, ';');
  }

  ScratchFolder folder;
  SystemFiles files{folder.path() / "root"};
  Policy policy;
  DeviceInfo gpu{.name = "rocm:0", .identity = {{"pci_address", "0000:c1:00.0"}}};
};

TEST_F(AmdSensors, AreThoseOfTheGpuAtItsAddress) {
  folder.write(slot("0a") + "hwmon/hwmon7/power1_input", "5000000");
  EXPECT_EQ(describe_amd_gpu(files, gpu).text("serial"), "SN-c1");
  const Reading reading = amd_sensor(files, gpu)(true);
  EXPECT_THAT(
      reading.gauges,
      IsSupersetOf({Pair("power_w", 701), Pair("power_limit_w", 750), Pair("temperature_c", 71),
                    Pair("junction_temperature_c", 71), Pair("memory_temperature_c", 60),
                    Pair("clock_mhz", 2100), Pair("memory_clock_mhz", 1300),
                    Pair("utilisation_percent", 99), Pair("memory_used_bytes", 1'000'000'000)}));
  EXPECT_FALSE(reading.gauges.contains("edge_temperature_c"));
  EXPECT_THAT(reading.counters, ElementsAre(Pair("ecc_corrected", 7), Pair("ecc_uncorrected", 1)));
  EXPECT_FALSE(reading.throttle);
}

TEST_F(AmdSensors, FailOnlyWhatHappensDuringACase) {
  EXPECT_THAT(faults_after([] {}), ElementsAre());
  EXPECT_THAT(
      faults_after([&] { folder.write(slot("c1") + "ras/umc_err_count", "ue: 2\nce: 5\n"); }),
      ElementsAre(HasSubstr("new uncorrected ECC errors: 2")));
  EXPECT_THAT(faults_after([&] { std::filesystem::remove_all(folder.path() / slot("c1")); }),
              ElementsAre(HasSubstr("lost")));
}

TEST_F(AmdSensors, SeeTheSlotBehindTheCardsOwnSwitchAndAnotherJob) {
  const std::string port = "root/sys/devices/port/";
  for (const auto& [place, vendor, id, width] : {std::tuple{"", "0x1022", "0x1483", "16"},
                                                 {"up/", "0x1022", "0x14c7", "8"},
                                                 {"up/down/", "0x1002", "0x14c8", "16"}}) {
    folder.write(port + place + "vendor", vendor);
    folder.write(port + place + "device", id);
    folder.write(port + place + "current_link_width", width);
  }
  const std::filesystem::path link = (folder.path() / slot("c1")).parent_path();
  std::filesystem::rename(link, folder.path() / port / "up/down/gpu");
  std::filesystem::create_directory_symlink(folder.path() / port / "up/down/gpu", link);
  EXPECT_EQ(describe_amd_gpu(files, gpu).count("pcie_width"), 8U);
  EXPECT_FALSE(describe_amd_gpu(files, gpu).has("other_processes"));
  folder.write(slot("c1") + "mem_info_vram_used", "9000000000");
  EXPECT_TRUE(describe_amd_gpu(files, gpu).has("other_processes"));
}

TEST_F(AmdSensors, HoldAJunctionToItsOwnLimitWhereThereIsAnEdge) {
  folder.write(slot("c1") + "hwmon/hwmon7/temp1_label", "edge");
  folder.write(slot("c1") + "hwmon/hwmon7/temp1_input", "70000");
  const auto at = [&](const char* millidegrees) {
    return faults_after(
        [&] { folder.write(slot("c1") + "hwmon/hwmon7/temp2_input", millidegrees); });
  };
  EXPECT_THAT(at("97000"), ElementsAre());
  EXPECT_THAT(at("100000"), ElementsAre(HasSubstr("junction's temperature reached 100 C")));
}

TEST_F(AmdSensors, HoldALoneJunctionAndMemoryToTheirOwnLimitsUnlessTheUserSetsOne) {
  const auto at = [&](const char* junction, const char* memory) {
    folder.write(slot("c1") + "hwmon/hwmon7/temp2_input", junction);
    folder.write(slot("c1") + "hwmon/hwmon7/temp3_input", memory);
    return faults_after([] {});
  };
  EXPECT_THAT(at("97000", "101000"), ElementsAre());
  EXPECT_THAT(at("100000", "105000"),
              ElementsAre(HasSubstr("the limit is 100 C"), HasSubstr("the limit is 105 C")));
  set_threshold(policy, rule_named("heat.critical"), 85);
  EXPECT_THAT(at("86000", "60000"), ElementsAre(HasSubstr("the limit is 85 C")));
}

TEST_F(AmdSensors, ReadThrottlingFromBitsOrFromCounts) {
  const Sensor sensor = amd_sensor(files, gpu);
  const std::uint64_t hot_spot = std::uint64_t{1} << 36U;
  write_table(3, 112, hot_spot | 1U);
  EXPECT_THAT(sensor(false).throttle, Optional(ElementsAre("power_cap")));
  folder.write(slot("c1") + "hwmon/hwmon7/temp2_input", "93000");
  EXPECT_THAT(sensor(false).throttle, Optional(ElementsAre("power_cap", "sw_thermal")));
  write_table(3, 112, UINT64_MAX);
  EXPECT_FALSE(sensor(false).throttle);

  write_table(7, 48, 900);
  EXPECT_FALSE(sensor(false).throttle);
  EXPECT_THAT(sensor(false).throttle, Optional(ElementsAre()));
  write_table(7, 48, 901);
  EXPECT_THAT(sensor(false).throttle, Optional(ElementsAre("power_cap")));
  write_table(6, 44, 0);
  sensor(false);
  write_table(6, 44, 1);
  EXPECT_THAT(sensor(false).throttle, Optional(ElementsAre("sw_thermal")));
}

constexpr const char* with_hip = "env LD_PRELOAD='" HOTSOAK_FAKE_HIP "' ";

TEST(AmdNode, CheckFindsItsGpusAndGivesThemToTheTorchBackEnd) {
  Program run("check --dry-run --expect-gpus 2 --json -", with_hip, add_node);
  ASSERT_EQ(run.exit_code(), 0) << run.err();
  const Document plan = run.json();
  const Document& first = plan.at("devices").at(0);
  EXPECT_EQ(first.at("name"), "rocm:0");
  EXPECT_EQ(first.at("backend"), "torch");
  EXPECT_EQ(first.at("cores"), 304);
  EXPECT_EQ(first.at("identity").at("serial"), "SN-c1");
  EXPECT_EQ(plan.at("devices").at(1).at("identity").at("serial"), "SN-0a");
  Program links("run transfer --dry-run", with_hip, add_node);
  EXPECT_THAT(links.out(), testing::ContainsRegex("rocm:0 +transfer[^\n]*rocm:1"));
}

TEST(AmdNode, IsNeverPassedByALibTorchThatCannotDriveIt) {
  Program run("run gemm --device 1 --json -", with_hip, add_node);
  EXPECT_EQ(run.exit_code(), 3);
  const Document result = run.json().at("results").at(0);
  EXPECT_EQ(result.at("device"), "rocm:1");
  EXPECT_EQ(result.at("outcome"), "unsupported");
  EXPECT_EQ(result.at("telemetry").at("power_w").at("max"), 701);
}

TEST(AmdNode, FailsAGpuThatItsDriverDidNotStartAndDoubtsOneThatIsOnlyNamed) {
  Program dead("run gemm --json -", with_hip, [](const ScratchFolder& folder) {
    add_node(folder);
    folder.write(slot("e0") + "vendor", "0x1002");
    folder.write(slot("e0") + "class", "0x120000");
  });
  EXPECT_EQ(dead.exit_code(), 1);
  EXPECT_EQ(dead.json().at("actions").at(0).at("device"), "GPU 0000:e0:00.0");
  Program named("run gemm", with_hip + std::string("HIP_VISIBLE_DEVICES=0,1,2"), add_node);
  EXPECT_THAT(named.err(), HasSubstr("HIP_VISIBLE_DEVICES names 3 GPUs and ROCm has 2"));
}

TEST(AmdNode, ApusAndTheHostShareOneBudget) {
  Program run("check --dry-run --json -", with_hip + std::string("FAKE_HIP_MODEL=MI300A"),
              add_node);
  const Document plan = run.json();
  double free = 0;
  for (const Document& device : plan.at("devices"))
    free += device.at("free_memory_bytes").get<double>();
  EXPECT_EQ(plan.at("devices").size(), 3U);
  EXPECT_LE(free, 300000000.0 * 1024);
}

TEST(AmdNode, SaysWhatItLacks) {
  for (const auto& [prefix, cause] : std::map<std::string, std::string>{
           {"", "need a ROCm build of PyTorch"},
           {with_hip + std::string("ROCR_VISIBLE_DEVICES="), "ROCR_VISIBLE_DEVICES is ''"}}) {
    Program run("check", prefix, add_node);
    EXPECT_EQ(run.exit_code(), 3);
    EXPECT_THAT(run.err(), AllOf(HasSubstr(cause), HasSubstr("\n  1. ")));
  }
}

}  // namespace
}  // namespace hotsoak::test
