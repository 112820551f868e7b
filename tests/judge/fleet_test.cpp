#include <gmock/gmock.h>

#include <random>

#include "judge/fleet/changes.hpp"
#include "model/host_list.hpp"
#include "results/fleet_files.hpp"

namespace hotsoak::test {
namespace {

using fleet::Fleet;
using testing::ElementsAre;
using testing::HasSubstr;

std::vector<double> noisy(std::size_t count, double mean, double noise, unsigned seed) {
  std::mt19937 random(seed);
  std::normal_distribution<double> rate(mean, noise * mean);
  std::vector<double> rates;
  while (rates.size() < count) rates.push_back(rate(random));
  return rates;
}

TEST(HostList, ExpandsAndFoldsAsSlurmDoes) {
  EXPECT_THAT(expand_host_list("n[08-10,3],login r[1-2]x[1-2]"),
              ElementsAre("n08", "n09", "n10", "n3", "login", "r1x1", "r1x2", "r2x1", "r2x2"));
  EXPECT_EQ(host_list_of({"n10", "n9", "g001", "g003", "g002", "g7", "n", "n9", "a1"}),
            "a1,g[7,001-003],n,n[9-10]");
  for (const char* list : {"n[1-3", "n1-3]", "n[3-1]", "n[a]", "n[]", " ,"})
    EXPECT_NE(refusal_of([&] { expand_host_list(list); }), "") << list;
  for (const char* list : {"n[1-99999999999]", "a[1-2000]b[1-2000]"})
    EXPECT_THAT(refusal_of([&] { expand_host_list(list); }), HasSubstr("1000000 hosts"));
}

TEST(Fleet, NamesTheSlowHostAlone) {
  for (const std::size_t count : {3U, 4U, 8U, 500U}) {
    std::vector<double> rates = noisy(count, 100, 0.01, 1);
    rates[1] = 78;
    const Fleet found = judged(hosts_at(rates));
    EXPECT_EQ(failed_in(found), "n2") << count;
    EXPECT_THAT(findings_on(found, "n2"), HasSubstr("cuda:0 slow: gemm fp32"));
  }
}

TEST(Fleet, OrdinaryNoiseFailsNoHost) {
  for (unsigned seed = 0; seed < 20; ++seed) {
    for (const std::size_t count : {2U, 4U, 6U, 16U, 100U})
      EXPECT_EQ(judged(hosts_at(noisy(count, 100, 0.03, seed))).verdict, Verdict::pass) << count;
  }
  // Of these, over a hundred are more than 15% below the median.
  const Fleet wide = judged(hosts_at(noisy(5000, 100, 0.08, 1)));
  EXPECT_EQ(wide.verdict, Verdict::pass);
  EXPECT_EQ(text_of(wide.findings), "");
}

TEST(Fleet, NoSpreadExcusesHalfTheSpeed) {
  EXPECT_EQ(failed_in(judged(hosts_at({60, 80, 100, 120, 140, 160, 30}))), "n7");
}

TEST(Fleet, OneFastHostFailsNoOther) {
  const Fleet found = judged(hosts_at({100, 101, 99, 100, 400}));
  EXPECT_EQ(found.verdict, Verdict::pass);
  EXPECT_THAT(findings_on(found, "n5"),
              HasSubstr("400% of the 100.0 of identical devices, so look at "
                        "its settings, or at theirs [speed.differs]"));
}

TEST(Fleet, OfASplitTheSlowerPartFailsEvenIfItIsTheLarger) {
  for (const std::size_t slow : {20U, 30U}) {
    std::vector<double> rates = noisy(slow, 75, 0.01, 1);
    std::ranges::copy(noisy(40 - slow, 100, 0.01, 2), std::back_inserter(rates));
    const Fleet found = judged(hosts_at(rates));
    EXPECT_EQ(failed_in(found), fmt::format("n[1-{}]", slow));
    EXPECT_THAT(text_of(found.findings), HasSubstr("splits in two"));
  }
  EXPECT_EQ(failed_in(judged(hosts_at({100, 75, 101, 76}))), "n[2,4]");
}

TEST(Fleet, InOneNodeASlowMajorityFailsFromItsRowsToo) {
  std::vector<OwnRow> rows;
  for (const double rate : {35, 35, 100, 35})
    rows.push_back({.host = "n1", .rate = rate, .device = fmt::format("cuda:{}", rows.size())});
  const Fleet found = judged(rows);
  EXPECT_EQ(failed_in(found), "n1");
  EXPECT_EQ(found.hosts.at(0).findings.size(), 3U);
  EXPECT_THAT(findings_on(found, "n1"), testing::Not(HasSubstr("cuda:2")));
}

TEST(Fleet, AnInjectedFaultFailsTheReportAndNoHost) {
  const Fleet found = judged({{.host = "n1"},
                              {.host = "n1", .outcome = "wrong", .injected = "wrong"},
                              {.host = "n2", .outcome = "hung", .injected = "hang"}});
  EXPECT_EQ(found.verdict, Verdict::fail);
  EXPECT_EQ(failed_in(found), "");
  EXPECT_EQ(doubted_in(found), "n2");
  EXPECT_THAT(text_of(found.findings), HasSubstr("[inject.caught]"));
}

TEST(Fleet, ANarrowSplitIsAWarning) {
  std::vector<double> rates = noisy(20, 92, 0.005, 1);
  std::ranges::copy(noisy(30, 100, 0.005, 2), std::back_inserter(rates));
  const Fleet found = judged(hosts_at(rates));
  EXPECT_EQ(found.verdict, Verdict::pass);
  EXPECT_THAT(text_of(found.findings), HasSubstr("the slower are on n[1-20] [speed.split]"));
}

TEST(Fleet, OnlyLikeIsComparedWithLike) {
  for (const auto& [member, other] : {std::pair{&OwnRow::model, "Lesser"},
                                      {&OwnRow::params, "dtype=fp32 m=32"},
                                      {&OwnRow::backend, "torch"},
                                      {&OwnRow::computed_in, "fp64"},
                                      {&OwnRow::params, "m=64 dtype=fp32"}}) {
    std::vector<OwnRow> rows = hosts_at({100, 100, 100, 50});
    rows.back().*member = other;
    EXPECT_EQ(failed_in(judged(rows)), std::string(other).starts_with("m=") ? "n4" : "") << other;
  }
}

TEST(Fleet, SharesOfFreeMemoryAreAlike) {
  std::vector<OwnRow> rows = hosts_at({100, 100, 50});
  std::int64_t size = 66'000'000'000;
  for (OwnRow& row : rows) row.params = fmt::format("size={}", size += 1 << 20);
  EXPECT_EQ(failed_in(judged(rows)), "n3");
}

TEST(Fleet, AnUnsureFigureOrOneLowRepeatOnlyWarns) {
  std::vector<OwnRow> rows = hosts_at({100, 100, 100, 100, 70, 70});
  rows[4].at_most = 1.4;
  rows.insert(rows.end(), 2, {.host = "n6"});
  const Fleet found = judged(rows);
  EXPECT_EQ(found.verdict, Verdict::pass);
  EXPECT_THAT(findings_on(found, "n5"), HasSubstr("too unsteady"));
  EXPECT_THAT(findings_on(found, "n6"), HasSubstr("not in its other repeats"));
}

/// Three hosts with four threads at 100, and n4 with the rest of this row.
Fleet cpus_beside(const std::string& last, const fleet::Criteria& options = {},
                  const std::string& shared = "") {
  const std::string start = ",cpu,Made Up,cpu,gemm,m=64,passed,GFLOP/s,";
  std::string csv =
      "host,device,model,backend,workload,params,outcome,unit,median,threads,cpu_waited,host_cores,"
      "paced_by_host,shared_with_guests\n";
  for (const char* host : {"n1", "n2", "n3"}) csv += host + start + "100,4,0,,,\n";
  return judged(Files{{"a.csv", csv + "n4" + start + last + ',' + shared + '\n'}}, options);
}

TEST(Fleet, AHostIsNotBlamedForAnOlderKernel) {
  const auto failed_with = [](const std::string& revision) {
    const std::string start = ",cpu,Made Up,cpu,fft,nx=64,passed,GFLOP/s,";
    std::string csv = "host,device,model,backend,workload,params,outcome,unit,median,revision\n";
    for (const char* host : {"n1", "n2", "n3"}) csv += host + start + "100,2\n";
    return failed_in(judged(Files{{"a.csv", csv + "n4" + start + "45," + revision + '\n'}}));
  };
  EXPECT_EQ(failed_with(""), "");
  EXPECT_EQ(failed_with("2"), "n4");
}

Baseline gemm_baseline_of_100() {
  const ExpectedRate rate{.filter = {.workload = "gemm"}, .unit = "GFLOP/s", .rate = 100};
  return {.models = {{.names = {"Made Up"}, .rates = {rate}}}};
}

TEST(Fleet, CoresThatWereSharedExplainOnlyAsMuchAsWasWaited) {
  for (const fleet::Criteria& options :
       {fleet::Criteria{}, fleet::Criteria{.baseline = gemm_baseline_of_100()}}) {
    const Fleet shared = cpus_beside("50,4,0.5,,", options);
    EXPECT_EQ(shared.verdict, Verdict::inconclusive);
    EXPECT_THAT(findings_on(shared, "n4"), HasSubstr("other processes were using its cores"));
    EXPECT_EQ(failed_in(cpus_beside("30,4,0.5,,", options)), "n4");
    EXPECT_EQ(failed_in(cpus_beside("50,4,0.01,,", options)), "n4");
  }
}

TEST(Fleet, APartOfTheCoresHasNoPeersAmongWholeHostsAndExplainsOnlyItsShareOfABaseline) {
  EXPECT_EQ(cpus_beside("25,1,0,4,").verdict, Verdict::pass);
  const fleet::Criteria options{.baseline = gemm_baseline_of_100()};
  EXPECT_EQ(cpus_beside("25,1,0,4,", options).verdict, Verdict::inconclusive);
  EXPECT_EQ(failed_in(cpus_beside("15,1,0,4,", options)), "n4");
}

TEST(Fleet, AGuestsCpuFailsAgainstItsPeersOnlyAtHalfAndItsDiskOnlyWarns) {
  const Fleet crowded = cpus_beside("70,4,0,,", {}, "cpu");
  EXPECT_EQ(crowded.verdict, Verdict::pass);
  EXPECT_THAT(findings_on(crowded, "n4"), HasSubstr("[speed.trails]"));
  EXPECT_EQ(failed_in(cpus_beside("70,4,0,,")), "n4");
  EXPECT_EQ(failed_in(cpus_beside("70,4,0,,", {.baseline = gemm_baseline_of_100()}, "cpu")), "n4");
  EXPECT_EQ(failed_in(cpus_beside("40,4,0,,", {}, "cpu")), "n4");
  EXPECT_THAT(findings_on(cpus_beside("20,4,0,,", {}, "path"), "n4"), HasSubstr("[speed.trails]"));
}

TEST(Fleet, ARowThatTheHostPacedFailsOnlyAtHalf) {
  EXPECT_EQ(failed_in(cpus_beside("60,4,0,,true")), "");
  EXPECT_EQ(failed_in(cpus_beside("40,4,0,,true")), "n4");
}

TEST(Fleet, ABaselineOverrulesOnlyTheFailThatABaselineGave) {
  const auto failed_with = [](const std::string& notes) {
    const std::string csv =
        "test,dtype,gpu,gpu_model,performance,unit,status,notes\nBatched GEMM,float32,0,Made "
        "Up,100,GFLOP/s,FAIL,";
    return failed_in(
        judged(Files{{"n1.csv", csv + notes + '\n'}}, {.baseline = gemm_baseline_of_100()}));
  };
  EXPECT_EQ(failed_with("Low efficiency (60%)"), "");
  EXPECT_EQ(failed_with("Throttled"), "n1");
}

TEST(Fleet, ARowSaysWhatItLacksForABaselineOrAPolicy) {
  Baseline baseline = gemm_baseline_of_100();
  baseline.models[0].links.set("pcie_width", std::int64_t{16});
  const std::string row = "n1,cuda:0,Made Up,gemm,m=64,passed,GFLOP/s,100";
  const std::string header = "host,device,model,workload,params,outcome,unit,median";
  const auto findings_with = [&](const std::string& columns, const std::string& cells) {
    return findings_on(judged(Files{{"a.csv", header + columns + '\n' + row + cells + '\n'}},
                              {.baseline = baseline}),
                       "n1");
  };
  EXPECT_THAT(findings_with("", ""), HasSubstr("[results.incomplete]"));
  EXPECT_THAT(findings_with(",pcie_width,nvlinks", ",8,"), HasSubstr("[pcie.narrow]"));
  EXPECT_EQ(findings_with(",pcie_width,nvlinks", ",16,"), "");
  EXPECT_EQ(
      judged(Files{{"a.csv", header + '\n' + row + '\n'}}, {.site = {.strict = true}}).verdict,
      Verdict::inconclusive);
}

TEST(Fleet, RowsOfUnnamedSizesDoNotHideEachOther) {
  std::string csv = compact_header;
  for (const char* host : {"n1", "n2", "n3"})
    csv += compact_row(host, 1000) + compact_row(host, host[1] == '2' ? 50 : 100);
  EXPECT_EQ(failed_in(judged(Files{{"all.csv", csv}})), "n2");
}

TEST(Fleet, ZeroAndNaNFail) {
  for (const double rate : {0.0, -1.0, std::nan(""), HUGE_VAL}) {
    EXPECT_EQ(failed_in(judged(hosts_at({100, rate, 100}))), "n2") << rate;
    EXPECT_EQ(failed_in(judged(Files{{"a.csv", compact_header + compact_row("n1", rate)}})), "n1");
  }
}

TEST(Fleet, AnEmptyRateIsAGapAndNoFailure) {
  for (const char* cell : {",,", ",n/a,"}) {
    const std::string csv = replaced(own_csv(hosts_at({100, 77, 100})), ",77,", cell);
    const Fleet found = judged(Files{{"a.csv", csv}});
    EXPECT_EQ(failed_in(found), "");
    EXPECT_EQ(doubted_in(found), "n2");
  }
}

TEST(Fleet, AHostsNameHasNoLetterCase) {
  EXPECT_EQ(judged({{.host = "n1"}, {.host = "N1", .device = "cuda:1"}}).hosts.size(), 1U);
}

TEST(Fleet, AHostsNameHasNoFinalDotAndAnotherScriptIsPointedOut) {
  const Fleet dotted = judged({{.host = "n1.lab"}, {.host = "n1.lab.", .device = "cuda:1"}});
  EXPECT_EQ(dotted.hosts.size(), 1U);
  EXPECT_THAT(dotted.notes, testing::Not(testing::Contains(HasSubstr("not ASCII"))));
  EXPECT_THAT(judged({{.host = "n1"}, {.host = "\uff4e1"}}).notes,
              testing::Contains(HasSubstr("not ASCII")));
}

TEST(Fleet, HeatWarnsAndThenFails) {
  std::string csv = compact_header;
  int host = 0;
  for (const int celsius : {60, 61, 59, 60, 60, 62, 60, 82, 91, 96})
    csv += compact_row(fmt::format("n{}", ++host), 100, 0, "Batched GEMM", celsius);
  const Fleet found = judged(Files{{"all.csv", csv}});
  EXPECT_EQ(failed_in(found), "n10");
  EXPECT_THAT(findings_on(found, "n9"), HasSubstr("near the limit of 95 C"));
  EXPECT_THAT(findings_on(found, "n8"),
              HasSubstr("it ran hot, at 82 C where identical devices reach 60 C [heat.outlier]"));
  EXPECT_EQ(findings_on(found, "n6"), "");
}

TEST(Fleet, AMissingHostGpuOrCaseIsNoPass) {
  std::string csv = compact_header;
  for (const std::string host : {"n1.site", "n2", "n3", "n4"}) {
    for (int gpu = 0; gpu < (host == "n2" ? 1 : 2); ++gpu)
      csv +=
          compact_row(host, 100, gpu) + (host == "n3" ? "" : compact_row(host, 9, gpu, "3D FFT"));
  }
  const Fleet found = judged(Files{{"all.csv", csv}, {"n6.csv", compact_header}, {"n7.csv", ""}},
                             {.expected_hosts = expand_host_list("n[1-5]")});
  EXPECT_EQ(found.verdict, Verdict::inconclusive);
  EXPECT_EQ(doubted_in(found), "n[2-3,5-7]");
  EXPECT_THAT(findings_on(found, "n2"),
              HasSubstr("results for 1 GPU, and other hosts with Made Up have 2 [missing.gpus]"));
  EXPECT_THAT(findings_on(found, "n5"), HasSubstr("[missing.host]"));
  EXPECT_THAT(findings_on(found, "n3"),
              HasSubstr("no result for 3D FFT fp32, which its peers have [missing.cases]"));
}

TEST(Fleet, SeveralHostsWithHalfTheGpusAreATypeOfNode) {
  std::string csv = compact_header;
  for (int host = 1; host <= 5; ++host) {
    for (int gpu = 0; gpu < (host <= 2 ? 2 : 4); ++gpu)
      csv += compact_row(fmt::format("n{}", host), 100, gpu);
  }
  const Fleet found = judged(Files{{"all.csv", csv}});
  EXPECT_EQ(found.verdict, Verdict::pass);
  EXPECT_THAT(findings_on(found, "n2"), HasSubstr("[missing.by-design]"));
}

TEST(Fleet, NoHostLacksTheFaultThatOthersHave) {
  const std::string fault = ",node,,,preflight,,unhealthy,,,,,,,\n";
  const Fleet found = judged(Files{{"a.csv", own_csv(hosts_at({9, 9, 9})) + "n1" + fault + "n2" +
                                                 replaced(fault, "node,,", "cuda:0,Made Up,")}});
  EXPECT_EQ(failed_in(found), "n[1-2]");
  EXPECT_EQ(findings_on(found, "n3"), "");
}

/// All held by n1, as rank 0 holds them.
Fleet pairs_of(int hosts, bool ring, const std::function<double(int, int)>& rate_of) {
  std::vector<OwnRow> rows;
  for (int near = 1; near <= hosts; ++near) {
    for (int far = near + 1; far <= hosts; ++far) {
      if (ring && far != near + 1 && far - near != hosts - 1) continue;
      const double rate = rate_of(near, far);
      rows.push_back({.host = "n1",
                      .rate = rate,
                      .params = "direction=read",
                      .workload = "remote-copy",
                      .outcome = rate > 0 ? "passed" : "hung",
                      .near = fmt::format("n{}", near),
                      .far = fmt::format("n{}", far)});
    }
  }
  return judged(rows);
}

TEST(Fleet, ASlowNodeIsToldFromASlowLink) {
  for (const int hosts : {3, 4, 9}) {
    for (const bool ring : {false, true}) {
      const Fleet node = pairs_of(
          hosts, ring, [](int one, int other) { return one == 3 || other == 3 ? 10 : 24; });
      EXPECT_EQ(failed_in(node), "n3") << hosts;
      EXPECT_EQ(text_of(node.findings), "");
      const Fleet link = pairs_of(
          hosts, ring, [](int one, int other) { return one == 2 && other == 3 ? 10 : 24; });
      EXPECT_EQ(link.verdict, Verdict::fail);
      EXPECT_EQ(link.count_with(Verdict::pass), link.hosts.size());
      EXPECT_THAT(text_of(link.findings), HasSubstr("the link from n2 cuda:0 to n3 cuda:0 slow"));
    }
  }
}

TEST(Fleet, AGoodNodeBetweenTwoBadOnesIsNotBlamed) {
  const auto is_bad = [](int host) { return host == 3 || host == 5; };
  EXPECT_EQ(
      failed_in(pairs_of(
          12, true, [&](int one, int other) { return is_bad(one) || is_bad(other) ? 0 : 24; })),
      "n[3,5]");
}

TEST(Fleet, WhatFailsEverywhereBlamesNoHost) {
  const Fleet links = pairs_of(4, false, [](int, int) { return 0; });
  const Fleet sum =
      judged({{.host = "n1"},
              {.host = "n2"},
              {.host = "n1", .params = "over=ranks", .workload = "allreduce", .outcome = "wrong"}});
  for (const Fleet* found : {&links, &sum}) {
    EXPECT_EQ(found->verdict, Verdict::fail);
    EXPECT_EQ(failed_in(*found), "");
  }
}

TEST(Changes, ShowOnlyBeyondNoise) {
  const auto change = [](double mean, double noise) {
    return changes_between(judged(hosts_at(noisy(16, 100, noise, 1))),
                           judged(hosts_at(noisy(16, mean, noise, 2))))
        .rates.at(0);
  };
  EXPECT_FALSE(change(100, 0.01).is_beyond_noise());
  EXPECT_FALSE(change(96, 0.08).is_beyond_noise());
  EXPECT_TRUE(change(96, 0.01).is_beyond_noise());
  EXPECT_NEAR(change(96, 0.01).share(), -0.04, 0.01);
}

TEST(Changes, HoldOneProvidersHardwareAndPriceAgainstAnothers) {
  Fleet before =
      judged({{.host = "a", .rate = 100}, {.host = "a", .rate = 100, .device = "cuda:1"}});
  Fleet now = judged({{.host = "b", .rate = 150, .model = "Newer"},
                      {.host = "b", .params = "m=1", .model = "Newer"}});
  before.hosts[0].price_per_hour = 4;
  now.hosts[0].price_per_hour = 5;
  const fleet::Changes changes = changes_between(before, now);
  ASSERT_EQ(changes.rates.size(), 1U);
  EXPECT_EQ(changes.rates[0].before_per_price, 50);
  EXPECT_EQ(changes.rates[0].now_per_price, 30);
  EXPECT_EQ(changes.only_now, 1U);
}

}  // namespace
}  // namespace hotsoak::test
