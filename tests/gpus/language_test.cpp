// Language models on simulated GPUs. LibTorch computes on the CPU here; see pretend_torch.cpp.

#include <gmock/gmock.h>

#include "gpus/simulated.hpp"
#include "network/outputs.hpp"

namespace hotsoak::test {
namespace {

using testing::ElementsAre;
using testing::HasSubstr;

#ifdef HOTSOAK_WITH_PRETEND_TORCH
/// Too few steps to fail a rank on its speed, which is that of this machine's shared cores.
Document trained_on(const std::string& node, const std::string& variable = "A=") {
  Program run("run train-llm --dtype fp32 --iterations 5 --json -",
              "env " + variable + ' ' + simulator(node) +
                  " sh -c 'exec \"" HOTSOAK_WITH_PRETEND_TORCH "\" \"$@\"'");
  Document result = run.json();
  EXPECT_TRUE(run.left_nothing());
  return result;
}

TEST(LanguageOnGpus, AllGpusOfANodeOrOfAllRanksTrainTogetherOverNccl) {
  for (const auto& [node, members] : {std::pair{"--gpus 3", 3U}, {"--gpus 2 --ranks 2", 4U}}) {
    const Document result = trained_on(node);
    ASSERT_THAT(outcomes_of(result), ElementsAre("passed")) << result.at("findings");
    const Document& record = result.at("results").at(0);
    EXPECT_EQ(record.at("replicas").size(), members);
    EXPECT_THAT(record.at("implementation"), HasSubstr("NCCL 2."));
  }
}

TEST(LanguageOnGpus, AFlippedBitIsLaidOnItsGpuAndNotOnTheLinks) {
  EXPECT_THAT(blamed_in(trained_on("--gpus 3", "HOTSOAK_NODE=n PRETEND_FLIP=n/cuda:2")),
              ElementsAre("answer.wrong n cuda:2"));
  const Document result = trained_on("--gpus 2 --ranks 2", "PRETEND_FLIP=sim1/cuda:0");
  EXPECT_THAT(blamed_in(result), ElementsAre("answer.wrong sim1 cuda:0"));
  EXPECT_EQ(result.at("findings").at(0).at("values").at("rank"), 2);
}

TEST(LanguageOnGpus, ACorruptLinkIsLaidOnNoGpu) {
  EXPECT_THAT(blamed_in(trained_on("--gpus 2 --ranks 2 --fault net-corrupt:1")),
              ElementsAre("answer.wrong"));
}
#endif

TEST(LanguageOnGpus, ALibTorchWithNoGpuCodeLeavesThemOutOfAProfile) {
  const Document plan =
      Program("check --profile standard --dry-run --json -", simulator("--gpus 2")).json();
  for (const Document& planned : plan.at("cases")) EXPECT_NE(planned.at("workload"), "serve");
  EXPECT_THAT(plan.at("left_out").dump(),
              testing::AllOf(HasSubstr("serve: "), HasSubstr("train-llm: ")));
}

TEST(QuantizedProducts, AreVerifiedWhereTheGpuHasThem) {
  const std::string run =
      "run gemm --dtype int8,fp4 --batch 2 --m 48 --n 32 --k 96 --iterations 2 --json -";
  const Document hopper = Program(run, simulator("--gpus 1")).json();
  EXPECT_THAT(outcomes_of(hopper), ElementsAre("passed", "unsupported"));
  EXPECT_EQ(hopper.at("results").at(0).at("metrics").at("rate").at("unit"), "GOP/s");
  const std::string blackwell = simulator("--gpus 1 --fault blackwell@0");
  EXPECT_THAT(outcomes_of(Program(run, blackwell).json()), ElementsAre("passed", "passed"));
  for (const char* fault : {" --inject wrong", " --inject nan"})
    EXPECT_THAT(outcomes_of(Program(run + fault, blackwell).json()), ElementsAre("wrong", "wrong"));
}

}  // namespace
}  // namespace hotsoak::test
