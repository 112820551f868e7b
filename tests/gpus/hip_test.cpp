// The HIP back end, on the stand-ins for ROCm.

#include "device/plugin.hpp"
#include "gpus/simulated.hpp"
#include "support/cases.hpp"

namespace hotsoak::test {
namespace {

using testing::AllOf;
using testing::Each;
using testing::ElementsAre;
using testing::HasSubstr;
using testing::IsEmpty;
using testing::SizeIs;
using testing::StartsWith;

class Hip : public testing::Test {
 protected:
  void SetUp() override {
    if (!has_plugin("rccl")) GTEST_SKIP() << "this build has no ROCm";
  }

  static Document result_of(const std::string& command, const std::string& node = "") {
    return Program(command + " --json -", simulator("--vendor amd " + node)).json();
  }

  /// The value at that JSON pointer in each record, as text.
  static std::vector<std::string> each(const Document& result, const std::string& pointer) {
    std::vector<std::string> found;
    for (const Document& record : result.at("results")) {
      const Document value = record.value(Document::json_pointer(pointer), Document());
      found.push_back(value.is_string() ? value.get<std::string>() : value.dump());
    }
    return found;
  }
};

struct Node {
  std::string name, options, device;
};

class HipConformance : public Hip, public testing::WithParamInterface<Node> {};

/// The GPUs of a machine are alike, so one stands for all. It is the last, whose number is not 0.
TEST_P(HipConformance, Passes) {
  Program run("check --profile conformance --json - --device " + GetParam().device,
              simulator(GetParam().options));
  ASSERT_EQ(run.exit_code(), 0) << run.err();
  EXPECT_THAT(each(run.json(), "/backend"), AllOf(SizeIs(testing::Gt(280)), Each("hip")));
}

INSTANTIATE_TEST_SUITE_P(
    Machines, HipConformance,
    testing::Values(Node{"mi250x8", "--machine mi250x8", "rocm:7"},
                    Node{"mi300x8", "--machine mi300x8", "rocm:7"},
                    Node{"mi300a4", "--machine mi300a4", "rocm:3"},
                    Node{"gfx950_sanitized",
                         "--vendor amd --sanitize address env GPUSIM_GFX=gfx950", "gpu"}),
    [](const auto& test) { return test.param.name; });

TEST_F(Hip, PassesOnARealGpu) {
  if (!std::filesystem::exists("/dev/kfd")) GTEST_SKIP() << "this machine has no AMD GPU";
  Program run("check --profile conformance --device gpu", "env -u HOTSOAK_SYSTEM_ROOT");
  EXPECT_EQ(run.exit_code(), 0) << run.out() << run.err();
}

TEST_F(Hip, NoGpuIsCreditedWithATypeThatItLacks) {
  const auto on = [](const std::string& target) {
    return outcomes_of(
        result_of("run gemm --dtype tf32,fp8 --iterations 1", "env GPUSIM_GFX=" + target));
  };
  EXPECT_THAT(on("gfx90a"), ElementsAre("unsupported", "unsupported"));
  EXPECT_THAT(on("gfx942"), ElementsAre("passed", "passed"));
  EXPECT_THAT(on("gfx950"), ElementsAre("unsupported", "passed"));
}

/// So deep a product is checked with inputs that are mostly zero, of which half would be -0.
TEST_F(Hip, TheFp8OfGfx942MeetsNoNegativeZero) {
  EXPECT_THAT(outcomes_of(result_of("run gemm --dtype fp8 --m 16 --n 16 --k 8192 --iterations 1")),
              ElementsAre("passed"));
}

TEST_F(Hip, RocblasTakesWhatHipblasltLacks) {
  EXPECT_THAT(each(result_of("run gemm --dtype bf16,fp64,c64 --iterations 1"), "/implementation"),
              ElementsAre(StartsWith("hipBLASLt"), StartsWith("rocBLAS"), StartsWith("rocBLAS")));
  EXPECT_THAT(each(result_of("run gemm --dtype bf16 --n 1 --iterations 1"), "/implementation"),
              ElementsAre(StartsWith("rocBLAS")));
}

TEST_F(Hip, AConvolutionThatMiopenLacksRunsAsProducts) {
  const Document result = result_of(
      "run conv --dtype fp32,fp64 --in-channels 16,3 --batch 2 --height 9 --width 9 --iterations "
      "1");
  EXPECT_THAT(outcomes_of(result), Each("passed"));
  EXPECT_THAT(each(result, "/implementation"),
              testing::UnorderedElementsAre(
                  StartsWith("MIOpen"), AllOf(StartsWith("hipBLASLt"), HasSubstr("explicit GEMM")),
                  HasSubstr("explicit GEMM"), HasSubstr("explicit GEMM")));
}

/// Its 24 MB of patches are more than the work area of a simulated GPU.
TEST_F(Hip, ALargeConvolutionIsDoneInParts) {
  EXPECT_THAT(
      outcomes_of(result_of("run conv --dtype fp64 --batch 3 --in-channels 5 --out-channels 1 "
                            "--height 95 --width 93 --kernel-size 5 --iterations 1 --warmup 0")),
      ElementsAre("passed"));
}

TEST_F(Hip, ATransformGetsACopyOnlyIfItOverwritesItsInput) {
  const Document result = result_of("run fft --dtype fp32,c64,bf16 --iterations 3");
  EXPECT_THAT(outcomes_of(result), Each("passed"));
  EXPECT_THAT(each(result, "/details/copies_input"), ElementsAre("true", "null", "true"));
  EXPECT_THAT(each(result, "/details/computed_in"), ElementsAre("null", "null", "fp32"));
}

TEST_F(Hip, AKernelCopiesWithHalfAWarp) {
  EXPECT_THAT(outcomes_of(result_of(
                  "run pinned-copy --numa-node near --direction write --size 70000 --blocks 1,3 "
                  "--threads 32,96,128 --bytes-per-warp 9000 --iterations 1")),
              AllOf(SizeIs(6), Each("passed")));
}

TEST_F(Hip, PeersAreReachedWithoutNvshmem) {
  const std::string copy = "run peer-copy --direction write --size 64KiB --iterations 1";
  const Document usual = result_of(copy, "--gpus 2");
  EXPECT_THAT(outcomes_of(usual), ElementsAre("passed", "passed"));
  EXPECT_THAT(each(usual, "/params/transport"), Each("p2p"));
  EXPECT_THAT(each(result_of(copy + " --transport nvshmem", "--gpus 2"), "/reason"),
              Each(HasSubstr("NVSHMEM does not run on AMD's GPUs")));
}

TEST_F(Hip, EveryCollectiveRunsOnRccl) {
  const Document result = result_of(
      "run allreduce allgather reduce-scatter alltoall sendrecv allreduce-gemm --size 96KiB "
      "--iterations 1",
      "--gpus 3");
  EXPECT_THAT(outcomes_of(result), AllOf(SizeIs(6), Each("passed")));
  EXPECT_THAT(each(result, "/implementation"), Each(HasSubstr("RCCL")));
}

TEST_F(Hip, TheScreenNamesABadComputeUnitAndReachesThoseWithHighIds) {
  const Document result =
      result_of("run screen --device gpu --iterations 2", "--gpus 2 --fault bad-sm@1");
  ASSERT_THAT(outcomes_of(result), ElementsAre("passed", "wrong"));
  EXPECT_THAT(each(result, "/reason").back(), StartsWith("CU 2 gave wrong results"));
  EXPECT_EQ(result.at("coverage").at(0).at("units_tested"), (Document{{"units", 4}, {"of", 4}}));
}

TEST_F(Hip, AGpuWithoutOurKernelsIsLeftToTheTorchBackEnd) {
  const Document result = result_of("run fill --iterations 1", "env GPUSIM_GFX=gfx1100");
  EXPECT_THAT(each(result, "/backend"), ElementsAre("torch"));
  EXPECT_NE(result.at("verdict"), "pass");
}

TEST_F(Hip, AnAdapterMovesTheGpusMemory) {
  Program run("run nic --size 64KiB --passes 1 --iterations 6 --warmup 0 --device gpu --json -",
              simulator("--machine mi300a4 --fault verbs"));
  EXPECT_THAT(outcomes_of(run.json()), AllOf(SizeIs(4), Each("passed"))) << run.err();
  EXPECT_THAT(run.json().at("findings"), IsEmpty());
}

class HipMachine : public Hip, public testing::WithParamInterface<std::pair<std::string, int>> {};

TEST_P(HipMachine, RunsTorchHammerOnAllGpus) {
  const auto& [machine, gpus] = GetParam();
  Program run(
      "torch-hammer --all-gpus --batched-gemm --batch-count-gemm 1 --m 64 --n 64 --k 64 "
      "--inner-loop-batched-gemm 3 --warmup 1 --compact",
      simulator("--machine " + machine));
  ASSERT_EQ(run.exit_code(), 0) << run.err();
  EXPECT_EQ(std::ranges::count(run.out(), '\n'), 1 + gpus) << run.out();
}

INSTANTIATE_TEST_SUITE_P(Machines, HipMachine,
                         testing::Values(std::pair{"mi250x8", 8}, std::pair{"mi300x8", 8},
                                         std::pair{"mi300a4", 4}),
                         [](const auto& test) { return test.param.first; });

}  // namespace
}  // namespace hotsoak::test
