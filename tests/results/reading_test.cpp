#include <gmock/gmock.h>

#include <fstream>
#include <sstream>

#include "base/text.hpp"
#include "results/fleet_files.hpp"

namespace hotsoak::test {
namespace {

using fleet::Fleet;
using testing::Contains;
using testing::HasSubstr;

const std::string rows =
    compact_row("n1", 1234.5) + compact_row("n2", 617.25) + compact_row("n3", 1240);
const std::string clean = compact_header + rows;

/// Every host's verdict, and every rate with its test.
std::string digest_of(const Fleet& all) {
  std::vector<std::string> lines;
  for (const fleet::Measurement& measured : all.measurements)
    lines.push_back(fmt::format("{} {} {} {}\n", all.full_name(measured.device),
                                all.tests[measured.test].title(), measured.rate,
                                name_of(measured.outcome)));
  std::ranges::sort(lines);
  std::string text = failed_in(all) + '|' + doubted_in(all) + '\n';
  for (const std::string& line : lines) text += line;
  return text;
}

Fleet read(const std::string& text, const std::string& name = "a.csv") {
  return judged(Files{{name, text}});
}

std::string refusal(const std::string& text, const std::string& name = "a.csv") {
  return refusal_of([&] { read(text, name); });
}

std::string utf16(std::string_view text, bool big) {
  std::string wide = big ? "\xfe\xff" : "\xff\xfe";
  for (const char letter : text)
    wide += big ? std::string{'\0', letter} : std::string{letter, '\0'};
  return wide;
}

std::string prefixed(const std::string& prefix, const std::string& text) {
  return prefix + replaced(text.substr(0, text.size() - 1), "\n", '\n' + prefix) + '\n';
}

std::string reversed_columns(const std::string& csv) {
  std::string text;
  for (const std::string& line : split(trim(csv), '\n')) {
    std::string row;
    for (const std::string& cell : split(line, ',')) row.insert(0, fmt::format(",\"{}\"", cell));
    text += row.substr(1) + '\n';
  }
  return text;
}

TEST(Reading, FilesAsPeopleSaveThemReadAsCleanOnesDo) {
  const std::string german = replaced(replaced(clean, ",", ";"), ".", ",");
  const std::string expected = digest_of(read(clean));
  ASSERT_THAT(expected, HasSubstr("n2 gpu:0 Batched GEMM fp32 617.25 slow"));
  const std::string one = compact_header + compact_row("n1", 1234.5);
  const std::string two = compact_header + compact_row("n2", 617.25);
  const std::string three = compact_header + compact_row("n3", 1240);
  const std::string joined = one + two + three;
  for (const std::string& text :
       {"\xef\xbb\xbf" + clean,
        utf16(clean, false),
        utf16(clean, true),
        replaced(clean, "\n", "\r\n"),
        replaced(clean, "\n", "\r"),
        replaced(clean, "n2", "\x1b[1;31mn2\x1b[0m"),
        replaced(clean, ",", "\t"),
        german,
        replaced(german, "1234,5000", "1.234,5"),
        replaced(german, "1234,5000", "1\240234,5"),
        replaced(german, "1240,0000", "1.240"),
        replaced(clean, "1234.5000", "\"1,234.50\""),
        reversed_columns(clean),
        replaced(replaced(clean, "hostname", " HostName "), "gpu_model", "GPU Model"),
        "Report: acceptance, week 3\n,,,\n\n" + replaced(clean, "\n", "\n\n,,,,\n"),
        joined,
        rows,
        prefixed("n1: ", one) + prefixed("n2: ", two) + prefixed("n3: ", three),
        prefixed(" 0: ", one) + prefixed(" 1: ", two) + prefixed("12: ", three),
        fmt::format("file: x.csv\n{}file: y.csv\n{}==> z.csv <==\n{}", one, two, three)})
    EXPECT_EQ(digest_of(read(text)), expected) << text;
}

TEST(Reading, AStrayMarkHidesNoSlowRowOfTorchHammers) {
  const std::string slow = compact_row("n2", 617.25);
  for (const auto& [name, marked] : {std::pair{"Batched GEMM", "Batched GEMM."},
                                     {"Batched GEMM", "'Batched GEMM'"},
                                     {"float32", "float32."},
                                     {"float32", "*float32"}}) {
    const std::string text = replaced(clean, slow, replaced(slow, name, marked));
    ASSERT_NE(text, clean);
    EXPECT_EQ(digest_of(read(text)), digest_of(read(clean))) << marked;
  }
}

TEST(Reading, AnUmlautSurvivesAnyEncoding) {
  const std::string text = compact_header +
                           compact_row("n1", 9, 0,
                                       "Schr\xc3\xb6"
                                       "dinger Equation") +
                           compact_row("n2", 9, 0,
                                       "Schr\xf6"
                                       "dinger Equation") +
                           compact_row("n\xe9", 4, 0, "Schr?dinger Equation");
  EXPECT_EQ(failed_in(read(text)), "n\xc3\xa9");
}

TEST(Reading, WhatIsAmbiguousOrBrokenIsRefusedWithItsLine) {
  const std::string short_header = "hostname;gpu;gpu_model;benchmark;dtype;mean;unit\n";
  for (const auto& [text, why] : std::vector<std::pair<std::string, std::string>>{
           {short_header + "n1;0;M;B;fp32;1,234;GB/s\n",
            "a.csv:2: '1,234' is ambiguous: its separator could mark decimals or thousands"},
           {replaced(clean, "617.2500", "617,2500"), "a.csv:3: the row has 15 cells"},
           {replaced(clean, "617.2500", "fast"), "a.csv:3: 'fast' in column 10 is not a number"},
           {replaced(clean, "617.2500,", ""), "a.csv:3:"},
           {replaced(clean, "n2,", ","), "a.csv:3: the row has no hostname"},
           {replaced(clean, "n2,", "\"n2,"), "a.csv:3: a quote is never closed"},
           {clean.substr(0, clean.size() - 30), "a.csv:4: the row has"},
           {clean + "n4,0\n", "a.csv:5: the row has 2 cells"},
           {replaced(clean, ",max,", ",mean,"), "a.csv:1: columns 10 ('mean') and 11"},
           {replaced(clean, ",mean,", ",average,"), "a.csv:1: the header has no column 'mean'"},
           {replaced(own_csv(hosts_at({1})), "passed", "fine"), "a.csv:2: unknown outcome"},
           {replaced(own_csv(hosts_at({1})), ",cuda,", ",cuda.,"),
            "a.csv:2: 'cuda.' is not the name of a back end"},
           {replaced(own_csv(hosts_at({1})), ",gemm,", ",ｇemm,"),
            "a.csv:2: 'ｇemm' is not the name of a workload"},
           {replaced(own_csv(hosts_at({1})), "=fp32", "=fp32."),
            "a.csv:2: 'fp32.' is not the name of a type"},
           {own_csv({{.host = "n1", .computed_in = "fp32?"}}),
            "a.csv:2: 'fp32?' is not the name of a type"},
           {replaced(own_csv(hosts_at({1})), "GFLOP/s", "GFLOP/s."),
            "a.csv:2: 'GFLOP/s.' is not a unit"},
           {replaced(clean, "GFLOP/s", "GFLOP／s"), "a.csv:2: 'GFLOP／s' is not a unit"},
           {"{\"metadata\": {},\n\"gpus\": [,]}\n", "a.csv:2: not valid JSON"},
           {"{\"metadata\": {},\n\"gpus\": [\n", "a.csv:1: the JSON that starts here is cut short"},
           {"{\"a\":" + std::string(100, '['), "nested over 64 deep"},
           {std::string("PK\x03\x04\x00\x00\x08", 7), "is not text"},
           {utf16(clean, false).substr(2), "UTF-16 with a byte-order mark"},
           {utf16(clean, true).substr(2), "UTF-16 with a byte-order mark"},
           {compact_header, "no results in"}})
    EXPECT_THAT(refusal(text), HasSubstr(why));
}

TEST(Reading, OtherTextIsCountedAndAHostThatGaveOnlyThatIsNoPass) {
  EXPECT_THAT(read(clean + "All done, thank you\n").notes,
              Contains(HasSubstr("1 line of other text")));
  const Fleet found = read(prefixed("n1: ", compact_header + compact_row("n1", 9)) +
                           "n2: ssh: connect to host n2 port 22: No route to host\n"
                           "pdsh@login1: n2: ssh exited with exit code 255\n");
  EXPECT_EQ(doubted_in(found), "n2");
  EXPECT_EQ(found.hosts.size(), 2U);
  EXPECT_EQ(doubted_in(read("file: n1.csv\n" + clean + "file: n4.csv\n")), "n4");
}

TEST(Reading, TorchHammersSummaryTakesItsHostFromItsName) {
  const auto summary = [](std::string_view rest) {
    return fmt::format(
        "test,dtype,gpu,serial,performance,unit,power_avg_W,temp_max_C,status,notes\n"
        "Heat Equation,float32,0,N/A,{}\n",
        rest);
  };
  const Fleet found =
      judged(Files{{"my_sum_n1_20260101_120000.csv", summary("90.5,MLUPS,0,0,PASS,Fastest")},
                   {"n2/sum.csv", summary("40.5,MLUPS,0,0,PASS,")},
                   {"n3/sum.csv", summary("90.1,MLUPS,0,0,FAIL,Low efficiency (60%)")}});
  EXPECT_EQ(failed_in(found), "n[2-3]");
  EXPECT_EQ(found.hosts_with(Verdict::pass), "n1");
}

TEST(Reading, TorchHammersJsonHasSizesSensorsAndBareInfinity) {
  const auto json = [](std::string_view host, std::string_view mean, int m, int celsius = 60) {
    return fmt::format(
        R"({{"metadata": {{"hostname": "{}"}}, "runtime_args": {{"max_iterations": Infinity}},
      "gpus": [{{"gpu_index": 0, "model": "NaN Infinity", "serial": "N/A", "benchmarks": [
        {{"name": "Sparse MM", "unit": "GFLOP/s", "mean": {}, "telemetry": {{"temp_gpu_C_max": {}}},
          "params": {{"dtype": "float32", "m": {}, "nnz": {}}}}}]}}]}})",
        host, mean, celsius, m, host.substr(1));
  };
  const Fleet found = judged(Files{{"1.json", json("n1", "100", 8)},
                                   {"2.json", json("n2", "101", 8)},
                                   {"3.json", json("n3", "50", 8)},
                                   {"4.json", json("n4", "50", 4)},
                                   {"5.json", json("n5", "NaN", 8)},
                                   {"6.json", json("n6", "100", 8, 99)}});
  EXPECT_EQ(failed_in(found), "n[3,5-6]");
  EXPECT_EQ(found.tests.at(0).model, "NaN Infinity");
}

