// The `gpubench` command on the CPU. tests/gpus/ has what takes GPUs.

#include <fmt/format.h>

#include <csignal>

#include "compat/gpubench/tests.hpp"
#include "compat/other_tools_support.hpp"
#include "model/stored/json.hpp"

namespace hotsoak::test {
namespace {

using compat::gpubench::tests;
using testing::AllOf;
using testing::HasSubstr;
using testing::Not;

const std::string memory = "gpubench --memory-bandwidth --memory-size-mb-cpu 2 ";

TEST(Gpubench, HelpHasEveryFlagWithItsDefault) {
  expect_golden("gpubench-help.txt", Program("gpubench -h").out());
}

TEST(Gpubench, ThePublishedSamplesScoresFollowFromItsMetrics) {
  const std::vector<std::pair<std::vector<double>, double>> published{
      {{632.84}, 3164.2},
      {{2.41}, 96.3},
      {{0}, 0},
      {{480041.13}, 9600.8},
      {{106674.72}, 4267.0},
      {{69460.58}, 1736.5},
      {{1477.39}, 3693.5},
      {{337085.58, 1903.64, 38.20}, 445.2},
      {{8261637.31, 30122.27, 325.65}, 1571.6},
      {{9.75}, 325.0},
      {{5 / 8.41}, 237.8},
      {{2485.89, 1633.90, 735391, 412591}, 3281.9}};
  ASSERT_EQ(tests().size(), published.size());
  double total = 0;
  for (std::size_t i = 0; i < published.size(); ++i) {
    const auto& [metrics, score] = published[i];
    Fields fields;
    // Scores were printed to one decimal and metrics to two, but for the quotient of the eleventh.
    Fields rounding;
    for (std::size_t term = 0; term < metrics.size(); ++term) {
      fields.set(tests()[i].terms.at(term).field, metrics[term]);
      rounding.set(tests()[i].terms.at(term).field, i == 10 ? 0 : 0.005);
    }
    EXPECT_NEAR(tests()[i].score_of(fields), score, 0.05 + tests()[i].score_of(rounding))
        << tests()[i].task;
    total += tests()[i].score_of(fields);
  }
  EXPECT_NEAR(total, 28419.8, 0.2);
}

CaseResult timed(Fields params, double rate, Fields details = {}) {
  details.set("timed_seconds", 2.0);
  return {{.params = std::move(params),
           .metrics = {{"rate", {.unit = "", .summary = {.median = rate}}},
                       {"iops", {.unit = "", .summary = {.median = 7 * rate}}}},
           .check = {.method = "", .launches_run = 10},
           .details = std::move(details)}};
}

TEST(Gpubench, KeepsItsCountingConventions) {
  const auto figure = [](std::size_t number, const char* field,
                         const std::vector<CaseResult>& records) {
    return tests()[number - 1].figures(records).fields.real(field);
  };
  const std::vector<CaseResult> two_gpus{timed({{"size", 1e9}}, 10), timed({{"size", 1e9}}, 30)};
  EXPECT_DOUBLE_EQ(figure(1, "bandwidth_gb_per_second", two_gpus), 40);
  EXPECT_DOUBLE_EQ(figure(2, "bandwidth_gb_per_second", two_gpus), 20);
  EXPECT_DOUBLE_EQ(figure(3, "bandwidth_gb_per_second", two_gpus), 10);
  EXPECT_DOUBLE_EQ(figure(4, "gflops", {timed({{"m", 1000}}, 1)}), 10);
  const CaseResult training =
      timed({{"batch", 1000}, {"input_size", 600}, {"hidden_size", 1000}, {"output_size", 400}}, 1,
            {{"gpus", 2}, {"batch_per_gpu", "500,500"}});
  EXPECT_DOUBLE_EQ(figure(5, "performance_gflops", {training}), 10);
  const std::vector<CaseResult> passes(2, timed({{"batch", 8}}, 1));
  EXPECT_DOUBLE_EQ(figure(6, "throughput_samples_per_second", passes), 80);
  EXPECT_DOUBLE_EQ(figure(6, "average_latency_seconds", passes), 0.2);
  EXPECT_DOUBLE_EQ(figure(7, "bandwidth_gb_per_second", {timed({}, 2.147483648)}), 1);
  const std::vector<CaseResult> parts(
      4, timed({{"threads", 4}, {"steps", 9}, {"size", 1048576}}, 1.048576));
  EXPECT_DOUBLE_EQ(figure(9, "crypto_perf_mb_per_sec", parts), 1);
  EXPECT_DOUBLE_EQ(figure(9, "data_proc_time_seconds", parts), 4);
  EXPECT_DOUBLE_EQ(figure(10, "bandwidth_gb_per_sec", two_gpus), 5);
  EXPECT_DOUBLE_EQ(figure(11, "time_seconds", two_gpus), 100);
  EXPECT_DOUBLE_EQ(figure(12, "sequential_write_throughput_mb_per_sec", parts), 1);
  EXPECT_DOUBLE_EQ(figure(12, "random_read_iops", parts), 7 * 1.048576);
}

TEST(Gpubench, ReadsTheRecordsThatTheModelsReallyGive) {
  // The simulator cannot run them, so the CPU does.
  Program run(
      "run train-mlp infer --device cpu --batch 2 --input-size 32 --hidden-size 16 "
      "--output-size 8 --iterations 1 --json -");
  const Json results = Json::parse(run.out()).at("results");
  std::vector<CaseResult> records;
  for (const Json& result : results) records.push_back({result.get<Record>()});
  ASSERT_EQ(run.exit_code(), 0) << run.err();
  const Fields training = tests()[4].figures(std::span(records).first(1)).fields;
  EXPECT_NEAR(training.real("performance_gflops") / records[0].rate()->summary.median,
              2 * 16 * (32 + 8) / 1e9, 1e-12);
  EXPECT_EQ(training.text("per_gpu_batch_sizes"), "2");
  const Fields inference = tests()[5].figures(std::span(records).last(1)).fields;
  EXPECT_NEAR(inference.real("throughput_samples_per_second") / records[1].rate()->summary.median,
              1, 1e-6);
}

TEST(Gpubench, WithNoGpuTheRestStillRun) {
  // The CPU tests have fixed sizes, for which the machine that a Program sees is too small.
  const ScratchFolder disk("/var/tmp");
  Program run(
      "gpubench --all --json --detailed-output --memory-size-mb-cpu 2 --data-size-gb-cpu 0.002 "
      "--disk-data-size 0.002 --disk-block-size 8 --disk-io-depth 2 --disk-num-jobs 3 "
      "--disk-runtime 20ms --disk-path '" +
      disk.path().string() + "'");
  EXPECT_EQ(run.exit_code(), 3);
  const Document result = json_after_tables(run.out());
  EXPECT_EQ(result["verdict"], "inconclusive");
  EXPECT_EQ(result["skipped_workloads"].size(), 9);
  EXPECT_THAT(result["skipped_workloads"]["GPU Data Generation"], HasSubstr("no GPU"));
  EXPECT_THAT(result["skipped_workloads"]["CPU Single-threaded Performance"],
              HasSubstr("of memory"));
  ASSERT_EQ(result["results"].size(), 3) << run.out();
  EXPECT_DOUBLE_EQ(result["total_score"], result["results"][0]["score"].get<double>() +
                                              result["results"][1]["score"].get<double>() +
                                              result["results"][2]["score"].get<double>());
  expect_golden("gpubench-table.txt", table_in(run.out()));
  expect_golden("gpubench-results.txt", structure_of(result["results"].dump()));
  EXPECT_THAT(run.out(),
              AllOf(HasSubstr("  random_write_iops: "), HasSubstr("  context_switches: ")));

  const Document cases = planned_cases(run);
  EXPECT_EQ(cases[0]["cpus"].size(), 1);
  EXPECT_EQ(cases[0]["params"]["size"], 2 << 20);
  EXPECT_EQ(cases[1]["params"]["size"], 2'000'000);
  EXPECT_EQ(cases[5]["label"], "randwrite 1.99MB 3x2x8KiB");
  EXPECT_TRUE(std::filesystem::is_empty(disk.path()));
}

TEST(Gpubench, TheCpuTestsHaveTheOriginalsSizes) {
  Program planned(
      "gpubench --cpu-single-thread --cpu-multi-thread --cpu-num-threads 99999 --dry-run", "",
      with_memory(2000));
  EXPECT_THAT(planned.out(),
              AllOf(HasSubstr("F(500000), 1 thread"), HasSubstr("random 100MiB, 1 thread")));
  EXPECT_THAT(planned.err(), HasSubstr("--cpu-num-threads is lowered"));
  Program run("gpubench --cpu-multi-thread --cpu-num-threads 1 --json", "", with_memory(2));
  EXPECT_EQ(run.exit_code(), 0);
  expect_golden("gpubench-cpu-result.txt",
                structure_of(json_after_tables(run.out())["results"].dump()));
}

TEST(Gpubench, IterationsAddUpAndTheOverviewIsBriefByDefault) {
  Program run(memory + "--num-iterations 2 --json --iterations 5 --gpu-log-file x");
  EXPECT_EQ(run.exit_code(), 0);
  Document result = json_after_tables(run.out());
  EXPECT_EQ(result["results"].size(), 2);
  EXPECT_THAT(run.out(),
              AllOf(HasSubstr("System Overview:\n"), Not(HasSubstr("  context_switches: "))));
  EXPECT_THAT(run.err(), AllOf(HasSubstr("--iterations has no effect"),
                               HasSubstr("--gpu-log-file has no effect")));
  // Which facts are known depends on the machine, and their names do not.
  result.erase("results");
  EXPECT_EQ(result.erase("findings"), 1U);
  std::string names;
  const Document flat = result.flatten();
  for (const auto& [path, value] : flat.items()) names += path + '\n';
  expect_golden("gpubench-json.txt", names);
}

TEST(Gpubench, TheTotalTimeIsTheSumOfTheRows) {
  Program run(memory + "--num-iterations 2 --json");
  const Document result = json_after_tables(run.out());
  ASSERT_EQ(result["results"].size(), 2U);
  EXPECT_DOUBLE_EQ(result["total_execution_time_seconds"].get<double>(),
                   result["results"][0]["execution_time"].get<double>() +
                       result["results"][1]["execution_time"].get<double>());
}

TEST(Gpubench, AFaultEarnsNoScore) {
  Program run(memory + "--inject wrong --json");
  EXPECT_EQ(run.exit_code(), 1);
  const Document result = json_after_tables(run.out());
  EXPECT_TRUE(result["results"].at(0).is_null());
  EXPECT_EQ(result["total_score"], 0);
  EXPECT_THAT(run.out(),
              AllOf(HasSubstr("FAILED: Memory Bandwidth: cpu wrong"), HasSubstr("Verdict: FAIL")));
}

TEST(Gpubench, RefusesWhatItCannotDo) {
  for (const auto& [arguments, code, cause] :
       std::vector<std::tuple<std::string, int, std::string>>{
           {"--memory-size-mb-cpu 0", 2, "too small"},
           {"--memory-size-mb-cpu 1e6", 2, "choose a smaller size"},
           {"--cpu-to-disk-write --data-size-gb-cpu 1e6", 2, "too little for a file"},
           {"--disk-io --disk-path nowhere", 2, "nowhere is not a folder"},
           {"--log-gpu --gpu-log-metrics pstat", 2, "did you mean 'pstate'?"},
           {">/dev/full", 2, "No space left"},
           {"--gpus 0", 3, "no GPU"},
           {"--gpu-tensor", 3, "no GPU"}}) {
    Program run(memory + arguments);
    EXPECT_EQ(run.exit_code(), code) << arguments;
    EXPECT_THAT(run.err(), HasSubstr(cause));
  }
  EXPECT_EQ(Program("gpubench --gpu-tensor").exit_code(), 3);
}

TEST(Gpubench, ASignalKeepsWhatHasFinished) {
  for (const int signal : {SIGINT, SIGTERM, SIGKILL}) {
    Program run(memory +
                "--cpu-to-disk-write --data-size-gb-cpu 0.001 --num-iterations 200 --json");
    run.await("[2/400]");
    kill(run.pid(), signal);
    EXPECT_EQ(run.exit_code(), signal == SIGKILL ? -signal : 128 + signal);
    EXPECT_EQ(run.journal().at(2).at("outcome"), "passed");
    if (signal != SIGKILL) {
      EXPECT_GT(json_after_tables(run.out())["results"].at(1).at("score"), 0);
    }
    EXPECT_TRUE(run.left_nothing());
  }
}

}  // namespace
}  // namespace hotsoak::test
