#include <gmock/gmock.h>

#include "results/fleet_files.hpp"
#include "support/program.hpp"

namespace hotsoak::test {
namespace {

using testing::EndsWith;
using testing::HasSubstr;
using testing::Not;

Program with(const Files& files, const std::string& arguments) {
  return Program(arguments, "", [&](const ScratchFolder& folder) {
    for (const auto& [name, content] : files) folder.write(name, content);
  });
}

std::string baseline_at(double rate) {
  return fmt::format(
      "models:\n- model: '*'\n  rates:\n  - {{workload: gemm, rate: {}, unit: GFLOP/s}}\n", rate);
}

const std::string small_run = "run gemm --device cpu --m 256 --n 256 --k 256 --iterations 6 ";

TEST(Report, TextJsonAndExitCodeAgree) {
  const Files files{{"r/a.csv", own_csv(hosts_at({100, 70, 50, 101, 99}))}};
  Program text =
      with(files, "report r --expect-hosts 'n[1-6]' --system-name \"$(printf 'a\\033b')\"");
  EXPECT_EQ(text.exit_code(), 1);
  EXPECT_THAT(text.out(), EndsWith("failed hosts: n[2-3]\ninconclusive hosts: n6\n"
                                   "FAIL: 2 failed, 1 inconclusive, 3 passed of 6 hosts\n"));
  EXPECT_LT(text.out().find("n3: fail"), text.out().find("n2: fail"));
  EXPECT_THAT(text.out(), HasSubstr("a?b: 6 hosts"));

  Program json = with(files, "report r --json --outlier-threshold 40");
  EXPECT_EQ(json.exit_code(), 1);
  const Document hosts = json.json()["hosts"];
  EXPECT_EQ(json.json()["verdict"], "fail");
  EXPECT_EQ(hosts[0]["host"], "n3");
  EXPECT_EQ(hosts[0]["reasons"].size(), 1U);
  EXPECT_EQ(hosts[1]["verdict"], "pass");
  EXPECT_EQ(hosts[1]["reasons"], Document::array());

  EXPECT_EQ(with(files, "report r --outlier-threshold 60 --expect-hosts n9").exit_code(), 3);
}

TEST(Report, TakesTheFlagsOfTorchHammersReporter) {
  std::string csv = compact_header;
  for (const char* host : {"n1", "n2", "n3"})
    csv += compact_row(host, 100) + compact_row(host, host[1] == '2' ? 1 : 9, 0, "3D FFT");
  const Files files{{"a.csv", csv}};
  Program quiet =
      with(files,
           "report a.csv -b gEmM --dtype float32 --quiet --no-color --shell-output --interactive "
           "--dot-plot --system-name S --job-name J");
  EXPECT_EQ(quiet.exit_code(), 0);
  EXPECT_EQ(quiet.out() + quiet.err(), "");
  EXPECT_EQ(with(files, "report a.csv --benchmark fft").exit_code(), 1);
}

TEST(Report, KeepsTheFailuresInOurOwnTorchHammerJson) {
  const auto report_of = [](const std::string& verdict, const std::string& failures) {
    const std::string json = R"({"metadata": {"hostname": "n1", "verdict": ")" + verdict +
                             R"("}, "gpus": [{"gpu_index": 0,
            "benchmarks": [{"name": "Batched GEMM", "unit": "GFLOP/s", "mean": 5, "min": 5, "max": 5}],
            "failures": [)" + failures +
                             "]}]}";
    return with({{"a.json", json}}, "report a.json").exit_code();
  };
  EXPECT_EQ(report_of("pass", ""), 0);
  EXPECT_EQ(report_of("fail", R"({"name": "3D FFT", "outcome": "wrong", "reason": "a bit"})"), 1);
  EXPECT_EQ(report_of("inconclusive", ""), 3);
}

TEST(Report, FindsNoEarlierPassAfterARunWithNoUsableGpu) {
  const Files files{{"vm.json", "an earlier pass"}, {"n1.prom", "an earlier pass"}};
  const std::string run = "run gemm --device gpu --json vm.json --prometheus {host}.prom";
  Program lost(run, "env HOTSOAK_NODE=n1", [&](const ScratchFolder& folder) {
    for (const auto& [name, content] : files) folder.write(name, content);
  });
  EXPECT_EQ(lost.exit_code(), 3);
  EXPECT_EQ(Document::parse(lost.folder().read("vm.json")).at("verdict"), "inconclusive");
  EXPECT_THAT(lost.folder().read("n1.prom"), HasSubstr("code=\"run.no-device\""));
  Program dry = with(files, run + " --dry-run");
  EXPECT_EQ(dry.exit_code(), 0);
  EXPECT_EQ(dry.folder().read("vm.json"), "an earlier pass");
}

TEST(Report, RefusesWhatItCannotDo) {
  const Files files{
      {"a.csv", own_csv(hosts_at({1}))}, {"b.json", "{\n\"run_id\": 1}"}, {"c.txt", "hello\n"}};
  for (const auto& [arguments, why] :
       {std::pair{"report", "name the results"},
        {"report absent", "cannot read absent"},
        {"report a.csv c.txt", "c.txt is not a hotsoak journal"},
        {"report a.csv --dtype fp64", "leave none"},
        {"report a.csv --expect-hosts 'n[1'", "--expect-hosts: the brackets"},
        {"report a.csv --json no/x", "cannot write no/x"},
        {"report --json b.json a.csv", "would replace the results in b.json"},
        {"baseline a.csv", "needs -o"},
        {"torch-hamer", "did you mean 'torch-hammer'"}}) {
    Program program = with(files, arguments);
    EXPECT_EQ(program.exit_code(), 2) << arguments;
    EXPECT_THAT(program.err(), HasSubstr(why));
  }
}

TEST(Report, ABaselineJudgesEveryFormatAgainInBothDirections) {
  const Files baselines{{"high.yaml", baseline_at(1e9)}, {"low.yaml", baseline_at(1e-9)}};
  for (const bool was_slow : {false, true}) {
    Program run = with(baselines, small_run + "--json r.json --csv r.csv" +
                                      (was_slow ? " --baseline high.yaml" : ""));
    ASSERT_EQ(run.exit_code(), was_slow ? 1 : 0) << run.err();
    for (const char* name : {"hotsoak-results", "r.json", "r.csv"}) {
      const std::string report = fmt::format("report '{}'", (run.folder().path() / name).string());
      EXPECT_EQ(with({}, report).exit_code(), run.exit_code()) << name;
      EXPECT_EQ(with(baselines, report + " --baseline high.yaml").exit_code(), 1) << name;
      EXPECT_EQ(with(baselines, report + " --baseline low.yaml").exit_code(), 0) << name;
    }
  }
}

TEST(Report, ABaselineThatCoversNothingIsNoPass) {
  EXPECT_EQ(
      with({{"a.csv", own_csv({{.host = "n1", .workload = "fft"}})}, {"b.yaml", baseline_at(1)}},
           "report a.csv --baseline b.yaml")
          .exit_code(),
      3);
}

TEST(Report, ShowsWhatChangedAndWhatItCosts) {
  Program program =
      with({{"old.csv", own_csv(hosts_at({100, 100, 100}))},
            {"new.csv", own_csv(hosts_at({90, 90, 60}))}},
           "report --compare old.csv new.csv --price-per-hour 1 --old-price-per-hour 2");
  EXPECT_EQ(program.exit_code(), 1);
  for (const char* text :
       {"1 of 1 rate changed beyond noise", "-10.0%", "+80.0%", "from pass to fail: n3"})
    EXPECT_THAT(program.out(), HasSubstr(text));
}

TEST(MakeBaseline, LeavesOutBadHostsAndInjectedFaults) {
  std::vector<OwnRow> rows = hosts_at({100, 102, 104, 50, 99, 98, 97, 96});
  rows.push_back({.host = "n5", .params = "dtype=fp64", .outcome = "wrong"});
  for (OwnRow& row : std::span(rows).subspan(5, 3)) row.injected = "slow";
  for (const std::string name : {"b.yaml", "b.json"}) {
    Program made = with({{"a.csv", own_csv(rows)}}, "baseline a.csv -o " + name);
    ASSERT_EQ(made.exit_code(), 0) << made.err();
    EXPECT_THAT(made.out(), HasSubstr("1 rate from 3 of 8 hosts"));
    const std::string baseline = made.folder().read(name);
    EXPECT_THAT(baseline, HasSubstr("\"rate\": 102"));
    // Slow all alike, which no peer shows.
    const Files files{{name, baseline},
                      {"slow.csv", own_csv(hosts_at({80, 80}))},
                      {"good.csv", own_csv(hosts_at({95}))}};
    EXPECT_EQ(with(files, "report slow.csv --baseline " + name).exit_code(), 1);
    EXPECT_EQ(with(files, "report good.csv --baseline " + name).exit_code(), 0);
  }
  rows = {{.host = "n1", .injected = "slow"}};
  Program none = with({{"a.csv", own_csv(rows)}}, "baseline a.csv -o b.yaml");
  EXPECT_EQ(none.exit_code(), 2);
  EXPECT_EQ(none.folder().read("b.yaml"), "");
}

TEST(MakeBaseline, OfARealRunJudgesTheNextRun) {
  Program run(small_run);
  ASSERT_EQ(run.exit_code(), 0);
  Program made(fmt::format("baseline -o - '{}/hotsoak-results'", run.folder().path().string()));
  Program next = with({{"b.yaml", made.out()}}, small_run + "--baseline b.yaml --dry-run --json -");
  const std::vector<Document> journal = run.journal();
  const Document& record =
      *std::ranges::find_if(journal, [](const Document& line) { return line["type"] == "record"; });
  EXPECT_NEAR(next.json()["cases"][0]["references"][0]["expected"].get<double>() /
                  record["metrics"]["rate"]["median"].get<double>(),
              1, 1e-5);
}

TEST(MakeBaseline, OfTorchHammersResultsIsInItsForm) {
  const auto csv = [](double share) {
    return compact_header + compact_row("n1", 100) +
           replaced(compact_row("n1", 8000 * share, 0, "Convolution"), "GFLOP/s", "img/s") +
           replaced(compact_row("n1", 50, 0, "Memory Traffic"), "GFLOP/s", "GB/s");
  };
  Program made = with({{"a.csv", csv(1)}}, "baseline a.csv -o -");
  EXPECT_THAT(made.out(), HasSubstr("target_imgps: 8000"));
  const Files files{{"b.yaml", made.out()}, {"same.csv", csv(1)}, {"slow.csv", csv(0.8)}};
  Program same = with(files, "report same.csv --baseline b.yaml");
  EXPECT_EQ(same.exit_code(), 0);
  EXPECT_THAT(same.out(), Not(HasSubstr("not judged")));
  EXPECT_EQ(with(files, "report slow.csv --baseline b.yaml").exit_code(), 1);
}

}  // namespace
}  // namespace hotsoak::test
