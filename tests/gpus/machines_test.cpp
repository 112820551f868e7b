// Every fault of the simulator, and every healthy oddity, on each of its whole machines.

#include "gpusim/machines.hpp"

#include <fmt/format.h>
#include <gmock/gmock.h>

#include <regex>
#include <set>
#include <sstream>

#include "base/text.hpp"
#include "gpus/simulated.hpp"
#include "support/cases.hpp"
#include "support/program.hpp"

namespace hotsoak::test {
namespace {

using gpusim::Joined;
using gpusim::Machine;

bool is_any(const Machine& /*machine*/) { return true; }
bool has_nvlink(const Machine& machine) { return machine.nvlinks > 0; }
bool has_nvlink4(const Machine& machine) { return has_nvlink(machine) && !machine.has_nvlink5; }
bool has_nvlink5(const Machine& machine) { return machine.has_nvlink5; }
bool has_switches(const Machine& machine) { return machine.joined == Joined::by_switch; }
bool has_grace(const Machine& machine) { return machine.c2c_links > 0; }
bool has_pcie(const Machine& machine) { return !has_grace(machine); }
bool has_board_on_pcie(const Machine& machine) {
  return has_pcie(machine) && has_nvlink(machine) && machine.name != "mi250x8";
}
bool is_nvidia(const Machine& machine) { return !machine.is_amd(); }
bool is_amd(const Machine& machine) { return machine.is_amd(); }
bool has_nvidias_links(const Machine& machine) { return has_nvlink(machine) && is_nvidia(machine); }
bool has_nvlink5_or_xgmi(const Machine& machine) { return has_nvlink5(machine) || is_amd(machine); }
/// Some of an MI250X's neighbours by number have no link, and the rest have links of three widths.
bool has_even_links(const Machine& machine) {
  return has_nvlink(machine) && machine.name != "mi250x8";
}
/// The host's other parts do not depend on the GPUs, so one AMD machine stands for all.
bool has_own_host(const Machine& machine) {
  return is_nvidia(machine) || machine.name == "mi300x8";
}
bool has_cards(const Machine& machine) { return !has_nvlink(machine); }

constexpr const char* products = "{workload: gemm, iterations: 6}";
constexpr const char* for_a_second = "{workload: gemm, duration: 1s}";
constexpr const char* peer_copies =
    "{workload: peer-copy, transport: p2p, dst_gpu: next, direction: [read, write], mode: "
    "together, "
    "iterations: 6}";
constexpr const char* host_copies =
    "{workload: transfer, to: host, direction: read, iterations: 6}";

struct Scenario {
  /// For --fault.
  std::string fault;
  std::string verdict;
  /// `CODE ACTION PART` of the worst findings, of which there are no others. Empty if there is no
  /// finding at all.
  std::string found{};
  bool (*fits)(const Machine&) = is_any;
  const char* cases = products;
};

/// A fault of GPU 1.
Scenario of_gpu(const std::string& fault, const char* verdict, const std::string& found,
                bool (*fits)(const Machine&) = is_any, const char* cases = products) {
  return {fault + "@1", verdict, found + " 0000:11:00.0", fits, cases};
}

std::vector<Scenario> faults_of_gpus() {
  constexpr const char* fail = "fail";
  return {
      of_gpu("flip", fail, "answer.wrong replace"),
      of_gpu("nan", fail, "answer.wrong replace"),
      of_gpu("stuck", fail, "answer.wrong replace", is_any, "{workload: memtest, iterations: 1}"),
      of_gpu("slow", fail, "speed.slow reset-gpu"),
      of_gpu("low-power", fail, "speed.slow fix-software"),
      of_gpu("clock-stuck", fail, "clock.stuck check-power", is_any, for_a_second),
      of_gpu("hang", fail, "case.hung reboot", is_any, "{workload: gemm, timeout: 4s}"),
      of_gpu("no-init", fail, "device.failed reboot"),
      of_gpu("lost", fail, "gpu.lost reseat"),
      of_gpu("gone", fail, "gpu.lost reseat"),
      of_gpu("fell-off", fail, "gpu.lost reseat"),
      of_gpu("dead", fail, "gpu.not-started reseat"),
      of_gpu("init-failed", fail, "gpu.not-started reseat"),
      of_gpu("unbound", fail, "gpu.not-started reseat"),
      of_gpu("ecc", fail, "ecc.uncorrected reset-gpu"),
      of_gpu("ecc-before", fail, "ecc.uncorrected reset-gpu"),
      of_gpu("ecc-deferred", fail, "ecc.uncorrected reset-gpu"),
      of_gpu("ecc-deferred-before", fail, "ecc.uncorrected reset-gpu"),
      of_gpu("page-limit", fail, "memory.retired-pages replace"),
      of_gpu("reset-failed", fail, "xid.hardware reboot"),
      of_gpu("ecc-storm", fail, "ecc.corrected-storm reset-gpu"),
      of_gpu("sram-worn", fail, "ecc.sram-worn replace"),
      of_gpu("remap", fail, "remap.uncorrected reset-gpu"),
      of_gpu("remap-pending", fail, "remap.uncorrected reset-gpu"),
      of_gpu("retirement-pending", fail, "remap.uncorrected reset-gpu"),
      of_gpu("remap-failed", fail, "remap.failed replace"),
      of_gpu("unrepairable", fail, "remap.failed replace"),
      of_gpu("retired-pages", fail, "memory.retired-pages replace"),
      of_gpu("inforom", fail, "gpu.inforom-corrupt replace"),
      of_gpu("xid", fail, "xid.hardware reset-gpu"),
      of_gpu("logged-xid", fail, "xid.hardware reset-gpu"),
      of_gpu("fatal-link-xid", fail, "xid.hardware reset-gpu", has_nvlink5),
      of_gpu("needs-reset", fail, "gpu.needs-reset reset-gpu"),
      of_gpu("reset-needed-before", fail, "gpu.needs-reset reset-gpu"),
      of_gpu("drain-p2p", fail, "gpu.needs-reset reset-gpu"),
      of_gpu("hot", fail, "heat.critical check-cooling"),
      of_gpu("throttle", fail, "throttle.thermal check-cooling"),
      of_gpu("narrow-pcie", fail, "pcie.narrow reseat", has_pcie),
      of_gpu("slow-pcie", fail, "pcie.slow reseat", has_pcie),
      of_gpu("gen3-slot", fail, "pcie.slow reseat", has_board_on_pcie),
      of_gpu("pcie-replays", fail, "pcie.replay-storm reseat"),
      of_gpu("pcie-errors", fail, "pcie.error-storm reseat"),
      of_gpu("pcie-fatal", fail, "pcie.fatal reseat"),
      of_gpu("nvlink-down", fail, "nvlink.down reseat", has_nvlink),
      of_gpu("nvlinks-off", fail, "nvlink.down reseat", has_nvlink),
      of_gpu("nvlink-storm", fail, "nvlink.error-storm reseat", has_nvlink),
      of_gpu("nvlink-replays", fail, "nvlink.replays reseat", has_nvlink4),
      of_gpu("nvlink-recovery", fail, "nvlink.recoveries reseat", has_nvlink),
      of_gpu("nvlink-symbols", fail, "nvlink.symbol-errors reseat", has_nvlink5_or_xgmi),
      of_gpu("nvlink-bit-errors", fail, "nvlink.symbol-errors reseat", has_nvlink5),
      of_gpu("c2c-down", fail, "grace.link-down reboot", has_grace),
      of_gpu("c2c-storm", fail, "grace.link-error-storm reboot", has_grace),
      of_gpu("unregistered", fail, "fabric.down fix-software", has_switches),
      of_gpu("fabric-unhealthy", fail, "fabric.unhealthy reset-gpu", has_switches),
      of_gpu("fabric-degrades", fail, "fabric.unhealthy reset-gpu", has_switches),
      of_gpu("no-peer", fail, "fabric.no-peer-access fix-software", has_nvlink),
      of_gpu("corrupt", fail, "answer.wrong reseat", is_any, host_copies),
      of_gpu("slow-links", fail, "speed.slow reseat", is_any, host_copies),
      of_gpu("links-down", fail, "device.failed reseat", is_nvidia, host_copies),
      // HIP has no error of its own for a link.
      of_gpu("links-down", fail, "case.crashed reseat", is_amd, host_copies),
      {"corrupt-pair@1", fail, "answer.wrong reseat cuda:1-cuda:2", has_nvlink, peer_copies},
      {"slow-pair@1", fail, "speed.slow reseat cuda:1-cuda:2", has_even_links, peer_copies},
      {"pair-down@1", fail, "device.failed reseat cuda:1-cuda:2", has_nvidias_links, peer_copies},
      {"pair-down@1", fail, "case.crashed reseat cuda:1-cuda:2", is_amd, peer_copies}};
}

std::vector<Scenario> faults_of_the_rest() {
  constexpr const char* fail = "fail";
  const std::string adapter = " 0000:41:00.0";
  return {{"mismatch", fail, "driver.down fix-software node"},
          {"dead-driver", fail, "driver.down fix-software node", is_nvidia},
          {"no-driver", fail, "driver.down fix-software node", is_amd},
          {"driver-hang", fail, "case.hung reboot gpu"},
          {"no-fabric", fail, "fabric.down fix-software node", has_switches},
          {"port-down", fail, "port.down reseat" + adapter, has_own_host},
          {"port-drops", fail, "port.down reseat" + adapter, has_own_host},
          {"port-slow", fail, "port.slow reseat" + adapter, has_own_host},
          {"port-flaps", fail, "port.flapped reseat" + adapter, has_own_host},
          {"port-symbols", fail, "port.symbol-errors reseat" + adapter, has_own_host},
          {"adapter-unstarted", fail, "pci.not-started reseat" + adapter, has_own_host},
          {"adapter-lost", fail, "pci.lost reseat" + adapter, has_own_host},
          {"adapter-narrow", fail, "pcie.narrow reseat" + adapter, has_own_host},
          {"adapter-aer", fail, "pcie.error-storm reseat" + adapter, has_own_host},
          {"adapter-stops", fail, "adapter.failed reboot" + adapter, has_own_host},
          {"drive-slow", fail, "pcie.slow reseat 0000:61:00.0", has_own_host},
          {"drive-stops", fail, "disk.failed replace nvme1", has_own_host},
          {"host-ecc", fail, "ecc.uncorrected replace cpu", has_own_host},
          {"host-ecc-before", fail, "ecc.uncorrected replace cpu", has_own_host},
          {"machine-check", fail, "host.machine-check replace cpu", has_own_host}};
}

/// Neither may fail a node. Those that are inconclusive come from our own surroundings.
std::vector<Scenario> lesser_faults_and_oddities() {
  constexpr const char* pass = "pass";
  constexpr const char* unsure = "inconclusive";
  const std::string no_device = "run.no-device fix-software node";
  return {{"no-driver", unsure, no_device, is_nvidia},
          // HIP says the same of a dead driver as of one that offers no GPU.
          {"dead-driver", unsure, no_device, is_amd},
          {"old-driver", unsure, no_device},
          {"stub", unsure, no_device},
          {"no-nvml", unsure, "sensors.blind fix-software every GPU"},
          of_gpu("nvml-block", unsure, "sensors.blind fix-software"),
          of_gpu("nvml-fails", unsure, "sensors.blind fix-software"),
          of_gpu("no-blas", unsure, "case.not-run retest"),
          of_gpu("exclusive", unsure, "case.not-run retest"),
          of_gpu("nvml-unsupported", pass, "sensors.unwatched fix-software"),
          of_gpu("busy", pass, "device.shared retest"),
          of_gpu("trailing", pass, "speed.trails watch"),
          of_gpu("warm", pass, "heat.high check-cooling"),
          of_gpu("ecc-corrected", pass, "ecc.corrected watch"),
          of_gpu("ecc-off", pass, "ecc.disabled fix-software"),
          of_gpu("app-xid", pass, "xid.other watch", is_nvidia),
          of_gpu("ring-timeout", pass, "xid.other watch"),
          of_gpu("xgmi-narrow", pass, "nvlink.inactive watch"),
          of_gpu("mig", pass, "gpu.slice none", is_amd),
          {"noisy,power-cap,app-xid@1,thermal-blip@2", pass, "", is_amd},
          of_gpu("link-xid", pass, "xid.other watch", has_nvlink5),
          of_gpu("cured-xid", pass, "xid.other watch"),
          of_gpu("nvlink-errors", pass, "nvlink.errors watch", has_nvlink),
          of_gpu("thermal-blip", pass, "throttle.brief watch", is_nvidia),
          of_gpu("vgpu", pass, "gpu.virtual none"),
          {"mig@1,tenant-xid@1", pass,
           "ecc.other-slice watch 0000:11:00.0, gpu.slice none 0000:11:00.0"},
          {"noisy,power-cap,slow-start,one-process,nvlinks-asleep", pass},
          {"stray-reading@1", pass, "", is_any, for_a_second},
          {"confidential,nvlinks-off,no-peer", pass},
          {"vfio@1,denied@2", pass},
          {"x8-slot@1,gen3-slot@2", pass, "", has_cards, host_copies}};
}

struct Trial {
  const Machine* machine;
  Scenario scenario;
};

std::vector<Trial> all_trials() {
  std::map<std::string_view, std::set<std::string>> unfit;
  for (const Machine& machine : gpusim::machines) unfit[machine.name] = faults_unfit_for(machine);
  std::vector<Trial> trials;
  for (const auto& list : {faults_of_gpus(), faults_of_the_rest(), lesser_faults_and_oddities()}) {
    for (const Scenario& scenario : list) {
      for (const Machine& machine : gpusim::machines) {
        const auto is_unfit = [&](const std::string& fault) {
          return unfit.at(machine.name).contains(split(fault, '@').front());
        };
        if (scenario.fits(machine) && std::ranges::none_of(split(scenario.fault, ','), is_unfit))
          trials.push_back({&machine, scenario});
      }
    }
  }
  return trials;
}

std::string part_in(const Document& subject) {
  if (subject.contains("ends"))
    return subject["ends"][0].value("device", "") + '-' + subject["ends"][1].value("device", "");
  return subject.value("pci_address", subject.value("device", subject.value("kind", "")));
}

/// In the form of Scenario::found.
std::string worst_findings_in(const Document& result) {
  std::map<std::string, std::set<std::string>> parts;
  for (const Document& finding : result.at("findings")) {
    if (finding["severity"] == result["findings"][0]["severity"])
      parts[finding.value("code", "") + ' ' + finding.value("action", "")].insert(
          part_in(finding["subject"]));
  }
  std::vector<std::string> found;
  for (const auto& [what, where] : parts) {
    const bool is_all = where.size() > 1 && where.size() == result.at("devices").size();
    found.push_back(is_all ? what + " every GPU"
                           : fmt::format("{} {}", what, fmt::join(where, " ")));
  }
  return fmt::format("{}", fmt::join(found, ", "));
}

class Planted : public testing::TestWithParam<Trial> {};

TEST_P(Planted, GetsItsVerdictCodePartAndActionAndNoOther) {
  const auto& [machine, scenario] = GetParam();
  const bool blocks = scenario.fault == "driver-hang" || scenario.fault == "nvml-block@1";
  Program run(std::string("check --profile s.yaml --device gpu --json -") +
                  (blocks ? " --driver-timeout 4s" : ""),
              simulator(fmt::format("--machine {} --fault {}", machine->name, scenario.fault)),
              [&](const ScratchFolder& folder) {
                folder.write("s.yaml", fmt::format("cases: [{}]", GetParam().scenario.cases));
              });
  const Document result = run.json();
  EXPECT_EQ(result.at("verdict"), scenario.verdict);
  EXPECT_EQ(worst_findings_in(result),
            replace_all(scenario.found, "cuda:", machine->is_amd() ? "rocm:" : "cuda:"))
      << result.at("findings").dump(1);
  if (!machine->is_amd()) return;
  for (const Document& finding : result.at("findings"))
    EXPECT_THAT(
        finding.at("message").dump() + finding.at("advice").dump(),
        testing::Not(testing::ContainsRegex("NVLink|Xid|NVML|NVIDIA|nvidia|CUDA|MIG|NCCL")));
}

INSTANTIATE_TEST_SUITE_P(Machines, Planted, testing::ValuesIn(all_trials()), [](const auto& test) {
  return name_from(fmt::format("{} {}", test.param.machine->name, test.param.scenario.fault));
});

class Healthy : public testing::TestWithParam<Machine> {};

TEST_P(Healthy, PassesTheQuickProfileWithNoFinding) {
  Program run("check --device gpu --iterations 6 --json -",
              simulator(fmt::format("--machine {}", GetParam().name)));
  EXPECT_EQ(run.exit_code(), 0) << run.err();
  EXPECT_EQ(run.json().at("findings").dump(), "[]");
}

INSTANTIATE_TEST_SUITE_P(Machines, Healthy, testing::ValuesIn(gpusim::machines),
                         [](const auto& test) { return name_from(std::string(test.param.name)); });

TEST(Simulator, HasNoFaultThatIsNeverPlanted) {
  // These need ranks, a long case, a cue or another library, and other tests plant them.
  std::set<std::string> planted{"no-imex", "split-clique", "no-network", "wrong-interface",
                                "sag",     "warming",      "ecc-on-cue", "no-nvshmem",
                                "revoked", "no-cudnn"};
  // These need a screen, and its tests plant them.
  planted.insert({"bad-sm", "bad-sm-operator", "bad-sm-type", "bad-sm-band", "bad-sm-rare",
                  "bad-sm-bit", "bad-product"});
  // These need ranks, and the tests of the network plant them.
  planted.insert({"net-slow", "net-corrupt", "net-hang", "net-cut", "no-rdma-plugin"});
  // This is a fault only for a build with CUDA 13, and the tests of packages plant it.
  planted.insert("cuda12-driver");
  for (const Trial& trial : all_trials()) {
    for (const std::string& fault : split(trial.scenario.fault, ','))
      planted.insert(split(fault, '@').front());
  }
  const std::string usage = Program("", simulator("--fault none")).err();
  std::smatch lists;
  ASSERT_TRUE(std::regex_search(
      usage, lists,
      std::regex(R"(@\): ([^]*)\nKinds[^]*node: ([^]*)\nMachines[^]*parts: ([^]*)\nA machine)")));
  std::istringstream faults(lists.str(1) + ' ' + lists.str(2) + ' ' + lists.str(3));
  for (std::string fault; faults >> fault;) EXPECT_TRUE(planted.contains(fault)) << fault;
}

}  // namespace
}  // namespace hotsoak::test
