#include <fmt/format.h>
#include <gmock/gmock.h>

#include <ftxui/screen/string.hpp>

#include "base/text.hpp"
#include "cli/surroundings.hpp"
#include "cli/terminal/summary.hpp"
#include "platform/environment.hpp"
#include "support/evidence.hpp"

namespace hotsoak::test {
namespace {

using testing::AllOf;
using testing::ContainsRegex;
using testing::HasSubstr;
using testing::Not;

/// A live line's frames count as lines.
void expect_within(int columns, std::string text) {
  std::ranges::replace(text, '\r', '\n');
  for (std::size_t at = 0; (at = text.find("\033[K")) != std::string::npos;) text.erase(at, 3);
  for (std::size_t start = 0, end = 0; start < text.size(); start = end + 1) {
    end = std::min(text.find('\n', start), text.size());
    const std::string line = text.substr(start, end - start);
    // A path stays whole, to be copied.
    if (line.starts_with("journal: ")) continue;
    EXPECT_LE(ftxui::string_width(line), columns) << line;
  }
}

class NarrowTerminal : public testing::Test {
 protected:
  void SetUp() override {
    if (find_on_path("script").empty()) GTEST_SKIP() << "needs util-linux's script";
  }

  static std::string shown_by(const std::string& arguments, int columns = 80, int exit_code = 0) {
    Program run(arguments, fmt::format(R"(env NO_COLOR=1 TERM=xterm sh -c 'script -qec )"
                                       R"("stty cols {}; \"$0\" $*" /dev/null')",
                                       columns));
    EXPECT_EQ(run.exit_code(), exit_code) << run.out();
    expect_within(columns, run.out());
    return run.out();
  }
};

TEST_F(NarrowTerminal, HoldsARunAndItsReport) {
  const ScratchFolder folder("/tmp");
  const std::string results = fmt::format(R"('--results-dir "{}"')", folder.path().string());
  const std::string run =
      shown_by("run schrodinger atomics memory --iterations 1" + one_core() + results);
  EXPECT_THAT(run, AllOf(HasSubstr("s left: cpu"), ContainsRegex("cpu +atomics fp32.*passed")));
  EXPECT_THAT(shown_by(fmt::format(R"(report '"{}"')", folder.path().string())),
              HasSubstr("10000>1024"));
}

TEST_F(NarrowTerminal, HoldsTheLiveLineWhenOnlyThatGoesThere) {
  EXPECT_THAT(shown_by("run schrodinger --duration 0.3s '>/dev/null'" + one_core(), 40),
              HasSubstr("s left: cpu"));
}

TEST_F(NarrowTerminal, HoldsWhatDescribes) {
  for (const char* command : {"list", "list gemm disk transfer", "info", "check --dry-run"})
    EXPECT_NE(shown_by(command), "") << command;
}

TEST_F(NarrowTerminal, HoldsEveryCommandsHelp) {
  for (const std::string command : {"check", "report", "torch-hammer", "gpubench", "gpu-benchmark"})
    EXPECT_THAT(shown_by(command + " --help"), HasSubstr("Exit codes:")) << command;
}

TEST_F(NarrowTerminal, HoldsTheDoctorsSteps) {
  EXPECT_THAT(shown_by("doctor", 80, 3), AllOf(HasSubstr("no usable GPU"), HasSubstr("\n1. ")));
}

TEST(Summary, SaysOnceWhyFiguresAreNoisy) {
  Record quiet{.workload = "fft", .device = "cpu", .label = "8", .outcome = Outcome::passed};
  quiet.metrics["rate"] = {.unit = "GFLOP/s", .summary = {.median = 1}};
  Record noisy = quiet;
  noisy.workload = "gemm";
  noisy.details.set("noise", std::string("its samples disagree"));
  Record without_figure = noisy;
  without_figure.metrics.clear();
  without_figure.outcome = Outcome::wrong;
  RunResult result{.evidence = healthy_node(1)};
  result.judgement.results = {{quiet}, {without_figure}};
  EXPECT_THAT(summary_text(result, {}), Not(HasSubstr("noisy")));
  result.judgement.results = {{quiet}, {noisy}, {noisy}, {without_figure}};
  EXPECT_THAT(summary_text(result, {}),
              HasSubstr("\nnoisy: cpu gemm 8 and 1 more case: its samples disagree\n"));
}

TEST(FoldedTable, KeepsEveryWordOfAGpusWidestResult) {
  Record record{.workload = "remote-pinned-copy",
                .device = "cuda:10",
                .label = "16x16384x16384x32768 + 256MiB",
                .outcome = Outcome::unhealthy};
  record.params.set("dtype", std::string("bf16"));
  record.samples = 10;
  record.metrics = {{"rate", {.unit = "GFLOP/s", .summary = {.median = 1234567}}},
                    {"latency_p99.9", {.unit = "images/s", .summary = {.median = 0.001234}}}};
  record.metrics["rate"].summary.interval = {1e6, 1.5e6};
  record.peak = {.source = "", .rate = 2e6};
  record.references = {
      {.kind = ReferenceKind::siblings, .source = "", .unit = "GFLOP/s", .expected = 1e6}};
  RunResult result{.evidence = healthy_node(1)};
  result.judgement.results = {{record}};
  const auto table_in = [&](Style style) {
    const std::string text = summary_text(result, style);
    const std::size_t start = text.find("device");
    return text.substr(start, text.find("\n\n", start) - start);
  };
  const std::string narrow = table_in({.columns = 80});
  expect_within(80, narrow);
  const std::string wide = table_in({});
  for (const std::string& word : split(wide.substr(wide.find('\n')), ' '))
    EXPECT_THAT(narrow, HasSubstr(word.substr(0, word.find('\n'))));
}

TEST(FoldedTable, RepeatsTheFirstColumnOfAMatrixThatIsTooWide) {
  std::vector<std::vector<Cell>> rows{{{}, {.text = "from"}}, {{}, {.text = "cuda:0"}}};
  for (int column = 0; column < 4; ++column) {
    rows[0].push_back({.text = fmt::format("cuda:{}", column), .tone = Tone::heading});
    rows[1].push_back({.text = fmt::format("{}.5", column), .align_right = true});
  }
  EXPECT_EQ(render_table(rows, {.columns = 22}),
            " from   cuda:0 cuda:1\n cuda:0    0.5    1.5\n\n"
            " from   cuda:2 cuda:3\n cuda:0    2.5    3.5\n");
  EXPECT_THAT(render_table(rows, {}), Not(HasSubstr("\n\n")));
}

TEST(FoldedTable, ACombiningAccentTakesNoColumn) {
  const std::vector<std::vector<Cell>> rows{{{.text = "e\u0301"}, {.text = "a"}},
                                            {{.text = "ee"}, {.text = "b"}}};
  EXPECT_EQ(render_table(rows, {}), "e\u0301   a\nee  b\n");
}

TEST(FoldedTable, WrapsAtSpacesAndLetsALongPathRunOver) {
  const std::vector<std::vector<Cell>> rows{
      {{.text = "a"}, {.text = "12.5 GB/s", .align_right = true}, {.text = "one two three four"}},
      {{.text = "b"},
       {.text = "7", .align_right = true},
       {.text = "see /a/very/long/path/name now"}}};
  EXPECT_EQ(render_table(rows, {.columns = 18}),
            "a   12.5 one two\n"
            "    GB/s three\n"
            "         four\n"
            "b      7 see\n"
            "         /a/very/long/path/name\n"
            "         now\n");
}

TEST(FoldedTable, KeepsEveryWordAtEveryWidth) {
  const std::vector<std::vector<Cell>> rows{
      {{.text = "device name", .tone = Tone::heading}, {.text = "median rate"}, {.text = "why"}},
      {{.text = "cuda:10"},
       {.text = "1234567 GFLOP/s", .align_right = true},
       {.text = "too hot to trust"}},
      {{.text = "処理装置"}, {.text = "0.001234"}}};
  for (std::size_t columns = 1; columns < 60; ++columns) {
    const std::string table = render_table(rows, {.columns = columns});
    if (columns >= 17) expect_within(static_cast<int>(columns), table);
    for (const std::vector<Cell>& row : rows) {
      for (const Cell& cell : row) {
        for (const std::string& word : split(cell.text, ' ')) EXPECT_THAT(table, HasSubstr(word));
      }
    }
  }
}

TEST(Wrap, IndentsLaterLinesAndCutsNoWord) {
  const std::string path(150, 'p');
  EXPECT_EQ(wrap("é: ", "see " + path + " now"), "é: see\n   " + path + "\n   now\n");
}

TEST(Terminal, ShowsNoControlCharacterOfAnyText) {
  const std::string text = "a\u009b2J\x9b\033b";
  const std::vector<std::vector<Cell>> rows{{{.text = text + ' ' + text}}};
  EXPECT_EQ(wrap(text, text), "a?2J??ba?2J??b\n");
  EXPECT_EQ(in_tone(text, Tone::bad, {}), "a?2J??b");
  EXPECT_EQ(render_table(rows, {.columns = 8}), "a?2J??b\na?2J??b\n");
  EXPECT_THAT(render_progress(0, text, {}), testing::EndsWith(" a?2J??b"));
}

}  // namespace
}  // namespace hotsoak::test
