// What a newcomer guesses, and what the program answers.

#include <gmock/gmock.h>

#include "support/program.hpp"

namespace hotsoak::test {
namespace {

using testing::ElementsAre;
using testing::HasSubstr;
using testing::Not;

TEST(Usage, AWrongGuessIsAnsweredWithWhatWasMeant) {
  const std::vector<std::pair<std::string, std::string>> guesses{
      {"test", "did you mean 'check'?"},
      {"burn-in", "'check --profile burn-in'"},
      {"check standard", "'check --profile standard'"},
      {"check gemm", "'run gemm'"},
      {"check --gpus 8", "--expect-gpus counts them"},
      {"check --config a.yaml", "'--profile FILE'"},
      {"check -o a.html", "hotsoak report hotsoak-results -o FILE"},
      {"check --json", "--json needs a value; see 'hotsoak check --help'"},
      {"check --expect-memory 80", "80 is too small"},
      {"check --skip dsk", "did you mean 'disk'?"},
      {"check --profile models --skip models,attention", "leaves nothing"},
      {"--batched-gemm", "an option of 'hotsoak torch-hammer'"},
      {"run suite.yaml", "'run --config suite.yaml'"},
      {"check --only gemm", "'hotsoak run NAME...'"},
      {"run gemm --dtype fp6", "choose from: "},
      {"run all", "'hotsoak check'"},
      {"run matmul", "did you mean 'gemm'?"},
      {"run pinned", "'pinned-copy' or 'remote-pinned-copy'"},
      {"run gemm --size 64", "gemm has --dtype, --batch, --m"},
      {"run gemm --batch-size 4", "did you mean '--batch'?"},
      {"run gemm --profile quick", "an option of 'hotsoak check'"},
      {"run gemm --json --dry-run", "--json needs a value"},
      {"run pinned-copy --numa 0", "did you mean '--numa-node'?"},
      {"run pinned-copy --blocks 8 32", "join them with commas"},
      {"run pinned-copy --blocks 8..2", "must rise"},
      {"run pinned-copy --blocks 0..2", "must rise"},
      {"run pinned-copy --size 1MiB..", "--size: "},
      {"run spmm --density 0.1..0.4", "only sizes and counts"},
      {"report a --expect-gpus 8", "an option of 'hotsoak check'"},
      {"completion fish", "bash or zsh"},
      {"help chek", "did you mean 'check'?"}};
  for (const auto& [arguments, answer] : guesses) {
    Program run(arguments);
    EXPECT_EQ(run.exit_code(), 2) << arguments;
    EXPECT_THAT(run.err(), HasSubstr(answer)) << arguments;
    EXPECT_EQ(run.out(), "");
  }
}

TEST(Usage, ATorchHammerConfigIsSentToThatCommand) {
  for (const char* text : {"profile: a\nbenchmarks:\n  - name: fft\n", "global:\n  warmup: 1\n",
                           "batched-gemm: true\n"}) {
    for (const char* command : {"run --config c.yaml", "check --profile c.yaml"}) {
      Program run(command, "", [&](const ScratchFolder& folder) { folder.write("c.yaml", text); });
      EXPECT_EQ(run.exit_code(), 2);
      EXPECT_THAT(run.err(), HasSubstr("'hotsoak torch-hammer --config c.yaml'")) << text;
    }
  }
  Program suite("run --config c.yaml", "", [](const ScratchFolder& folder) {
    folder.write("c.yaml", "global: {}\ncases: [gemm]\n");
  });
  EXPECT_THAT(suite.err(), HasSubstr("unknown key 'global'"));
}

TEST(Usage, SkipSaysWhenANameIsAlsoAGroups) {
  const auto write = [](const ScratchFolder& folder) {
    folder.write("s.yaml", "cases: [memory, memtest, hash]\n");
  };
  const std::string check = "check --profile s.yaml --device cpu --dry-run --skip ";
  Program workload(check + "memory", "", write);
  EXPECT_THAT(workload.err(), HasSubstr("write 'group:memory' for its group"));
  EXPECT_THAT(workload.out(), testing::ContainsRegex("cpu +memtest"));
  Program group(check + "group:memory", "", write);
  EXPECT_EQ(group.exit_code(), 0);
  EXPECT_THAT(group.out(), Not(testing::ContainsRegex("cpu +mem")));
  EXPECT_THAT(group.err(), Not(HasSubstr("its group")));
}

TEST(Usage, HelpAnswersToEachOfItsNames) {
  for (const auto& [arguments, text] : {std::pair{"help", "Commands:"},
                                        {"-h", "Examples:"},
                                        {"help report", "-o, --output FILE"},
                                        {"help heat", "--grid-size N"},
                                        {"help torch-hammer", "--batched-gemm"},
                                        {"list host", "--block-size"}}) {
    Program run(arguments);
    EXPECT_EQ(run.exit_code(), 0) << arguments;
    EXPECT_THAT(run.out(), HasSubstr(text));
  }
}

TEST(Usage, ARangeDoublesAndEndsWithItsLast) {
  const Document result =
      Program("run fill --size 1KiB,4KiB..20KiB --iterations 1 --json -").json();
  std::vector<int> sizes;
  for (const Document& record : result.at("results")) sizes.push_back(record["params"]["size"]);
  EXPECT_THAT(sizes, ElementsAre(1024, 4096, 8192, 16384, 20480));
}

TEST(Usage, WhatIsSkippedDoesNotRunAndIsListed) {
  const Document result =
      Program(
          "check --profile s.yaml --skip fft,host --iterations 1 --json -", "",
          [](const ScratchFolder& folder) { folder.write("s.yaml", "cases: [fft, fill, hash]"); })
          .json();
  ASSERT_EQ(result.at("results").size(), 1U);
  EXPECT_EQ(result.at("results").at(0).at("workload"), "fill");
  EXPECT_EQ(result.at("left_out"), Document({"fft: --skip names it", "hash: --skip names it"}));
}

TEST(Usage, AListThatIsGivenTwiceKeepsItsLastAndSaysSo) {
  Program run("run gemm --m 8 --m 16 --seed 1 --seed 2 --dry-run");
  EXPECT_THAT(run.out(), HasSubstr("1x16x"));
  EXPECT_EQ(run.err(), "hotsoak: only the last --m counts; for all of them, give --m 8,16\n");
}

TEST(Usage, ADurationForEachCaseOfACheckIsAddedUp) {
  EXPECT_THAT(Program("check --duration 10m --dry-run").err(), HasSubstr("--total-time"));
  EXPECT_THAT(Program("check --profile burn-in --duration 8h --dry-run").err(),
              Not(HasSubstr("--total-time")));
}

}  // namespace
}  // namespace hotsoak::test