std::string logged(const std::string& text) {
  return prefixed("2026-01-01T12:00:00 INFO    ", text);
}

TEST(Reading, TorchHammersVerboseLogGivesMeansThrottlingAndFailures) {
  const auto log = [](std::string_view host, double rate, int throttled) {
    return logged(
        fmt::format("Using device cuda:0\n"
                    "repeat, iter, test, dtype, gflops, vendor, model, hostname, device_id, "
                    "mem_util, power_W, throttled\n"
                    "1, 1, gemm, float32, {1:.2f}, NVIDIA, Made Up, {0}, 0, , 300.00, 0\n"
                    "1, 2, gemm, float32, {2:.2f}, NVIDIA, Made Up, {0}, 0, , 310.00, {3}\n",
                    host, rate - 1, rate + 1, throttled));
  };
  const Fleet found =
      judged(Files{{"a.log", log("n1", 100, 0)},
                   {"b.log", log("n2", 60, 0)},
                   {"c.log", log("n3", 100, 1)},
                   {"d.log", log("n4", 100, 0) + logged("[GPU0 3-D FFT] Failed: CUDA error\n")},
                   {"gpu0_n5_123.csv", logged("Using device cuda:0\n")}});
  EXPECT_EQ(failed_in(found), "n[2-4]");
  EXPECT_EQ(doubted_in(found), "n5");
  EXPECT_EQ(found.measurements.at(0).rate, 100);
  EXPECT_EQ(found.measurements.at(0).power_w, 305);
  EXPECT_THAT(findings_on(found, "n3"), HasSubstr("throttled"));
  EXPECT_THAT(refusal(log("n1", 9, 0) + logged("1, 3, gemm, float32, 9\n")),
              HasSubstr("a.csv:5: the row has 5"));
}

