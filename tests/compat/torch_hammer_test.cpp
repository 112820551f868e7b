// The `torch-hammer` command on the CPU, and the system log. tests/gpus/ has what takes GPUs.

#include <fmt/format.h>
#include <fmt/ranges.h>

#include <csignal>

#include "base/text.hpp"
#include "cli/terminal/syslog.hpp"
#include "compat/other_tools_support.hpp"
#include "compat/torch_hammer/stress.hpp"
#include "platform/installation.hpp"
#include "support/cases.hpp"

namespace hotsoak::test {
namespace {

using testing::AllOf;
using testing::ContainsRegex;
using testing::ElementsAre;
using testing::HasSubstr;
using testing::Not;
using testing::StartsWith;

/// On one core, so that a busy machine does not hold up a team of threads.
const std::string hammer =
    fmt::format("torch-hammer --cpu-list {} --warmup 0 ", small_cpu().cpus[0]);
const std::string gemm =
    "--batched-gemm --batch-count-gemm 2 --m 32 --n 24 --k 16 --inner-loop-b 2 ";
const std::string heat = "--heat-equation --heat-grid-size 300 --heat-time-steps 2 ";
const std::string nine =
    gemm +
    "--convolution --batch-count-convolution 3 --in-channels 2 --out-channels 4 --height 9 "
    "--width 8 --kernel-size 2 --inner-loop-convolution 1 --precision-convolution float64 "
    "--fft --batch-count-fft 5 --nx 8 --ny 4 --nz 16 --inner-loop-fft 3 --precision-fft float64 "
    "--einsum --batch-count-einsum 2 --heads 3 --seq-len 8 --d-model 4 --inner-loop-einsum 1 "
    "--precision-einsum complex64 "
    "--memory-traffic --memory-size 500 --memory-iterations 3 --memory-pattern streaming "
    "--inner-loop-memory-traffic 2 --precision-memory float64 "
    "--heat-equation --heat-grid-size 20 --heat-time-steps 2 --alpha 0.5 --delta-t 0.25 "
    "--inner-loop-heat-equation 4 --precision-heat float64 "
    "--schrodinger --schrodinger-grid-size 64 --schrodinger-time-steps 1 --schrodinger-delta-x 0.2 "
    "--schrodinger-delta-t 0.02 --schrodinger-hbar 2 --schrodinger-mass 3 "
    "--schrodinger-potential barrier --inner-loop-schrodinger 6 --precision-schrodinger complex128 "
    "--atomic-contention --atomic-target-size 1e3 --atomic-num-updates 2000 "
    "--atomic-contention-range 16 --inner-loop-atomic 1 --precision-atomic float64 "
    "--sparse-mm --sparse-m 20 --sparse-n 8 --sparse-k 10 --sparse-density 0.25 "
    "--inner-loop-sparse 2 --precision-sparse float64 ";

/// A line for each case of a run: its workload, its samples and its parameters.
std::string plan_of(Program& run) {
  std::string text;
  for (const Document& planned : planned_cases(run)) {
    text += fmt::format("{} {} {}\n", planned.at("workload").get<std::string>(),
                        planned.at("stop").at("max_samples").dump(), planned.at("params").dump());
  }
  return text;
}

std::vector<Document> records_of(Program& run) {
  run.exit_code();
  std::vector<Document> lines = run.journal();
  std::erase_if(lines, [](const Document& line) { return line.at("type") != "record"; });
  return lines;
}

double mean_of(const Document& record, const char* metric = "rate") {
  return record.at("metrics").at(metric).at("mean");
}

void expect_refused(const std::string& arguments, const std::string& cause, int code = 2,
                    const Preparation& set_up = {}) {
  Program run("torch-hammer " + arguments, "", set_up);
  EXPECT_EQ(run.exit_code(), code) << arguments;
  EXPECT_THAT(run.err(), HasSubstr(cause)) << arguments;
  EXPECT_EQ(run.out(), "") << arguments;
}

TEST(TorchHammer, HelpHasEveryFlagWithItsDefault) {
  expect_golden("torch-hammer-help.txt", Program("torch-hammer --help").out());
}

TEST(TorchHammer, EveryBenchmarksFlagsReachItsWorkloadAndItsOutputs) {
  Program run(hammer + nine +
              "--json-output out/r.json --summary-csv s.csv --csv-output c.csv --log-file run.log");
  ASSERT_EQ(run.exit_code(), 0) << run.out() << run.err();
  expect_golden("torch-hammer-plan.txt", plan_of(run));
  // Whether a size fits the cache, and which library runs it, depend on the machine.
  std::string log;
  for (const std::string& line : lines_of(run.out())) {
    if (line.find("[WARN]") == std::string::npos) log += line + '\n';
  }
  expect_golden("torch-hammer-log.txt", masked(log));
  auto saved = nlohmann::ordered_json::parse(file_starting(run, "out/r_"));
  // It is null in a build without LibTorch.
  saved["metadata"].at("torch_version") = "any";
  // They depend on the size of the machine's caches.
  EXPECT_EQ(saved.erase("findings"), 1U);
  expect_golden("torch-hammer-json.txt", structure_of(saved.dump()));
  expect_golden("torch-hammer-summary.csv", masked(file_starting(run, "s_")));
  expect_golden("torch-hammer-compact.csv", masked(file_starting(run, "c_")));
  EXPECT_EQ(run.folder().read("run.log"), run.out());
}

TEST(TorchHammer, FiguresAreTheRecordsInCorrectOrInLegacyCounts) {
  for (const bool legacy : {false, true}) {
    Program run(hammer + nine + "--no-log --json-output r.json" +
                (legacy ? " --legacy-counts" : ""));
    EXPECT_EQ(run.out(), "");
    const std::vector<Document> records = records_of(run);
    const Document found = Document::parse(file_starting(run, "r_"))["gpus"][0]["benchmarks"];
    std::vector<double> expected;
    for (const Document& record : records) expected.push_back(mean_of(record));
    expected.at(1) = mean_of(records[1], "images") * (legacy ? 1000 : 1);
    // 5 * log2(8) for each point, against 2.5 * log2(512).
    if (legacy) expected[2] *= 15 / 22.5;
    if (legacy) expected[3] /= 4;
    ASSERT_EQ(found.size(), 9);
    for (std::size_t i = 0; i < found.size(); ++i)
      EXPECT_NEAR(found[i]["mean"].get<double>() / expected[i], 1, 1e-9) << found[i]["name"];
    EXPECT_EQ(found[8]["params"]["nnz"], 50);
  }
}

TEST(TorchHammer, CompactOutputIsOneHeaderAndRowsAndNothingElse) {
  Program run(hammer + "--config c.yaml --compact --banner --repeats 2 --nx 4 " + gemm, "",
              with_file("c.yaml", "global: {verbose: true, log_dir: logs}"));
  expect_golden("torch-hammer-compact-verbose.csv", masked(run.out()));
  EXPECT_THAT(run.err(), AllOf(HasSubstr("--nx has no effect"), HasSubstr("TORCH HAMMER")));
  EXPECT_THAT(masked(name_starting(run, "logs/")), "logs/cpu0_HOST.csv");
  expect_golden("torch-hammer-verbose.txt", masked(file_starting(run, "logs/")));
  Program plain(hammer + "--compact " + gemm);
  for (const std::string& line : lines_of(plain.out())) EXPECT_EQ(split(line, ',').size(), 14);
  EXPECT_EQ(lines_of(plain.out()).size(), 2);
}

TEST(TorchHammer, VerboseFileOnlyLeavesStandardOutputEmpty) {
  Program run(hammer + gemm + "--verbose-file-only --log-file v.log");
  EXPECT_EQ(run.out(), "");
  EXPECT_THAT(run.folder().read("v.log"), HasSubstr("1, 2, gemm, float32, "));
}

TEST(TorchHammer, AnExportToADescriptorGoesToTheFileBehindIt) {
  Program run(hammer + gemm + "--json-output /dev/fd/7 7>held.json");
  EXPECT_EQ(run.exit_code(), 0) << run.err();
  EXPECT_TRUE(Document::parse(run.folder().read("held.json")).contains("metadata"));
}

TEST(TorchHammer, ItsScriptAndItsLinkHandOver) {
  const std::string flags = " --batched-gemm --m=8 --n=8 --k=8 --max-iterations=1 --repeats=2";
  const std::filesystem::path bin = installed_folder("bin");
  for (const std::string& start :
       {fmt::format("python3 \"{}\"", (bin / "torch-hammer.py").string()),
        fmt::format("\"{}\"", (bin / "torch-hammer").string())}) {
    Program run("", fmt::format("sh -c 'exec {}{}'", start, flags));
    EXPECT_EQ(run.exit_code(), 0) << run.err();
    EXPECT_THAT(run.out(), AllOf(HasSubstr("REPEAT 1/2"), HasSubstr("REPEAT 2/2"),
                                 HasSubstr("[OK] Benchmark run finished")));
    EXPECT_EQ(occurrences(run.out(), "Performance:"), 2);
  }
}

TEST(TorchHammer, TheLoopsFlagsMakeTheStopRule) {
  Program timed(hammer + heat + "--duration 0.001 --min-iterations 70 --warmup 3");
  EXPECT_GE(records_of(timed).at(0).at("samples"), 70);
  EXPECT_EQ(planned_cases(timed)[0]["stop"]["warmup_samples"], 3);
  Program capped(hammer + heat + "--duration 3600 --max-iterations 4");
  EXPECT_EQ(records_of(capped).at(0).at("samples"), 4);
  EXPECT_THAT(capped.out(), HasSubstr("--heat-time-steps has no effect"));

  Program mixed(hammer + heat +
                "--memory-traffic --repeats 12 --repeat-delay 0.01 --shuffle --seed 1");
  const Document cases = planned_cases(mixed);
  std::set<std::string> firsts;
  for (std::size_t i = 0; i < cases.size(); i += 2) {
    firsts.insert(cases[i]["workload"]);
    EXPECT_NE(cases[i]["workload"], cases[i + 1]["workload"]);
    EXPECT_EQ(cases[i]["delay_seconds"], i == 0 ? 0 : 0.01);
  }
  EXPECT_EQ(firsts.size(), 2);
}

TEST(TorchHammer, AFlagWithNoMeaningSaysSo) {
  Program run(
      "torch-hammer --dry-run " + gemm +
      "--no-cpu-interleave --no-telemetry-thread --batched-gemm-TF32-mode --no-cpu-affinity "
      "--cpu-gpu-map 0:0 --min-iterations 3 --repeat-delay 1 --sparse-m 4 --melt-k 4");
  for (const char* flag :
       {"--no-cpu-interleave", "--no-telemetry-thread", "--batched-gemm-tf32-mode", "--sparse-m",
        "--no-cpu-affinity", "--cpu-gpu-map", "--min-iterations", "--repeat-delay", "--melt-k"})
    EXPECT_THAT(run.out(), HasSubstr(std::string(flag) + " has no effect: "));
  EXPECT_THAT(Program("torch-hammer --forge").out(), HasSubstr("TORCH HAMMER"));
}

TEST(TorchHammer, TheJournalGoesToTheTemporaryFolder) {
  Program flagged(hammer + heat + "--temp-dir here", "env TORCH_HAMMER_TEMP_DIR=there");
  EXPECT_THAT(flagged.out(), HasSubstr("Journal: here/hotsoak-results/"));
  Program plain(hammer + heat, "env TORCH_HAMMER_TEMP_DIR=there");
  EXPECT_THAT(plain.out(), HasSubstr("Journal: there/hotsoak-results/"));
}

TEST(TorchHammer, StressSizesAreThoseOfTheOriginal) {
  using namespace compat::hammer;
  std::vector<std::string> shapes;
  for (const Benchmark& benchmark : benchmarks().subspan(1)) {
    Task task{.benchmark = &benchmark, .settings = compat::resolve_flags(benchmark.flags(), {})};
    task.settings.values.merge(stress_sizes(task, mebibytes(16000)));
    shapes.push_back(task.shape());
  }
  EXPECT_THAT(
      shapes,
      ElementsAre("64x3304x3304x3304", "128x64x128x128", "64x253x253x253", "64x32x1011x128",
                  "699050666 elements", "16384x16384 grid, 100 steps", "100000000 grid, 100 steps",
                  "100000000 updates to 1000000 target", "8192x8192x8192 @ density 0.1"));
  Program run(
      "torch-hammer --dry-run --stress-test --batched-gemm --m 4 --heat-equation --log-file x", "",
      with_memory(2));
  expect_golden("torch-hammer-dry-run.txt", masked(run.out()));
  EXPECT_FALSE(std::filesystem::exists(run.folder().path() / "x"));
}

const std::string melt =
    "--melt-m 16 --melt-n 24 --melt-k 32 --melt-batch-count 2 --precision-melt float64 "
    "--melt-burst-ms 20 --melt-cool-ms 10 --melt-bin-s 0.1 --melt-window-s 0.9 "
    "--melt-plateau-cv-pct 100 --melt-settled-pct 0 --melt-temp-slope-c-per-min 0 "
    "--melt-temp-window-s 1 ";

TEST(TorchHammer, MeltRunsFirstAndOnceAndSettles) {
  Program run(hammer + heat + melt +
              "--tim-settle --melt-min-duration 0.5 --melt-max-duration 100 --repeats 2");
  EXPECT_EQ(run.exit_code(), 0);
  EXPECT_THAT(run.out(), ContainsRegex(R"(\[CPU Melt\] SETTLED after .*REPEAT 1/2)"));
  expect_golden("torch-hammer-melt-plan.txt", plan_of(run));
}

TEST(TorchHammer, AMeltsWindowMayBeExactlyThreeBins) {
  const auto exit_code_with = [](const std::string& flags) {
    return Program(hammer + "--melt --melt-m 16 --melt-n 16 --melt-k 16 --dry-run " + flags)
        .exit_code();
  };
  EXPECT_EQ(exit_code_with("--melt-window-s 0.6 --melt-bin-s 0.2"), 0);
  EXPECT_EQ(exit_code_with("--melt-window-s 3.3 --melt-bin-s 1.1"), 0);
  EXPECT_EQ(exit_code_with("--melt-window-s 0.599 --melt-bin-s 0.2"), 2);
}

TEST(TorchHammer, AMeltThatDoesNotSettleFails) {
  Program run(hammer + heat + melt +
              "--melt-only --melt-max-duration 1 --melt-target-gflops 1e8 --summary-csv s.csv");
  EXPECT_EQ(run.exit_code(), 1);
  EXPECT_THAT(run.out(), AllOf(HasSubstr("[CPU Melt] NOT SETTLED"), HasSubstr("[FAIL] Melt: "),
                               Not(HasSubstr("[OK]")), Not(HasSubstr("[CPU Heat"))));
  EXPECT_THAT(file_starting(run, "s_"), HasSubstr(",FAIL,"));
}

TEST(TorchHammer, AFaultExitsNonZeroAndIsNeverFollowedByOk) {
  for (const char* fault : {"wrong", "nan", "crash"}) {
    Program run(hammer + gemm +
                "--json-output r.json --summary-csv s.csv --csv-output c.csv --inject " + fault);
    EXPECT_EQ(run.exit_code(), 1);
    EXPECT_THAT(run.out(), AllOf(HasSubstr("ERROR   [CPU Batched GEMM] Failed: "),
                                 Not(HasSubstr("[OK]")), Not(HasSubstr("Performance:"))));
    const Document saved = Document::parse(file_starting(run, "r_"));
    EXPECT_EQ(saved["metadata"]["verdict"], "fail");
    EXPECT_EQ(saved["gpus"][0]["benchmarks"].size(), 0);
    EXPECT_EQ(saved["gpus"][0]["failures"].size(), 1);
    EXPECT_THAT(file_starting(run, "s_"), HasSubstr(",FAIL,"));
    EXPECT_EQ(lines_of(file_starting(run, "c_")).size(), 1);
  }
}

TEST(TorchHammer, RefusesWhatItCannotDo) {
  expect_refused("", "no benchmark is selected");
  expect_refused("--fft --batchd-gemm", "did you mean '--batched-gemm'?");
  expect_refused("--batch", "could be any of");
  expect_refused("--fft --nx", "--nx needs a value");
  expect_refused("--fft --nx 0", "--nx: 0 is too small");
  expect_refused("--batched-gemm --m 1e9", "choose a smaller size");
  expect_refused("--heat-equation --alpha 100", "unstable");
  expect_refused("--sparse-mm --precision-sparse complex64", "is not offered");
  expect_refused(gemm + "--gpu-list 0,x", "--gpu-list: 'x'");
  expect_refused(gemm + "--parent-cpu 60000", "--parent-cpu: CPUs 60000");
  expect_refused(gemm + "--syslog-dmesg", "give both");
  expect_refused(gemm + "--syslog", "dev/log");
  expect_refused("--list-profiles", "add --config");
  expect_refused("--config none.yaml", "cannot read none.yaml");
  expect_refused(gemm + "--baseline-file none.json", "cannot read none.json");
  expect_refused(gemm + "--json-output stdout/r.json", "cannot write stdout/r_");
  expect_refused(gemm + "--summary-csv a.csv --csv-output a.csv", "its own file");
  for (const char* named : {"--device-index 0", "--gpu-list 0,1", "--all-gpus"})
    expect_refused(gemm + named, "GPU", 3);
}

TEST(TorchHammer, AFullDiskOrAClosedPipeExitsTwoWithTheResultsKept) {
  for (const char* output :
       {"--log-file /dev/full", "--json-output /dev/full", ">/dev/full", "--compact >/dev/full"}) {
    Program run(hammer + heat + "--csv-output c.csv " + output);
    EXPECT_EQ(run.exit_code(), 2) << output;
    EXPECT_THAT(run.err(), HasSubstr("No space left"));
    EXPECT_THAT(run.out(), Not(HasSubstr("[OK]")));
    EXPECT_THAT(file_starting(run, "c_"), HasSubstr("Heat Equation"));
  }
  Program piped(hammer + heat + "--csv-output c.csv",
                "sh -c 'mkfifo pipe && exec 5<>pipe >pipe 5<&- \"$@\"' sh");
  EXPECT_EQ(piped.exit_code(), 2);
  EXPECT_THAT(piped.err(), HasSubstr("Broken pipe"));
  EXPECT_THAT(file_starting(piped, "c_"), HasSubstr("Heat Equation"));
}

TEST(TorchHammer, ASignalKeepsWhatHasFinishedAndLeavesNoPass) {
  const std::string parent = std::to_string(small_cpu().cpus.back());
  for (const int signal : {SIGINT, SIGTERM, SIGKILL}) {
    Program run(
        fmt::format("{}{}--heat-equation --heat-time-steps 2e9 --parent-cpu {} --json-output "
                    "r.json --csv-output c.csv >&2",
                    hammer, gemm, parent));
    run.await("[CPU Heat] Starting timed");
    EXPECT_EQ(
        SystemFiles("/").field(fmt::format("/proc/{}/status", run.pid()), "Cpus_allowed_list"),
        parent);
    kill(run.pid(), signal);
    EXPECT_EQ(run.exit_code(), signal == SIGKILL ? -signal : 128 + signal);
    EXPECT_THAT(run.err(), Not(HasSubstr("[OK]")));
    EXPECT_EQ(occurrences(run.err(), "[FAIL] Interrupted by SIG"), signal == SIGKILL ? 0 : 1);
    const Document saved = Document::parse(file_starting(run, "r_"));
    EXPECT_EQ(saved["metadata"]["verdict"], "inconclusive");
    EXPECT_EQ(saved["gpus"][0]["benchmarks"].size(), 1);
    EXPECT_EQ(lines_of(file_starting(run, "c_")).size(), 2);
    EXPECT_EQ(records_of(run).at(0).at("outcome"), "passed");
    EXPECT_TRUE(run.left_nothing());
  }
}

const std::string config = R"(profile: nightly
platform: {vendor: any}
warmup: 5
repeats: 1
global:
  warmup: 1
  log-file:
runtime:
  max_iterations: 1
benchmarks:
  - name: batched_gemm
    batch_count: 2
    batch_count_gemm: 7
    m: 8
    n: 1000
    k: 8
    precision: float64
  - name: fft
    enabled: false
  - {name: heat_equation, heat_grid_size: 12}
  - {name: schrodinger, grid_size: 16}
  - {name: heat_equation, grid_size: 14, precision: float32}
)";

std::string replaced(std::string text, const std::string& from, const std::string& to) {
  for (std::size_t at = 0; (at = text.find(from, at)) != std::string::npos; at += to.size())
    text.replace(at, from.size(), to);
  return text;
}

/// The same file as people save and type it.
std::vector<std::string> variants_of(const std::string& text, const std::string& name,
                                     const std::string& other_name) {
  std::string capitals = text;
  for (char& letter : capitals) letter = static_cast<char>(std::toupper(letter));
  return {"\xef\xbb\xbf" + text,
          replaced(text, "\n", "\r\n"),
          capitals,
          replaced(text, name, other_name),
          replaced(text, "1000", "'1000'"),
          replaced(text, "1000", "1e3")};
}

TEST(TorchHammerConfig, TheCommandLineOutranksAnEntryAndThatTheRestOfTheFile) {
  Program run("torch-hammer --config c.yaml --k 4 --memory-traffic", "",
              with_file("c.yaml", config));
  expect_golden("torch-hammer-config-plan.txt", plan_of(run));
  EXPECT_EQ(planned_cases(run)[0]["stop"]["warmup_samples"], 1);
  Program top("torch-hammer --config c.yaml --repeats 2", "",
              with_file("c.yaml", "compact: true\nrepeats: 9\nheat_equation: yes\nwarmup: 0\n"));
  EXPECT_EQ(lines_of(top.out()).size(), 3);
  expect_golden("torch-hammer-profile.txt", Program("torch-hammer --config c.yaml --list-profiles",
                                                    "", with_file("c.yaml", config))
                                                .out());
}

TEST(TorchHammerConfig, ReadsTheSameHoweverItWasSaved) {
  const auto read = [](const std::string& text) {
    return masked(
        Program("torch-hammer --config c.yaml --dry-run", "", with_file("c.yaml", text)).out());
  };
  const std::string clean = read(config);
  EXPECT_THAT(clean, HasSubstr("2x8x1000x8 (float64)"));
  for (const std::string& variant : variants_of(config, "schrodinger", "Schrödinger Equation"))
    EXPECT_EQ(read(variant), clean) << variant;
}

TEST(TorchHammerConfig, AnythingWrongGetsFileLineAndCause) {
  for (const auto& [text, cause] : std::vector<std::pair<std::string, std::string>>{
           {"fft: true\nglobl: {}", "c.yaml:2: unknown key 'globl'; did you mean 'global'?"},
           {"global:\n  warmpu: 1", "c.yaml:2: unknown key 'warmpu'; did you mean 'warmup'?"},
           {"runtime:\n  duration: soon", "c.yaml:2: duration: 'soon' is not a duration"},
           {"benchmarks:\n- name: ftt", "c.yaml:2: unknown benchmark 'ftt'; did you mean 'fft'?"},
           {"benchmarks:\n- name: fft\n  m: 3", "c.yaml:3: unknown key 'm'"},
           {"benchmarks:\n- name: fft\n  nx: 1,024", "c.yaml:3: nx: '1,024' is not a whole number"},
           {"benchmarks:\n- name: fft\n  nx: [1, 2]", "c.yaml:3: nx needs one value"},
           {"benchmarks:\n- {name: heat_equation,\n   grid_size: 2}",
            "c.yaml:3: grid_size (heat): 2 is too"},
           {"benchmarks:\n- nx: 4", "c.yaml:2: this benchmark has no name"},
           {"benchmarks: fft", "c.yaml:1: benchmarks must be a list"},
           {"global:\n\twarmup: 1", "c.yaml:2: not valid YAML"}})
    expect_refused("--config c.yaml", cause, 2, with_file("c.yaml", text));
}

std::string baseline_of(const std::string& content) {
  return fmt::format("other: {{fp32_tflops: 1}}\n{}:\n  {}\n",
                     small_cpu().identity.text("architecture"), content);
}

class Judged : public Program {
 public:
  Judged(const std::string& flags, const std::string& baseline)
      : Program(hammer + "--baseline-file b.yaml --summary-csv s.csv " + flags, "",
                with_file("b.yaml", baseline)) {}
};

TEST(TorchHammerBaseline, AMissedTargetOrPeakFailsOnceMeasuredAgain) {
  const std::string target =
      baseline_of("benchmarks: {batched_gemm: {float32: {target_gflops: 1e9}}}");
  for (const auto& [baseline, warning] :
       {std::pair{target, "[WARN] Performance below target: "},
        {baseline_of("fp32_tflops: 1e6"), "[WARN] Low efficiency: "}}) {
    Judged run(gemm, baseline);
    EXPECT_EQ(run.exit_code(), 1);
    EXPECT_THAT(run.out(),
                AllOf(HasSubstr(warning), HasSubstr("measured again"), Not(HasSubstr("[OK]"))));
    EXPECT_EQ(occurrences(run.out(), "Performance: "), 1);
    EXPECT_THAT(file_starting(run, "s_"), HasSubstr(",FAIL,Low efficiency (0%)"));
  }
  EXPECT_EQ(Judged(gemm + "--no-validation", target).exit_code(), 0);
  EXPECT_EQ(Judged(gemm + "--efficiency-warn-pct 0", target).exit_code(), 0);
}

TEST(TorchHammerBaseline, APeakThatHealthyHardwareMissesOnlyWarns) {
  Judged run(heat, baseline_of("memory_bandwidth_gbps: 1e9"));
  EXPECT_EQ(run.exit_code(), 0);
  EXPECT_THAT(run.out(), ContainsRegex(R"(\[WARN\] Low memory efficiency: .*limit 49%)"));
}

TEST(TorchHammerBaseline, AResultFarAboveItWarnsThatItIsStale) {
  Judged run("--memory-traffic",
             baseline_of("benchmarks: {memory_traffic: {float32: {target_gbps: 1e-7}}}"));
  EXPECT_EQ(run.exit_code(), 0);
  EXPECT_THAT(run.out(), HasSubstr("[WARN] Baseline is stale: [CPU Memory Traffic]"));
}

TEST(TorchHammerBaseline, ATargetIsInThePrintedCountsHoweverItWasSaved) {
  const std::string fft = "--fft --batch-count-fft 1 --nx 8 --ny 8 --nz 8 --max-iterations 1 ";
  const std::string clean = baseline_of(
      "benchmarks:\n    3d_fft:\n      float32: {target_gflops: 1000, min_efficiency: 50}");
  const auto reference = [&](const std::string& text, const std::string& more = "") {
    Judged run(fft + more, text);
    return planned_cases(run)[0]["references"].at(0);
  };
  EXPECT_EQ(reference(clean)["floor"], 500);
  EXPECT_EQ(reference(clean, "--efficiency-warn-pct 10")["floor"], 100);
  EXPECT_DOUBLE_EQ(reference(clean, "--legacy-counts")["expected"], 1500);
  for (const std::string& variant : variants_of(clean, "3d_fft", "fft"))
    EXPECT_EQ(reference(variant)["floor"], 500) << variant;
}

TEST(TorchHammerBaseline, AnUnknownKeyIsAnErrorAndAnUnknownModelAWarning) {
  for (const auto& [content, cause] :
       {std::pair{"fp32_tflop: 1", "b.yaml:3: unknown key 'fp32_tflop'; did you mean"},
        {"benchmarks: {gem: {}}", "b.yaml:3: unknown key 'gem'"},
        {"benchmarks: {fft: {float32: {target_gflop: 1}}}", "b.yaml:3: unknown key 'target_gflop'"},
        {"fp32_tflops: fast", "b.yaml:3: fp32_tflops: 'fast' is not a number"}})
    expect_refused(gemm + "--baseline-file b.yaml", cause, 2,
                   with_file("b.yaml", baseline_of(content)));
  EXPECT_THAT(Judged(gemm + "--dry-run", "_comment: ours\nH100: {fp32_tflops: 1}").out(),
              HasSubstr("b.yaml has no model for CPU"));
}

std::string sent_to(OwnLogs& logs) { return fmt::format("{}\n", fmt::join(logs.messages(), "\n")); }

TEST(Syslog, TorchHammerSendsItsLinesToTheDaemonAndTheKernel) {
  OwnLogs logs;
  Program run(hammer + gemm + "--schrodinger --verbose --syslog --syslog-dmesg", "",
              logs.in_place());
  EXPECT_EQ(run.exit_code(), 0);
  expect_golden("torch-hammer-syslog.txt", masked(sent_to(logs)));
  expect_golden("torch-hammer-dmesg.txt", masked(run.folder().read("root/dev/kmsg")));
}

TEST(Syslog, RunAndCheckSendEachResultWithItsSeverity) {
  OwnLogs logs;
  Program run("run gemm --iterations 1 --syslog --syslog-dmesg", "", logs.in_place(false));
  EXPECT_EQ(run.exit_code(), 0);
  EXPECT_EQ(occurrences(run.err(), "--syslog-dmesg needs root"), 1);
  Program check("check --profile p.yaml --inject wrong --syslog", "",
                [&](const ScratchFolder& folder) {
                  logs.in_place()(folder);
                  folder.write("p.yaml", "cases: [gemm, fft]");
                });
  EXPECT_EQ(check.exit_code(), 1);
  EXPECT_EQ(check.folder().read("root/dev/kmsg"), "");
  const std::vector<std::string> sent = logs.messages();
  ASSERT_EQ(sent.size(), 7);
  EXPECT_THAT(masked(sent[0]),
              "<14>TIME hotsoak[PID]: RUN_START run_id=ID ts=TIMEZ host=HOST gpus=0");
  EXPECT_THAT(sent[1],
              AllOf(StartsWith("<14>"), HasSubstr(" benchmark=gemm dtype=fp32 iterations=1 "),
                    HasSubstr(" unit=GFLOP/s status=PASS device=cpu case=1x96x96x96")));
  EXPECT_THAT(sent[2], HasSubstr(" passed=1 failed=0 "));
  EXPECT_THAT(sent[4], AllOf(StartsWith("<11>"), HasSubstr(" status=FAIL "),
                             HasSubstr(" outcome=wrong "), Not(HasSubstr(" mean="))));
  EXPECT_THAT(sent.back(),
              AllOf(StartsWith("<11>"), HasSubstr(" passed=0 "), HasSubstr("verdict=fail")));
}

TEST(Syslog, NoDaemonIsFoundBeforeTheRun) {
  Program run("run gemm --syslog");
  EXPECT_EQ(run.exit_code(), 2);
  EXPECT_THAT(run.err(), HasSubstr("root/dev/log: No such file"));
  EXPECT_EQ(Program("check --syslog-dmesg").exit_code(), 2);
}

TEST(Syslog, AValueCannotBreakALineOrForgeAField) {
  EXPECT_EQ(syslog_fields({{"serial", "1 status=PASS\n<14>x\r\t\"\\"},
                           {"unknown", ""},
                           {"name", "Schrödinger\u2028a\u0085b\u00a0c\xc3"}}),
            " serial=1_status_PASS_<14>x____ name=Schrödinger___a__b__c_");
}

}  // namespace
}  // namespace hotsoak::test
