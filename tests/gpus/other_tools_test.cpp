// Other tools' commands on simulated GPUs.

#include <fmt/format.h>
#include <fmt/ranges.h>

#include "base/text.hpp"
#include "compat/other_tools_support.hpp"
#include "gpus/simulated.hpp"

namespace hotsoak::test {
namespace {

using testing::AllOf;
using testing::Contains;
using testing::ContainsRegex;
using testing::ElementsAre;
using testing::HasSubstr;
using testing::Not;
using testing::StartsWith;

const std::string hammer =
    "torch-hammer --batched-gemm --batch-count-gemm 1 --m 96 --n 96 --k 96 --warmup 0 "
    "--inner-loop-batched-gemm 6 ";

TEST(TorchHammerOnGpus, EachGpuGetsItsFileAndItsTelemetry) {
  Program run(hammer +
                  "--gpu-list 2,0 --verbose --compact --log-dir logs --json-output r.json "
                  "--batched-gemm-TF32-mode --max-iterations 1 --startup-delay-per-gpu 0.01",
              simulator("--gpus 3"));
  ASSERT_EQ(run.exit_code(), 0) << run.err();
  const std::vector<std::string> rows = lines_of(run.out());
  ASSERT_EQ(rows.size(), 3);
  const std::vector<std::string> cells = split(rows[2], ',');
  ASSERT_EQ(cells.size(), 19);
  EXPECT_THAT(rows[2], HasSubstr(",2,Simulated GPU,SIM0002,Batched GEMM,TF32,1,"));
  EXPECT_EQ(cells[12], "202.0");
  EXPECT_EQ(masked(name_starting(run, "logs/gpu2")), "logs/gpu2_HOST_SIM0002.csv");
  EXPECT_THAT(file_starting(run, "logs/gpu0"), Not(HasSubstr("SIM0002")));
  std::vector<std::string> columns;
  for (const std::string& line : lines_of(file_starting(run, "logs/gpu2"))) {
    if (split(line, ',').size() == 26) columns.push_back(masked(line));
  }
  ASSERT_EQ(columns.size(), 2);
  expect_golden("torch-hammer-gpu-columns.txt", columns[0] + '\n');
  EXPECT_THAT(
      columns[1],
      ContainsRegex("1, 1, gemm, TF32, N.dd, NVIDIA, Simulated GPU, HOST, 2, SIM0002, .*, 202, "));
  expect_golden("torch-hammer-gpu-json.txt",
                structure_of(Document::parse(file_starting(run, "r_"))["gpus"][1].dump()));
  EXPECT_EQ(planned_cases(run)[1]["delay_seconds"], 0.02);
}

TEST(TorchHammerOnGpus, ASlowGpuIsAnOutlierAndFailsTheRun) {
  OwnLogs logs;
  Program run(hammer + "--all-gpus --summary-csv s.csv --syslog --outlier-threshold-pct 40",
              simulator("--gpus 3 --fault slow@1"), logs.in_place());
  EXPECT_EQ(run.exit_code(), 1);
  const std::string out = run.out();
  EXPECT_EQ(occurrences(out, "Batched GEMM] Performance: "), 3);
  EXPECT_THAT(out,
              AllOf(HasSubstr("[GPU1 Batched GEMM] Failed: too slow"), Not(HasSubstr("[OK]"))));
  std::string summary;
  for (const std::string& line : lines_of(masked(out.substr(out.find("MULTI-GPU"))))) {
    // Under load or not, as the readings happened to fall.
    summary += line.substr(0, line.find(" SM ")) + '\n';
  }
  expect_golden("torch-hammer-gpu-summary.txt", summary);
  const std::vector<std::string> rows = lines_of(file_starting(run, "s_"));
  EXPECT_THAT(
      rows, ElementsAre(testing::_, HasSubstr(",PASS,"), HasSubstr(",FAIL,"), HasSubstr(",PASS,")));

  const std::vector<std::string> sent = logs.messages();
  ASSERT_EQ(sent.size(), 11);
  EXPECT_THAT(sent.front(), ContainsRegex("torch-hammer-mgpu.*RUN_START .* gpus=3"));
  EXPECT_THAT(sent[6], AllOf(StartsWith("<11>"), HasSubstr(" gpu=1 "), HasSubstr(" status=FAIL ")));
  EXPECT_THAT(sent.back(), ContainsRegex("torch-hammer-mgpu.*RUN_END .* passed=2 failed=1 "));
  EXPECT_EQ(Program(hammer + "--precision-gemm float64 --all-gpus --outlier-threshold-pct 90",
                    simulator("--gpus 2 --fault slow@1"))
                .exit_code(),
            0);
}

TEST(TorchHammerOnGpus, SensorsWarnAndFailAtTheGivenLimits) {
  OwnLogs logs;
  Program run(hammer +
                  "--all-gpus --syslog --temp-warn-C 85 --temp-critical-C 93 --power-warn-pct 99 "
                  "--duration 0.3 --telemetry-interval-ms 10 --skip-telemetry-first-n 2",
              simulator("--gpus 4 --fault warm@0,hot@1,throttle@2,power-cap@3"), logs.in_place());
  EXPECT_EQ(run.exit_code(), 1);
  EXPECT_THAT(run.out(),
              AllOf(HasSubstr("[WARN] [GPU0 Batched GEMM] the temperature reached 91"),
                    HasSubstr("[CRIT] [GPU1 Batched GEMM] the temperature reached 97"),
                    HasSubstr("the limit is 93 C"), HasSubstr("(min/mean/max) [THROTTLED]"),
                    HasSubstr("FAIL   | Throttled"),
                    HasSubstr("[WARN] [GPU3 Batched GEMM] the power reached 300 W")));
  std::vector<std::string> priorities;
  for (const std::string& message : logs.messages()) {
    if (message.find("BENCH_RESULT") != std::string::npos)
      priorities.push_back(message.substr(0, 4));
  }
  EXPECT_THAT(priorities, ElementsAre("<12>", "<10>", "<11>", "<14>"));
  EXPECT_EQ(run.journal().front()["settings"]["telemetry_interval"], 0.01);
}

TEST(TorchHammerOnGpus, ChoosesGpusAsTheOriginalDoes) {
  const auto chosen = [](const std::string& flags, const std::string& node = "--gpus 3") {
    Program run(hammer + "--dry-run --config c.yaml " + flags, simulator(node),
                with_file("c.yaml", flags.empty() ? "{}" : "gpu_list: [1, 2]"));
    return run.out() + run.err() + fmt::format("exit {}", run.exit_code());
  };
  EXPECT_THAT(chosen(""), HasSubstr("Running on GPUs: [0]"));
  EXPECT_THAT(chosen("--cpu-list all"),
              AllOf(HasSubstr("GPUs: [1, 2]"), HasSubstr("--cpu-list has no effect")));
  EXPECT_THAT(chosen("--device-index 2 --cpu-gpu-map 1:9999,2:0 --cpu-affinity"),
              AllOf(HasSubstr("GPUs: [2]"), HasSubstr("CPUs: 0\n")));
  EXPECT_THAT(chosen("--all-gpus --device-index 2"),
              AllOf(HasSubstr("GPUs: [0, 1, 2]"), HasSubstr("--device-index has no effect")));
  EXPECT_THAT(chosen("--gpu-list 0,7"), AllOf(HasSubstr("there is no "), HasSubstr("exit 3")));
  EXPECT_THAT(chosen("", "--fault no-driver"),
              AllOf(Not(HasSubstr("Running on")), HasSubstr("exit 3")));
}

TEST(TorchHammerOnGpus, MeltWarnsOfAGpuHotterThanItsSiblings) {
  Program run(
      "torch-hammer --all-gpus --melt --melt-m 32 --melt-n 32 --melt-k 32 --melt-batch-count 1 "
      "--melt-max-duration 0.5 --melt-temp-sibling-warn-c 10",
      simulator("--gpus 3 --fault warm@2"));
  EXPECT_THAT(run.out(), AllOf(HasSubstr("Melt cannot settle"),
                               ContainsRegex(R"(\[GPU2 Melt\] ran [0-9.]+ C hotter)")));
  EXPECT_EQ(occurrences(run.out(), "hotter"), 1);
}

TEST(SyslogOnGpus, ASlowGpuIsNeverSentAsAPass) {
  OwnLogs logs;
  Program run("run gemm --iterations 6 --syslog", simulator("--gpus 3 --fault slow@1"),
              logs.in_place());
  EXPECT_EQ(run.exit_code(), 1);
  EXPECT_THAT(logs.messages(),
              ElementsAre(HasSubstr(" gpus=3"), ContainsRegex(" gpu=0 .* status=PASS "),
                          ContainsRegex(" gpu=2 .* status=PASS "),
                          ContainsRegex(" gpu=1 .* status=FAIL efficiency_pct=35.* outcome=slow"),
                          HasSubstr(" passed=2 failed=1 ")));
}

const std::string bench =
    "gpubench --gpu-data-gen --gpu-to-cpu-transfer --gpu-tensor --gpu-memory-bandwidth --json "
    "--gpu-data-size-gb 0.0004 --gpu-memory-size-gb 0.0001220703125 --gpu-tensor-matrix-size 64 "
    "--gpu-tensor-iterations 2 ";

TEST(GpubenchOnGpus, SplitsAndPlacesItsTestsAndLogsTheSensors) {
  Program run(bench + "--gpu-to-gpu-transfer --gpus 1,2 --precision fp32 --log-gpu",
              simulator("--gpus 3"));
  ASSERT_EQ(run.exit_code(), 0) << run.out() << run.err();
  std::vector<std::string> cases;
  for (const Document& planned : planned_cases(run)) {
    cases.push_back(fmt::format("{} {} {}", planned["device"].get<std::string>(),
                                planned["workload"].get<std::string>(), planned["params"].dump()));
  }
  expect_golden("gpubench-gpu-plan.txt", fmt::format("{}\n", fmt::join(cases, "\n")));
  expect_golden("gpubench-gpu-table.txt", table_in(run.out()));
  const Document result = json_after_tables(run.out());
  expect_golden("gpubench-gpu-results.txt", structure_of(result["results"].dump()));
  const Document gpu = result["system_info"]["gpu_info"].at(1);
  expect_golden("gpubench-gpu-info.txt", structure_of(gpu.dump()));
  EXPECT_EQ(gpu["power_draw_watts"], 202);

  const std::vector<std::string> log = lines_of(run.folder().read("gpu_log.csv"));
  EXPECT_EQ(
      log.at(0),
      "timestamp, pstate, temperature.gpu, utilization.gpu [%], clocks.current.graphics [MHz], "
      "clocks.max.graphics [MHz], power.draw [W], clocks_throttle_reasons.active");
  EXPECT_THAT(log, Contains(ContainsRegex("^[0-9/]{10} [0-9:.]{12}, P[0-9], [0-9]+, [0-9]+ %, "
                                          "[0-9]+ MHz, .*, 202.00 W, 0x0{16}$")));
}

TEST(GpubenchOnGpus, AFaultyGpuFailsItsRowsAndShowsInTheLog) {
  Program run(
      bench + "--log-gpu --gpu-log-file s.csv --gpu-log-metrics index,clocks_event_reasons.active",
      simulator("--gpus 2 --fault flip@1,power-cap@0"), with_file("s.csv", "old\n"));
  EXPECT_EQ(run.exit_code(), 1);
  const Document result = json_after_tables(run.out());
  EXPECT_TRUE(result["results"][0].is_null());
  EXPECT_THAT(result["failed_workloads"]["GPU Data Generation"], StartsWith("cuda:1 wrong"));
  EXPECT_GT(result["results"][2]["score"], 0);
  EXPECT_THAT(run.folder().read("s.csv"),
              AllOf(StartsWith("index, "), HasSubstr("\n0, 0x0000000000000004\n")));
}

TEST(GpubenchOnGpus, TheModelsShareTheirBatches) {
  const std::string flags =
      "gpubench --dry-run --gpu-compute --gpu-comp-epochs 7 --gpu-comp-batch-size 10 "
      "--gpu-comp-input-size 11 --gpu-comp-hidden-size 12 --gpu-comp-output-size 13 "
      "--gpu-inference "
      "--gpu-inference-model custom --batch-size 9 --input-size 16 --output-size 5 --iterations 3 ";
  const std::string plan = Program(flags + "--model-size 2", simulator("--gpus 2")).out();
  EXPECT_THAT(plan,
              AllOf(ContainsRegex("cuda:0 +train-mlp +fp16 +10x11x12x13 on 2 GPUs .*7 samples"),
                    ContainsRegex("cuda:1 +infer +fp16 +convnet 4x16 .*3 samples")));
  EXPECT_EQ(occurrences(plan, "train-mlp"), 1);
  EXPECT_THAT(Program(flags + "--model-size 6", simulator("--gpus 2")).err(),
              HasSubstr("6 stages halve"));
}

TEST(GpuBenchmarkOnGpus, TakesTheFirstGpuOrTheNamedOne) {
  const std::string flags = "gpu-benchmark --dry-run --mode cnn --batch-size 2 ";
  EXPECT_THAT(Program(flags, simulator("--gpus 2")).out(),
              AllOf(HasSubstr("cuda:0"), Not(HasSubstr("cuda:1"))));
  EXPECT_THAT(Program(flags + "--device 1", simulator("--gpus 2")).out(),
              AllOf(HasSubstr("cuda:1"), Not(HasSubstr("cuda:0"))));
}

TEST(GpubenchOnGpus, OneGpuHasNoPeerToCopyTo) {
  Program run("gpubench --gpu-to-gpu-transfer --json", simulator(""));
  EXPECT_EQ(run.exit_code(), 3);
  const Document row = json_after_tables(run.out())["results"].at(0);
  EXPECT_EQ(row["metrics"], "Not Applicable");
  EXPECT_EQ(row["score"], 0);
  EXPECT_EQ(row["error"], "it needs a second GPU");
}

}  // namespace
}  // namespace hotsoak::test