TEST(Reading, TorchHammersPlainLogMustReachItsEnd) {
  const std::string start = logged(
      "Using device cuda:0\n[GPU0 3D FFT] Performance: 1.00 / 2.50 / 3.00 GFLOP/s "
      "(min/mean/max)\n");
  const Fleet found = judged(Files{
      {"n1.log", start + logged("[OK] Benchmark run finished on GPU0\n")}, {"n2.log", start}});
  EXPECT_EQ(doubted_in(found), "n2");
  EXPECT_EQ(found.measurements.at(0).rate, 2.5);
}

TEST(Reading, TheLogOfAnInterruptedRunIsNeitherAPassNorAFault) {
  const std::string start =
      "Using device cuda:0\n[GPU0 3D FFT] Performance: 1.00 / 2.50 / 3.00 GFLOP/s (min/mean/max)\n";
  const std::string end = "[FAIL] Interrupted by SIGTERM\n";
  const std::string within = "[GPU0 Einsum] Failed: not run: interrupted by SIGTERM\n";
  const Fleet found =
      judged(Files{{"n1.log", logged(start + end)}, {"n2.log", logged(start + within + end)}});
  EXPECT_EQ(doubted_in(found), "n[1-2]");
}

TEST(Reading, TorchHammersThrottledColumnFails) {
  const std::string header = replaced(compact_header, "\n", ",throttled\n");
  EXPECT_EQ(failed_in(read(header + replaced(compact_row("n1", 9), "\n", ",FALSE\n") +
                           replaced(compact_row("n2", 9), "\n", ",true\n"))),
            "n2");
}

