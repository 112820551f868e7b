// The `gpu-benchmark` command. The simulator cannot train, so all of it is on the CPU.

#include <csignal>

#include "compat/gpu_benchmark/training_text.hpp"
#include "compat/other_tools_support.hpp"

namespace hotsoak::test {
namespace {

using testing::AllOf;
using testing::HasSubstr;
using testing::Not;

const std::string cnn = "gpu-benchmark --device cpu --mode cnn --batch-size 2 --warmup-batches 1 ";

/// The case that trains, from among the run's journals.
Document training_case(Program& run) {
  run.exit_code();
  for (const Document& line : run.journal()) {
    if (line.at("type") == "plan" && line["cases"][0]["workload"] == "train-cnn")
      return line["cases"][0];
  }
  throw std::runtime_error("nothing was trained");
}

CaseResult trained(const std::string& workload, double seconds) {
  return {{.workload = workload,
           .params = {{"batch", 256}},
           .outcome = Outcome::passed,
           .samples = 100,
           .metrics = {{"rate", {}}},
           .details = {{"parameters", 623818},
                       {"computed_in", "fp16"},
                       {"timed_seconds", seconds},
                       {"peak_memory_bytes", 3 << 20}}}};
}

TEST(GpuBenchmark, HelpHasEveryFlagWithItsDefault) {
  expect_golden("gpu-benchmark-help.txt", Program("gpu-benchmark --help").out());
}

TEST(GpuBenchmark, DiagnosesAndTrainsInThePrecisionThatTheDeviceHas) {
  Program run(cnn + "--benchmark-batches 3 --diagnose --precision bf16");
  EXPECT_EQ(run.exit_code(), 0) << run.out();
  const std::string out = run.out();
  EXPECT_THAT(out, HasSubstr("running on the CPU"));
  expect_golden("gpu-benchmark-run.txt", masked(out.substr(out.find("DIAGNOSTICS"))));
  const Document planned = training_case(run);
  EXPECT_EQ(planned["params"]["dtype"], "bf16");
  EXPECT_EQ(planned["params"]["precision_fallback"], true);
  EXPECT_EQ(planned["stop"]["warmup_samples"], 1);
}

TEST(GpuBenchmark, FailedDiagnosticsSwitchToFp32AndFailTheRun) {
  Program run(cnn + "--benchmark-batches 1 --diagnose --inject wrong");
  EXPECT_EQ(run.exit_code(), 1);
  EXPECT_THAT(run.out(), AllOf(HasSubstr("0/6 tests passed"), HasSubstr("run in FP32"),
                               HasSubstr("Result: FAIL (wrong"), Not(HasSubstr("Throughput"))));
  EXPECT_EQ(training_case(run)["params"]["dtype"], "fp32");
  for (const char* harmless : {"fp32_matmul", "fp16_conv2d"})
    EXPECT_FALSE(compat::rules_out_fp16(std::array{CaseResult{{.label = harmless}}}));
}

TEST(GpuBenchmark, ItsBlocksFollowFromTheSumOfTheSteps) {
  const DeviceInfo gpu{.name = "cuda:0",
                       .model = "Made-up GPU",
                       .cores = 40,
                       .memory = gibibytes(16),
                       .identity = {{"compute_capability", "7.5"}}};
  const std::string system =
      compat::system_text({.facts = {}, .libraries = {{"cuda", "12.8"}}}, gpu);
  expect_golden(
      "gpu-benchmark-blocks.txt",
      system.substr(system.find("  CUDA available")) +
          compat::models_text(std::array{trained("train-cnn", 2), trained("train-gpt", 8)}));
}

TEST(GpuBenchmark, ModeAndBatchSizesChooseTheCases) {
  const auto planned = [](const std::string& flags) {
    Program run("gpu-benchmark --device cpu --dry-run " + flags, "", with_memory(16));
    return run.out() + run.err();
  };
  EXPECT_THAT(planned("--transformer-batch-size 3"),
              AllOf(HasSubstr("256x28x28"), HasSubstr("3x256x512")));
  EXPECT_THAT(planned("--mode transformer --transformer-b 1 --download"),
              AllOf(Not(HasSubstr("train-cnn")), HasSubstr("--download has no effect")));
  EXPECT_THAT(planned("--mode cnn --data nowhere"), HasSubstr("or add --download"));
  EXPECT_THAT(planned("--mode cnn --data nowhere --download"), HasSubstr("256x28x28"));
}

TEST(GpuBenchmark, RefusesWhatItCannotDo) {
  for (const auto& [arguments, code, cause] :
       std::vector<std::tuple<std::string, int, std::string>>{
           {"gpu-benchmark", 3, "no GPU"},
           {cnn + "--batch-size 1e8", 2, "choose a smaller size"},
           {cnn + "--precision fp8", 2, "is not offered"},
           {cnn + "--benchmark-batches 1 >/dev/full", 2, "No space left"}}) {
    Program run(arguments);
    EXPECT_EQ(run.exit_code(), code) << arguments;
    EXPECT_THAT(run.err(), HasSubstr(cause));
  }
}

TEST(GpuBenchmark, ASignalKeepsWhatHasFinished) {
  for (const int signal : {SIGTERM, SIGKILL}) {
    Program run(cnn + "--benchmark-batches 1e9 --diagnose");
    run.await("[1/6]");
    kill(run.pid(), signal);
    EXPECT_EQ(run.exit_code(), signal == SIGKILL ? -signal : 128 + signal);
    EXPECT_THAT(run.out(), Not(HasSubstr("Verdict: PASS")));
    EXPECT_THAT(Document(run.journal()).dump(), HasSubstr(R"("outcome":"passed")"));
    EXPECT_TRUE(run.left_nothing());
  }
}

}  // namespace
}  // namespace hotsoak::test
