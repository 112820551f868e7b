// What NVIDIA's libraries and driver do that would fail a healthy GPU, or pass a faulty one.

#include "gpus/simulated.hpp"

namespace hotsoak::test {
namespace {

using testing::AllOf;
using testing::Each;
using testing::ElementsAre;
using testing::HasSubstr;
using testing::IsEmpty;
using testing::Not;

Document first_record(const std::string& node,
                      const std::string& arguments = "heat --iterations 6") {
  return Program("run " + arguments + " --json -", simulator(node)).json().at("results").at(0);
}

TEST(CublasLt, AnAlgorithmIsAvoidedOnlyWhereItHasADefect) {
  const auto chosen = [](const std::string& environment, const std::string& depth) {
    const Document record = first_record("--fault blas-defects env " + environment,
                                         "gemm --m 8 --n 8 --iterations 1 --k " + depth);
    EXPECT_EQ(record.at("outcome"), "passed") << record.at("reason");
    return record.at("details").at("heuristic").get<int>();
  };
  EXPECT_EQ(chosen("", "48"), 3);
  EXPECT_EQ(chosen("", "64"), 4);
  EXPECT_EQ(chosen("CUDA_MPS_ACTIVE_THREAD_PERCENTAGE=50", "64"), 1);
}

TEST(Cusparse, AProductWiderThanOneGridIsRight) {
  const Document record =
      first_record("", "spmm --m 2 --k 1 --density 1 --n 1048577 --iterations 1 --warmup 0");
  EXPECT_EQ(record.at("outcome"), "passed") << record.at("reason");
}

TEST(Cusparse, NarrowPanelsAreTakenWhereTheyAreFaster) {
  const Document record = first_record("", "spmm --m 40 --k 30 --n 700 --iterations 1");
  EXPECT_EQ(record.at("outcome"), "passed") << record.at("reason");
  EXPECT_LE(record.at("details").at("panel_columns"), 256);
}

TEST(Cudnn, AddsTheBiasItselfOnlyIfThatOverwritesAPoisonedOutput) {
  const auto passes = [](const std::string& node, const std::string& type) {
    const Document record = first_record(node, "conv --iterations 2 --dtype " + type);
    EXPECT_EQ(record.at("outcome"), "passed") << record.at("reason");
    return record.at("details").at("passes").get<int>();
  };
  EXPECT_EQ(passes("", "bf16"), 1);
  EXPECT_EQ(passes("", "fp64"), 2);
  EXPECT_EQ(passes("--fault cudnn-keeps-nan", "bf16"), 2);
}

TEST(Cudnn, ADriverThatIsTooOldIsNotBlamedOnTheShape) {
  const Document record = first_record("--fault no-cudnn", "conv");
  EXPECT_EQ(record.at("outcome"), "not_run");
  EXPECT_THAT(record.at("reason").dump(), HasSubstr("INCOMPATIBLE_CUDA_DRIVER"));
}

TEST(Nccl, ANetworkThatDoesNotConnectIsNamedAndIsNoHungGpu) {
  const Document record = first_record("--gpus 2 --fault no-network", "allreduce --timeout 5s");
  EXPECT_EQ(record.at("outcome"), "not_run");
  EXPECT_THAT(record.at("reason").dump(), HasSubstr("completion with error 12"));
}

TEST(Nvshmem, ItsExitWhenItCannotStartFailsNoGpu) {
  Program run("run peer-copy --src-gpu 0 --timeout 5s --json -",
              simulator("--gpus 2 --fault no-nvshmem"));
  EXPECT_THAT(outcomes_of(run.json()), AllOf(Not(IsEmpty()), Each("not_run"))) << run.err();
}

TEST(Nvml, LinksThatSleepAreNotDownAndTheirXidOnlyWarns) {
  const Document record = first_record("--gpus 2 --fault board,nvlinks-asleep,link-xid");
  EXPECT_EQ(record.at("outcome"), "passed") << record.at("reason");
  EXPECT_THAT(record.at("warnings"), ElementsAre("the driver reported Xid 155"));
  EXPECT_EQ(record.at("telemetry").at("nvlinks_active").at("min"), 4);
}

TEST(Nvml, ThePowerOfTheSetUpIsNotTakenForTheLoads) {
  const Document record =
      first_record("--fault power-lags", "fill --duration 0.6s --telemetry-interval 10ms");
  EXPECT_EQ(record.at("telemetry").at("power_w").at("min"), 200);
}

TEST(Nvml, LinkErrorsAreCountedByTheOldCallAndByBlackwellsFields) {
  EXPECT_THAT(first_record("--fault nvlink-errors").at("warnings"),
              ElementsAre("new NVLink errors: 8"));
  EXPECT_THAT(first_record("--fault nvlink-errors,nvlink5").at("warnings"),
              ElementsAre("new NVLink errors: 4"));
}

TEST(Nvml, TheDriversCallForAResetFailsTheCase) {
  const Document record = first_record("--fault needs-reset");
  EXPECT_EQ(record.at("outcome"), "unhealthy");
  EXPECT_THAT(record.at("reason").dump(), HasSubstr("needs a reset"));
}

TEST(Nvml, AnotherJobsGpuDoesNotHideOurSensors) {
  EXPECT_EQ(
      first_record("--gpus 2 --fault forbidden@1,ecc env CUDA_VISIBLE_DEVICES=0").at("outcome"),
      "unhealthy");
}

std::vector<std::string> faults_before_load(const std::string& node, const std::string& log = "") {
  Program run("check --profile tiny.yaml --device gpu --json -", simulator(node),
              [&](const ScratchFolder& folder) {
                folder.write("tiny.yaml", "cases: [{workload: fill, iterations: 1}]");
                folder.write("root/proc/uptime", "10 1");
                folder.write("root/dev/kmsg", log);
              });
  const Document result = run.json();
  std::vector<std::string> faults;
  for (const Document& record : result.at("results")) {
    if (record.at("outcome") != "passed")
      faults.push_back(record.at("device").get<std::string>() + ' ' +
                       record.at("label").get<std::string>());
  }
  return faults;
}

TEST(Nvml, WhatTheDriverAlreadyKnowsFailsACheck) {
  EXPECT_THAT(
      faults_before_load("--gpus 4 --fault reset-needed-before@0,retirement-pending@1,sram-worn@2"),
      ElementsAre("cuda:0 reset", "cuda:1 remap", "cuda:2 remap"));
}

TEST(Xids, OnlyAFatalErrorOfNvlink5InTheLogFailsACheck) {
  EXPECT_THAT(faults_before_load(
                  "--gpus 3",
                  "4,1,5,-;NVRM: Xid (PCI:0000:10:00): 149, NETIR_BER_EVENT Nonfatal XC0 Link 01\n"
                  "4,2,6,-;NVRM: Xid (PCI:0000:11:00): 145, RLW_SRC_TRACK Fatal XC1 Link 02\n"
                  "4,3,7,-;NVRM: Xid (PCI:0000:12:00): 149, NETIR_LINK_EVT Fatal XC0 Link 03\n"),
              ElementsAre("cuda:1 kernel-log", "cuda:2 kernel-log"));
}

}  // namespace
}  // namespace hotsoak::test