/// Of a real run of two cases on a CPU, as version 0.1.0 wrote them. Its host is `vm`.
std::string stored(const std::string& extension) {
  std::ostringstream text;
  text << std::ifstream(HOTSOAK_SOURCE_DIR "/tests/results/data/first_format." + extension).rdbuf();
  return text.str();
}

TEST(Reading, EachOfOurFirstFormatsReadsWholeAndTogetherTheyCountOnce) {
  Files all;
  for (const char* extension : {"jsonl", "json", "csv"}) {
    const std::string name = fmt::format("run.{}", extension);
    all[name] = stored(extension);
    const Fleet found = read(all[name], name);
    EXPECT_EQ(found.hosts_with(Verdict::pass), "vm") << extension;
    ASSERT_EQ(found.measurements.size(), 2U);
    EXPECT_NEAR(found.measurements[0].rate, 36.3006, 1e-4);
  }
  EXPECT_EQ(judged(all).measurements.size(), 2U);
}

TEST(Reading, AJournalThatIsCutAnywhereIsNoPass) {
  const std::string whole = stored("jsonl");
  for (std::size_t size = 0; size < whole.size() - 1;
       size += size > 20 && size + 60 < whole.size() ? 131U : 3U) {
    const Fleet found = judged(Files{{"vm-20260101T000000Z-1.jsonl", whole.substr(0, size)},
                                     {"other.jsonl", replaced(whole, "\"vm\"", "\"other\"")}});
    EXPECT_EQ(doubted_in(found), "vm") << size;
  }
  const Fleet cut =
      read(whole.substr(0, whole.rfind("\"metrics\"")) + std::string(99, '\0'), "a.jsonl");
  EXPECT_EQ(cut.measurements.at(0).outcome, Outcome::passed);
  EXPECT_EQ(cut.measurements.at(1).outcome, Outcome::not_run);
}

TEST(Reading, AJournalThatIsDamagedWithinOrIsNewerIsRefused) {
  const std::string whole = stored("jsonl");
  EXPECT_THAT(refusal(replaced(whole, "\"timeline\":[]}", ""), "a.jsonl"),
              HasSubstr("a.jsonl:3: the line is incomplete"));
  EXPECT_THAT(refusal(replaced(whole, "\"record\",\"case\":1", "\"record\",\"case\":7"), "a.jsonl"),
              HasSubstr("a.jsonl:4: the record belongs to no case"));
  EXPECT_THAT(refusal(replaced(whole, "\"schema_version\":1", "\"schema_version\":3"), "a.jsonl"),
              HasSubstr("upgrade"));
}

