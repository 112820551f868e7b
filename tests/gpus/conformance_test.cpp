#include "gpus/simulated.hpp"

namespace hotsoak::test {
namespace {

void expect_conformance(const std::string& options) {
  Program run("check --profile conformance --device gpu --json -", simulator(options));
  ASSERT_EQ(run.exit_code(), 0) << run.err();
  EXPECT_GT(outcomes_of(run.json()).size(), 200U);
}

TEST(Conformance, PassesOnTheSimulator) { expect_conformance(""); }
TEST(Conformance, PassesUnderAddressAndUndefinedBehaviourSanitizers) {
  expect_conformance("--sanitize address");
}
TEST(Conformance, PassesUnderThreadSanitizer) { expect_conformance("--sanitize thread"); }

TEST(Conformance, PassesOnARealGpu) {
  if (!std::filesystem::exists("/dev/nvidiactl")) GTEST_SKIP() << "this machine has no NVIDIA GPU";
  Program run("check --profile conformance --device gpu", "env -u HOTSOAK_SYSTEM_ROOT");
  EXPECT_EQ(run.exit_code(), 0) << run.out() << run.err();
}

TEST(Cuda, TheFastestHeuristicThatLaunchesIsChosen) {
  Program run("run gemm --iterations 3 --json -", simulator(""));
  const Document record = run.json().at("results").at(0);
  EXPECT_EQ(record.at("details").at("heuristic"), 1);
  EXPECT_THAT(record.at("model").get<std::string>(), testing::StartsWith("Simulated"));
  // The simulator's modelled speed, which only its second guess reaches.
  EXPECT_NEAR(record.at("metrics").at("rate").at("median").get<double>(), 0.1, 1e-6);
}

TEST(Cuda, WhatALibraryLacksIsUnsupportedWithTheReason) {
  Program odd("run gemm fft --dtype fp16 --m 5 --nx 6 --iterations 1 --json -", simulator(""));
  EXPECT_THAT(outcomes_of(odd.json()), testing::ElementsAre("passed", "unsupported"));
  EXPECT_THAT(odd.err(), testing::HasSubstr("powers of two"));
  Program eight("run gemm --dtype fp8 --k 17", simulator(""));
  EXPECT_EQ(eight.exit_code(), 3);
  EXPECT_THAT(eight.err(), testing::HasSubstr("multiples of 16"));
}

TEST(Cuda, AnOldGpuIsNeverCreditedWithATypeThatItLacks) {
  Program run("run gemm --dtype tf32,bf16,fp8,fp16 --iterations 1 --json -",
              simulator("--fault turing"));
  EXPECT_THAT(outcomes_of(run.json()),
              testing::ElementsAre("unsupported", "unsupported", "unsupported", "passed"));
  Program check("check --device gpu --dtype bf16,fp16 --iterations 1", simulator("--fault turing"));
  EXPECT_EQ(check.exit_code(), 0);
  EXPECT_THAT(check.out(), testing::HasSubstr("left out: gemm bf16"));
}

TEST(Cuda, InjectedFaultsAreCaughtOnAGpuToo) {
  for (const auto& [fault, outcome] :
       {std::pair{"wrong", "wrong"}, {"nan", "wrong"}, {"slow", "slow"}}) {
    Program run(std::string("run gemm heat --iterations 6 --json - --inject ") + fault,
                simulator(""));
    EXPECT_THAT(outcomes_of(run.json()), testing::ElementsAre(outcome, outcome));
  }
}

}  // namespace
}  // namespace hotsoak::test
