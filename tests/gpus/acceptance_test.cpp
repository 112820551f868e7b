// Accepting a node: speed, what is wrong before any load, and stress.

#include <fmt/format.h>

#include <set>
#include "gpus/simulated.hpp"

namespace hotsoak::test {
namespace {

using testing::AllOf;
using testing::ContainsRegex;
using testing::Each;
using testing::ElementsAre;
using testing::HasSubstr;
using Files = std::map<std::string, std::string>;

Document result_of(const std::string& node, const std::string& arguments, const Files& files = {}) {
  return Program(arguments + " --json -", simulator(node),
                 [&](const ScratchFolder& folder) {
                   for (const auto& [name, content] : files) folder.write(name, content);
                 })
      .json();
}

const std::string gemm = "run gemm --iterations 6";

TEST(Speed, EightSlowGpusOfAKnownModelAllFail) {
  const Document result = result_of("--gpus 8 --fault known,slow", gemm);
  EXPECT_THAT(outcomes_of(result), AllOf(testing::SizeIs(8), Each("slow")));
  EXPECT_EQ(result.at("results").at(0).at("reference").at("kind"), "table");
  EXPECT_EQ(result.at("actions").size(), 8U);
}

TEST(Speed, AnUnknownModelIsHeldToItsDesignWhereThatGivesAFloor) {
  EXPECT_THAT(outcomes_of(result_of("--fault slow", gemm)), ElementsAre("slow"));
  const Document record = result_of("--fault slow", gemm + " --dtype fp64").at("results").at(0);
  EXPECT_EQ(record.at("outcome"), "passed");
  EXPECT_EQ(record.at("speed_judged"), false);
  EXPECT_TRUE(record.at("share_of_peak").is_null());
}

TEST(Speed, AHealthyKnownGpuPassesWholeAtLowerPowerAndAsAMigInstance) {
  for (const std::string kind : {"", ",low-power", ",mig"}) {
    const Document record = result_of("--fault known" + kind, gemm).at("results").at(0);
    EXPECT_EQ(record.at("outcome"), "passed") << kind;
    EXPECT_EQ(record.at("speed_judged"), true) << kind;
    EXPECT_NEAR(record.at("reference").at("expected").get<double>(),
                record.at("metrics").at("rate").at("median").get<double>(), 1e-6);
  }
  EXPECT_NEAR(
      result_of("--fault known", gemm).at("results").at(0).at("share_of_peak").get<double>(), 0.8,
      1e-6);
  for (const std::string shared : {"busy", "slow,vgpu"})
    EXPECT_EQ(result_of("--fault known," + shared, gemm).at("verdict"), "pass");
}

TEST(Speed, TheVerdictEndsWithWhichDeviceWhatAndWhatToTry) {
  Program run(gemm, simulator("--gpus 3 --fault low-power@1"));
  EXPECT_THAT(
      run.out(),
      ContainsRegex(
          "at fault: cuda:1 - 1 warning\n  cuda:1, Simulated GPU, serial SIM0001, at 0000:11:00.0\n"
          " +slow: gemm fp32: .* is 60% of .*try: raise its power limit from 180 W[^\n]*\n$"));
}

TEST(Links, ABaselineIsAnExpectation) {
  const Files baseline{{"b.yaml", "models: [{model: Simulated GPU, pcie_width: 16, nvlinks: 4}]"}};
  for (const auto& [fault, verdict] :
       {std::pair{"noisy", "pass"}, {"narrow-pcie", "fail"}, {"nvlink-down", "fail"}})
    EXPECT_EQ(result_of(std::string("--fault ") + fault, gemm + " --baseline b.yaml", baseline)
                  .at("verdict"),
              verdict);
}

TEST(Memtest, LocatesAStuckBitOnItsGpuAlone) {
  const Document result = result_of("--gpus 2 --fault stuck@1", "run memtest --iterations 1");
  EXPECT_THAT(outcomes_of(result), ElementsAre("passed", "wrong"));
  // Bit 4 of byte 0x3039.
  EXPECT_EQ(result.at("results").at(1).at("details").at("error_places"),
            "offset 0x3038 bits 0x1000");
}

TEST(Burn, RunsOnEveryDeviceAndShowsASagWithItsHeat) {
  const Document result =
      result_of("--gpus 2 --fault sag@0", "run burn --duration 6s --slow-percent 50");
  ASSERT_THAT(outcomes_of(result), ElementsAre("passed", "passed", "passed"));
  const Document& sagging = result.at("results").at(0);
  EXPECT_THAT(sagging.at("warnings").dump(), ContainsRegex("dropped by 1[0-9]%.* to 80 C"));
  EXPECT_TRUE(result.at("results").at(1).at("warnings").empty());
  EXPECT_EQ(result.at("results").at(2).at("device"), "cpu");
  EXPECT_EQ(sagging.at("timeline").at(10).at("power_w"), 200);
  EXPECT_EQ(sagging.at("check").at("launches_checked"), sagging.at("check").at("launches_run"));
}

TEST(Burn, FailsAGpuWhoseErrorsComeWhileItIsBackgroundLoad) {
  Program run("run burn --device gpu --m 256 --n 256 --duration 2s --json -",
              simulator("--gpus 3 --fault slow@0,ecc-on-cue@1"));
  run.await("[3/3]");
  run.folder().write("cue", "");
  EXPECT_THAT(outcomes_of(run.json()), ElementsAre("slow", "unhealthy", "passed")) << run.err();
}

TEST(Pulse, StopsEveryGpuOnceTheLastHasSettled) {
  const std::string pulse =
      "run pulse --device gpu --burst 50ms --idle 50ms --until-settled --settle-bin 0.2s "
      "--settle-window 1s --temp-window 1s";
  const Document result = result_of("--gpus 2 --fault warming@1", pulse + " --duration 1m");
  const Document& cool = result.at("results").at(0);
  const double warm_settled = result.at("results").at(1).at("details").at("settled_after_seconds");
  EXPECT_LT(cool.at("details").at("settled_after_seconds"), warm_settled);
  EXPECT_GT(warm_settled, 3);
  EXPECT_GT(cool.at("seconds"), 3);
  EXPECT_LT(cool.at("seconds"), 50);
  EXPECT_LE(cool.at("details").at("bursts"), 1 + (10 * cool.at("seconds").get<double>()));
  EXPECT_THAT(result_of("--fault warming", pulse + " --duration 1.5s")
                  .at("results")
                  .at(0)
                  .at("warnings")
                  .dump(),
              HasSubstr("had not settled"));
}

/// `device check` for each fault that `check` finds before its one tiny case, then its warnings.
std::pair<std::vector<std::string>, std::string> preflight(const std::string& node,
                                                           Files files = {},
                                                           const std::string& options = "") {
  files["tiny.yaml"] = "cases: [{workload: fill, iterations: 1}]";
  const Document result = result_of(node, "check --profile tiny.yaml " + options, files);
  std::vector<std::string> faults;
  for (const Document& record : result.at("results")) {
    if (record.at("workload") == "preflight")
      faults.push_back(record.at("device").get<std::string>() + ' ' +
                       record.at("label").get<std::string>());
  }
  EXPECT_EQ(result.at("verdict"), faults.empty() ? "pass" : "fail");
  return {faults, result.at("warnings").dump() + result.at("left_out").dump()};
}

TEST(Preflight, HoldsEachGpuToTheExpectedModelAndMemory) {
  EXPECT_THAT(
      preflight("--gpus 2 --fault board@0", {}, "--expect-model 'sxm gpu' --expect-memory 280MiB")
          .first,
      ElementsAre("cuda:1 expect-model"));
  EXPECT_THAT(preflight("", {}, "--expect-model Simul --expect-memory 300MiB").first,
              ElementsAre("cuda:0 expect-model", "cuda:0 expect-memory"));
  EXPECT_EQ(Program("run fill --iterations 1 --expect-model H100").exit_code(), 1);
}

TEST(Preflight, FindsRemapsAndEccTurnedOff) {
  const auto [faults, warnings] =
      preflight("--gpus 4 --fault remap-pending@0,remap-failed@1,ecc-off@2");
  EXPECT_THAT(faults, ElementsAre("cuda:0 remap", "cuda:1 remap"));
  EXPECT_THAT(preflight("--fault remap-failed", {}, "--waive remap").first, ElementsAre());
  EXPECT_THAT(warnings, HasSubstr("cuda:2: ECC is turned off"));
}

TEST(Preflight, AFabricManagerMustBeUpWhereThereAreSwitches) {
  const Files nvswitch{{"root/sys/bus/pci/devices/0000:c1:00.0/vendor", "0x10de"},
                       {"root/sys/bus/pci/devices/0000:c1:00.0/class", "0x068000"}};
  EXPECT_THAT(preflight("--fault board,unregistered", nvswitch).first,
              ElementsAre("cuda:0 fabric"));
  EXPECT_THAT(preflight("--fault board", nvswitch).first, ElementsAre());
  EXPECT_THAT(preflight("--fault board,unregistered").first, ElementsAre());
}

TEST(Preflight, OnlyRecentHardwareErrorsOfThisJobsGpusFailIt) {
  const Files log{
      {"root/proc/uptime", "200000.5 1.0"},
      {"root/dev/kmsg",
       "4,1,5000000,-;NVRM: Xid (PCI:0000:10:00): 48, pid=1, An uncorrectable double bit error\n"
       " SUBSYSTEM=pci\n"
       "4,2,199000000000,-;NVRM: Xid (PCI:0000:11:00): 31, pid=7, name=python, MMU Fault\n"
       "4,3,199000000000,-;NVRM: Xid (PCI:0000:12:00): 79, pid='<unknown>', GPU has fallen off the "
       "bus.\n"
       "4,4,199000000000,-;NVRM: Xid (PCI:0000:3B:00): 79, GPU has fallen off the bus.\n"
       "3,5,199000000000,-;nvidia-nvswitch0: SXid (PCI:0000:c1:00.0): 28006, Non-fatal, Link 46 MC "
       "TS\n"
       "3,6,199000000000,-;nvidia-nvswitch1: SXid (PCI:0000:c2:00.0): 20034, Fatal, Link 30 LTSSM "
       "Fault Up\n"
       "3,7,199000000000,-;nvidia-nvswitch1: SXid (PCI:0000:c2:00.0): 20034, Data {0x10000000}\n"}};
  const std::string job = "--gpus 3 env CUDA_VISIBLE_DEVICES=0,1,2";
  const auto [faults, warnings] = preflight(job, log);
  EXPECT_THAT(faults, ElementsAre("cuda:2 kernel-log", "nvswitch 0000:c2:00.0 kernel-log"));
  EXPECT_THAT(preflight("--gpus 3", log).first, testing::Contains("GPU 0000:3b:00.0 gpus"));
  EXPECT_THAT(warnings,
              AllOf(HasSubstr("cuda:0: the kernel log has Xid 48"),
                    HasSubstr("0000:3b:00.0, outside this job"), HasSubstr("SXid 28006")));
  EXPECT_THAT(preflight(job, log, "--waive kernel-log").first, ElementsAre());
}

TEST(Preflight, ADeadDesktopCardFailsUnlessItIsTheDisplayOfAComputeNode) {
  const std::string card = "root/sys/bus/pci/devices/0000:3b:00.0/";
  const Files files{
      {card + "vendor", "0x10de"},
      {card + "device", "0x2684"},
      {card + "class", "0x030000"},
      {card + "uevent", "DRIVER=nvidia"},
      {"root/dev/kmsg",
       "4,1,5000000,-;NVRM: GPU 0000:3b:00.0: RmInitAdapter failed! (0x62:0x40:2028)\n"}};
  EXPECT_THAT(preflight("", files).first, ElementsAre());
  EXPECT_THAT(preflight("--fault desktop", files).first, ElementsAre("GPU 0000:3b:00.0 gpus"));
}

/// A rate of 0 is a port that is down.
Files adapters(const std::vector<int>& rates, int functions = 1) {
  Files files;
  int number = 0;
  for (const int rate : rates) {
    const std::string adapter = fmt::format("root/sys/class/infiniband/mlx5_{}/", number);
    files[adapter + "board_id"] = "MT_1";
    files[adapter + "device/uevent"] =
        fmt::format("PCI_SLOT_NAME=0000:2{}:00.{}\n", number / functions, number % functions);
    files[adapter + "ports/1/link_layer"] = "InfiniBand\n";
    files[adapter + "ports/1/state"] = rate > 0 ? "4: ACTIVE\n" : "1: DOWN\n";
    files[adapter + "ports/1/phys_state"] = rate > 0 ? "5: LinkUp\n" : "2: Polling\n";
    files[adapter + "ports/1/rate"] = fmt::format("{} Gb/sec (4X)\n", rate > 0 ? rate : 10);
    files[adapter + "ports/1/counters/symbol_error"] = number++ == 0 ? "12\n" : "0\n";
  }
  return files;
}

TEST(Preflight, APortFailsOnlyIfItStandsOutFromItsLike) {
  const auto [faults, warnings] = preflight("", adapters({400, 400, 0, 400, 400, 200, 400, 400}));
  EXPECT_THAT(faults, ElementsAre("mlx5_2:1 ports", "mlx5_5:1 ports"));
  EXPECT_THAT(warnings, HasSubstr("mlx5_0:1: the port has counted errors: symbol_error 12"));
  EXPECT_EQ(preflight("", adapters({400, 0, 400, 0})).first.size(), 2U);
  Files no_manager = adapters({0});
  no_manager["root/sys/class/infiniband/mlx5_0/ports/1/phys_state"] = "5: LinkUp";
  no_manager["root/sys/class/infiniband/mlx5_0/ports/1/state"] = "2: INIT";
  EXPECT_THAT(preflight("", no_manager).first, ElementsAre("mlx5_0:1 ports"));
  EXPECT_THAT(preflight("", adapters({400, 400, 0}), "--waive mlx5_2:1").first, ElementsAre());
  const auto [none, spare] = preflight("", adapters({200, 0, 200, 0, 200, 0}, 2));
  EXPECT_THAT(none, ElementsAre());
  EXPECT_THAT(spare, testing::Not(HasSubstr("DOWN")));
}

TEST(Expect, TakesAGoodNodesInventoryAndFailsOnLess) {
  const std::string good = Program("info --json", simulator("--machine hgx-h100")).out();
  const auto codes_on = [&](const std::string& node, const std::string& more = "") {
    const Document result =
        result_of(node, "run fill --iterations 1 --expect good.json" + more, {{"good.json", good}});
    std::set<std::string> codes;
    for (const Document& finding : result.at("findings")) {
      if (finding.at("severity") == "fault")
        codes.insert(finding.value("code", "") + ' ' + finding.value("action", ""));
    }
    return codes;
  };
  EXPECT_THAT(codes_on("--machine hgx-h100"), ElementsAre());
  EXPECT_THAT(codes_on("--machine hgx-h100", " --device cuda:0"), ElementsAre());
  for (const std::string less : {"denied@3", "port-down", "x8-slot", "mig"})
    EXPECT_THAT(codes_on("--machine hgx-h100 --fault " + less),
                testing::Contains("expect.hardware reseat"))
        << less;
  EXPECT_THAT(codes_on("--machine hgx-h100 --fault low-power"),
              ElementsAre("expect.hardware fix-software"));
  EXPECT_THAT(codes_on("--machine hgx-b200"), ElementsAre("expect.model replace"));
}

TEST(Expect, ASliceIsNotAGpuAndTheHeaderShowsWhatWasRented) {
  EXPECT_EQ(result_of("--fault mig", "run fill --iterations 1 --expect-gpus 1").at("verdict"),
            "fail");
  EXPECT_THAT(
      Program("run fill --iterations 1", simulator("--fault low-power") + " env COLUMNS=200").out(),
      ContainsRegex("driver[ \n]+999.0,[ \n]+limit[ \n]+180[ \n]+W[ \n]+of[ \n]+300"));
}

TEST(Links, CheckTestsPairsInTurnInExclusiveComputeMode) {
  const Document result =
      result_of("--gpus 2 --fault one-process", "check --profile s.yaml --device gpu",
                {{"s.yaml",
                  "cases: [{workload: peer-copy, transport: p2p, direction: write, mode: together, "
                  "iterations: 1}]"}});
  ASSERT_THAT(outcomes_of(result), ElementsAre("passed", "passed"));
  EXPECT_EQ(result.at("results").at(0).at("params").at("mode"), "alone");
}

TEST(Memtest, AnIntegratedGpuAndTheCpuShareOneBudget) {
  const auto free_for_cpu = [](const std::string& node) {
    return result_of(node, "check --dry-run")
        .at("devices")
        .back()
        .at("free_memory_bytes")
        .get<double>();
  };
  EXPECT_LT(free_for_cpu("--fault integrated"), free_for_cpu(""));
}

}  // namespace
}  // namespace hotsoak::test