TEST(Reading, TheJournalsOfOneHostMakeOneResult) {
  const std::string whole = stored("jsonl");
  const std::string wrong = replaced(whole, "\"passed\"", "\"wrong\"");
  const Fleet found = judged(Files{{"a.jsonl", whole}, {"b.jsonl", wrong}});
  EXPECT_EQ(found.hosts.size(), 1U);
  EXPECT_EQ(failed_in(found), "vm");
  EXPECT_EQ(digest_of(read(prefixed("vm: ", whole + wrong), "capture.txt")), digest_of(found));
}

TEST(Reading, AJournalSaysThatItsCoresWereShared) {
  const auto beside_peers = [](const std::string& details) {
    const std::string whole = stored("jsonl");
    // Its peers are ten times as fast.
    const std::string fast = replaced(whole, "\"median\":36.3", "\"median\":363.");
    Files files{{"vm.jsonl", replaced(whole, "\"details\":{", "\"details\":{" + details)}};
    for (const std::string host : {"n1", "n2"})
      files[host + ".jsonl"] = replaced(fast, "\"vm\"", '"' + host + '"');
    return judged(files);
  };
  EXPECT_EQ(failed_in(beside_peers("")), "vm");
  EXPECT_EQ(doubted_in(beside_peers("\"cpu_waited\":0.9,")), "vm");
}

TEST(Reading, OddVersionsAreWarningsAndLessMemoryIsNoPass) {
  const auto journal = [](std::string_view host, std::string_view bios, std::string_view firmware,
                          std::int64_t memory) {
    std::vector<std::string> lines =
        split(replaced(stored("jsonl"), "\"vm\"", fmt::format("\"{}\"", host)), '\n');
    lines[0] = replaced(
        lines[0], "\"devices\":[",
        fmt::format(
            R"("devices":[{{"name":"rocm:0","backend":"torch","model":"G","memory_bytes":{0},"cpus":[],"numa_nodes":[],)"
            R"("peers":[],"missing_types":[],"identity":{{"driver":"d{1}","vbios":"v{1}"}},"fault":null}},)",
            memory, bios));
    lines[1] = fmt::format(
        R"({{"type":"system","bios_version":"{}","memory_bytes":{},"rdma_ports":[{{"board":"B","firmware":"{}"}}]}})",
        bios, memory, firmware);
    std::string text;
    for (const std::string& line : lines) text += line + '\n';
    return text;
  };
  const Fleet found = read(journal("n1", "1", "a", 1000'000) + journal("n2", "1", "a", 1001'000) +
                               journal("n3", "2", "a", 1000'000) +
                               journal("n4", "1", "b", 1000'000) + journal("n5", "1", "a", 968'000),
                           "all.jsonl");
  EXPECT_EQ(failed_in(found), "");
  EXPECT_EQ(doubted_in(found), "n5");
  EXPECT_THAT(findings_on(found, "n2"), testing::Not(HasSubstr("most have")));
  for (const char* text :
       {"the BIOS of", "rocm:0: the driver of G is d2, and most have d1", "the VBIOS of G is v2"})
    EXPECT_THAT(findings_on(found, "n3"), HasSubstr(text));
  EXPECT_THAT(findings_on(found, "n4"),
              HasSubstr("the firmware of NIC B is b, and most have a [inventory.differs]"));
  EXPECT_THAT(text_of(found.findings), HasSubstr("a on most; b on n4 [inventory.mixed]"));
  for (const char* text : {"968kB of memory and not 1MB", "the memory of G is 968kB"})
    EXPECT_THAT(findings_on(found, "n5"), HasSubstr(text));
}

TEST(Reading, ANodeMapTakesRangesAndRefusesAHostInTwoPlaces) {
  const ScratchFolder folder;
  folder.write("good.csv", "Racks\nLocation;Hostname\nr1;n[1-2]\n");
  folder.write("bad.csv", "hostname,location\nn1,r1\nn1,r2\n");
  Fleet found = read(clean);
  read_node_map(folder.path() / "good.csv", found);
  EXPECT_EQ(found.hosts.at(1).location, "r1");
  EXPECT_THAT(found.notes, Contains(HasSubstr("no place for n3")));
  EXPECT_THAT(refusal_of([&] { read_node_map(folder.path() / "bad.csv", found); }),
              HasSubstr("bad.csv:3: n1 is already in r1"));
}

}  // namespace
}  // namespace hotsoak::test
