// Ports, collectives and the search for a bad host, on simulated GPUs and adapters.

#include <gmock/gmock.h>

#include "gpus/simulated.hpp"
#include "network/outputs.hpp"

namespace hotsoak::test {
namespace {

using testing::AllOf;
using testing::Each;
using testing::ElementsAre;
using testing::HasSubstr;
using testing::IsEmpty;
using testing::SizeIs;
using testing::UnorderedElementsAre;

Document result_on_network(const std::string& node, const std::string& command) {
  Program run(command + " --json -", simulator(node));
  Document result = run.json();
  EXPECT_TRUE(run.left_nothing());
  return result;
}

/// Four ports, from host memory unless `devices` adds a GPU's.
Document nic_with(const std::string& faults, const std::string& devices = "cpu") {
  return result_on_network(
      "--machine gh200x4 --fault " + faults,
      "run nic --size 64KiB --passes 1 --iterations 6 --warmup 0 --device " + devices);
}

std::string first_message(const Document& result) {
  return result.at("findings").at(0).at("message");
}

TEST(Nic, AHealthyMachinePassesFromPortToPortAndFromItsGpus) {
  const Document result = nic_with("verbs", "cpu,gpu");
  EXPECT_THAT(outcomes_of(result), AllOf(SizeIs(8), Each("passed")));
  EXPECT_THAT(result.at("findings"), IsEmpty());
  const Document& second = result.at("results").at(1);
  EXPECT_EQ(second.at("device"), "cuda:1");
  EXPECT_EQ(second.at("details").at("path"), "rc_mlx5 from mlx5_1:1 to mlx5_2:1");
  EXPECT_EQ(second.at("speed_judged"), true);
  EXPECT_EQ(result.at("coverage").back().at("ports_tested").at("ports"), 4);
}

TEST(Nic, OneBadPortIsNamedAloneWithItsLikelyCause) {
  for (const auto& [faults, code, cause] :
       {std::tuple{"port-lags,iommu", "speed.slow", "the IOMMU"},
        {"verbs,adapter-narrow", "speed.slow", "8 of 16 lanes"},
        {"port-corrupts", "answer.wrong", "common to bad links with 2 ports"}}) {
    const Document result = nic_with(faults);
    EXPECT_THAT(blamed_in(result),
                ElementsAre(AllOf(testing::StartsWith(code), testing::EndsWith(" mlx5_1:1"))));
    EXPECT_THAT(first_message(result), HasSubstr(cause));
  }
}

TEST(Nic, ASettingThatHealthyPortsShareIsNoCause) {
  EXPECT_THAT(first_message(nic_with("port-lags,iommu-for-all")), testing::Not(HasSubstr("IOMMU")));
}

TEST(Nic, ASlowWayToTheGpuFailsItsLineRateAndIsBlamedOnSettings) {
  const Document result =
      result_on_network("--machine gh200x4 --fault acs,no-peermem",
                        "run nic --port mlx5_2:1 --size 64KiB --passes 1 --iterations 6");
  EXPECT_THAT(outcomes_of(result), ElementsAre("slow", "passed"));
  EXPECT_THAT(blamed_in(result), ElementsAre(testing::EndsWith(" mlx5_2:1")));
  EXPECT_THAT(first_message(result),
              AllOf(HasSubstr("its line rate"), HasSubstr("GPUDirect"), HasSubstr("ACS")));
  EXPECT_EQ(result.at("findings").at(0).at("action"), "fix-software");
}

TEST(Nic, SharedMemoryNeverStandsInForAPort) {
  const Document result = nic_with("port-bypassed");
  EXPECT_THAT(outcomes_of(result), ElementsAre("passed", "not_run", "passed", "passed"));
  EXPECT_THAT(first_message(result), HasSubstr("posix on memory in place of mlx5_1:1"));
}

TEST(Nic, PortsThatReachNoOtherAreTestedInsideAndCoverageSaysSo) {
  for (const auto& [fault, warnings] : {std::pair{"separate-fabrics", 0U}, {"port-cut", 1U}}) {
    const Document result = nic_with(fault);
    EXPECT_EQ(result.at("verdict"), "pass");
    EXPECT_THAT(result.at("findings"), SizeIs(warnings));
    EXPECT_THAT(result.at("coverage").at(0).at("ports_tested").dump(),
                HasSubstr("cable was not tested"));
  }
}

TEST(Nic, ACheckLeavesOutPortsThatCannotBeUsedAndCoverageSaysWhy) {
  for (const auto& [faults, reason] : {std::pair{"''", "/dev/infiniband"},
                                       {"verbs,no-rdma-plugin", "UCX cannot open mlx5_0:1"},
                                       {"low-memlock", "memlock limit is 64KiB"},
                                       {"roce-no-address", "RoCE needs an IP address"}}) {
    Program run("check --profile suite.yaml --device cpu --json -",
                simulator(std::string("--machine gh200x4 --fault ") + faults),
                [](const ScratchFolder& folder) {
                  folder.write("suite.yaml",
                               "version: 1\ncases: [nic, {workload: fill, iterations: 1}]");
                });
    EXPECT_EQ(run.exit_code(), 0) << run.err();
    const Document ports = run.json().at("coverage").at(0).at("ports_tested");
    EXPECT_EQ(ports.at("ports"), 0);
    EXPECT_THAT(ports.at("left_out").dump(), HasSubstr(reason));
  }
}

TEST(Nic, BetweenHostsItGoesRailByRailAndNamesAHostsPort) {
  for (const auto& [fault, finding] : {std::pair{"port-lags:2", "speed.slow sim2 mlx5_1:1"},
                                       {"verbs,port-down:1", "port.down sim1 mlx5_1:1"}}) {
    const Document result =
        result_on_network(std::string("--machine gh200x4 --ranks 4 --fault ") + fault,
                          "run nic --port mlx5_0:1,mlx5_1:1 --device gpu --size 64KiB --passes 1 "
                          "--iterations 2 --warmup 0");
    EXPECT_THAT(blamed_in(result), ElementsAre(finding));
    EXPECT_EQ(result.at("results").at(0).at("outcome"), "passed");
  }
}

TEST(Nic, ARailThatMostHostsCannotUseIsNoPass) {
  const Document result = result_on_network(
      "--machine gh200x4 --ranks 5 --fault verbs,port-down:2,port-down:3,low-memlock:4",
      "run nic --port mlx5_1:1 --device cpu --size 16KiB --iterations 1");
  EXPECT_THAT(blamed_in(result), AllOf(SizeIs(3), Each(testing::StartsWith("network.untested"))));
}

TEST(Nic, TcpDoesNotPassForAFabricThatCannotBeUsed) {
  EXPECT_THAT(blamed_in(result_on_network("--machine gh200x4 --ranks 2",
                                          "run nic --device cpu --size 16KiB --iterations 1")),
              ElementsAre("network.sockets"));
}

TEST(Nic, ANarrowAdapterOfTheOtherHostFails) {
  EXPECT_THAT(blamed_in(result_on_network(
                  "--machine gh200x4 --ranks 2 --fault verbs,adapter-narrow:1",
                  "run nic --port mlx5_1:1 --device cpu --size 1KiB --iterations 1")),
              ElementsAre("pcie.narrow sim1 mlx5_1:1"));
}

const std::string every_collective =
    "run allreduce allgather reduce-scatter alltoall sendrecv allreduce-gemm --iterations 1 --size "
    "8KiB";

TEST(Collectives, AllAreVerifiedOverAllGpusOfAllRanksInBothTypes) {
  const Document result =
      result_on_network("--ranks 2 --gpus 2", every_collective + " --dtype fp32,bf16");
  EXPECT_THAT(outcomes_of(result), AllOf(SizeIs(12), Each("passed")));
  for (const Document& record : result.at("results"))
    EXPECT_EQ(record.at("details").at("path"), "NCCL over IB among 4 GPUs on 1 host");
}

TEST(Collectives, EachSeesCorruptedData) {
  EXPECT_THAT(outcomes_of(result_on_network("--ranks 2 --fault net-corrupt:1",
                                            every_collective + " --search")),
              AllOf(SizeIs(6), Each("wrong")));
}

TEST(Collectives, AWrongProductBesideASumIsSeen) {
  EXPECT_THAT(
      outcomes_of(result_on_network("--gpus 2 --fault nan@0", "run allreduce-gemm --iterations 1")),
      ElementsAre("wrong"));
}

TEST(Collectives, SocketsOnHostsWithRdmaAreAFindingUnlessAskedFor) {
  const std::string command = "run allreduce --device cuda:0 --iterations 1 --size 8KiB --json -";
  const std::string node = simulator("--machine gh200x4 --ranks 2 --fault no-rdma-plugin");
  const Document result = Program(command, node).json();
  EXPECT_THAT(blamed_in(result), ElementsAre("network.sockets"));
  EXPECT_EQ(result.at("results").at(0).at("details").at("transport"), "Socket");
  EXPECT_EQ(Program(command, "env NCCL_IB_DISABLE=1 " + node).exit_code(), 0);
}

/// Without `nic`, which would go over this machine's real TCP.
std::vector<std::string> blamed_among_six(const std::string& faults,
                                          const std::string& timeout = "30s") {
  return blamed_in(result_on_network(
      "--ranks 6 --gpus 2 --fault " + faults,
      "check --profile network --skip nic,alltoall --iterations 1 --timeout " + timeout));
}

TEST(Stragglers, SixHealthyHostsPass) { EXPECT_THAT(blamed_among_six("''"), IsEmpty()); }

TEST(Stragglers, ASlowGpuIsNamedAlone) {
  EXPECT_THAT(blamed_among_six("net-slow@1:3"), ElementsAre("speed.slow sim3 cuda:1"));
}

TEST(Stragglers, ACorruptingHostIsNamedAlone) {
  EXPECT_THAT(blamed_among_six("net-corrupt:2"), ElementsAre("answer.wrong sim2"));
}

TEST(Stragglers, AHangingHostIsNamedAloneEvenIfItIsRankZeros) {
  EXPECT_THAT(blamed_among_six("net-hang@1:0", "4s"), ElementsAre("case.hung sim0 cuda:1"));
}

TEST(Stragglers, AHostThatIsCutOffIsNamedAlone) {
  EXPECT_THAT(blamed_among_six("net-cut:5"), ElementsAre("network.cut-off sim5"));
}

TEST(Stragglers, AHostWithoutADriverDoesNotEndTheSearch) {
  EXPECT_THAT(blamed_among_six("no-driver:1,net-corrupt:2"),
              ElementsAre("answer.wrong sim2", "network.untested sim1"));
}

TEST(Stragglers, AWrongInterfaceForNcclIsNoHang) {
  EXPECT_THAT(blamed_in(result_on_network("--ranks 2 --fault wrong-interface",
                                          "run allreduce --timeout 4s")),
              ElementsAre("case.not-run"));
}

TEST(Stragglers, TwoSlowHostsAreBothNamed) {
  EXPECT_THAT(blamed_among_six("net-slow:1,net-slow:4"),
              UnorderedElementsAre("speed.slow sim1", "speed.slow sim4"));
}

TEST(Stragglers, APlainAllreduceThatFailsSearchesTooAndItsOneLineNamesTheHost) {
  Program run("run allreduce --iterations 1 --size 8KiB --brief --prometheus metrics",
              simulator("--ranks 4 --fault net-corrupt:2"));
  EXPECT_THAT(run.out(), testing::StartsWith("FAIL: answer.wrong sim2/cuda:0 "));
  EXPECT_THAT(run.folder().read("metrics"),
              AllOf(HasSubstr("subject_host=\"sim2\""), testing::Not(HasSubstr("device_verdict"))));
  Program retest("check --retest '" + run.folder().path().string() + "/hotsoak-results'",
                 "env HOTSOAK_NODE=sim2");
  EXPECT_THAT(retest.err(), HasSubstr("--profile network"));
}

TEST(Links, PinnedCopyTakesOneGpu) {
  const Document result =
      result_on_network("--gpus 3", "run pinned-copy --src-gpu 1 --direction read --iterations 1");
  ASSERT_THAT(result.at("results"), SizeIs(1));
  EXPECT_EQ(result.at("results").at(0).at("device"), "cuda:1");
  EXPECT_THAT(result.at("results").at(0).at("label").dump(), HasSubstr("NUMA node 0"));
}

TEST(Links, AReportKeepsTheValueThatWasSweptBetweenHosts) {
  Program run("run remote-copy --pairs ring --direction read --passes 1,2 --iterations 1",
              simulator("--ranks 2"));
  ASSERT_EQ(run.exit_code(), 0);
  EXPECT_THAT(Program("report '" + run.folder().path().string() + "/hotsoak-results'").out(),
              AllOf(HasSubstr("from cuda:0"), HasSubstr(" passes=1 "), HasSubstr(" passes=2 ")));
}

TEST(Nic, ARequestForPortsThatNoGpuHasNeverVanishes) {
  Program run("run nic fill --device gpu --size 64KiB --iterations 1", simulator("--gpus 2"));
  EXPECT_EQ(run.exit_code(), 3);
  EXPECT_THAT(run.err(), testing::HasSubstr("nic: no chosen GPU can test a port"));
  Program group("run links --device gpu --dry-run", simulator("--gpus 2"));
  EXPECT_EQ(group.exit_code(), 0);
  EXPECT_THAT(group.out(), testing::HasSubstr("left out: nic: no chosen GPU"));
  Program typo("run nic --device gpu --port mlx5_0:1,mlx5_9:1 --dry-run",
               simulator("--machine gh200x4 --fault verbs"));
  EXPECT_EQ(typo.exit_code(), 3);
  EXPECT_THAT(typo.err(), HasSubstr("can test mlx5_9:1;"));
  Program check(
      "check --profile s.yaml --device gpu --dry-run", simulator("--gpus 2"),
      [](const ScratchFolder& folder) { folder.write("s.yaml", "cases: [nic, fill]\n"); });
  EXPECT_THAT(check.out(), testing::HasSubstr("left out: nic: no chosen GPU"));
}

TEST(Report, NoGpuLacksACollectiveThatItTookPartIn) {
  Program run("run fill allreduce --size 64KiB --iterations 1", simulator("--gpus 2"));
  ASSERT_EQ(run.exit_code(), 0);
  Program report("report --strict '" + run.folder().path().string() + "/hotsoak-results'");
  EXPECT_EQ(report.exit_code(), 0) << report.out();
}

}  // namespace
}  // namespace hotsoak::test
