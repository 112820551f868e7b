// Journals are read on several threads, and by a quicker reader where they are whole.

#include <gmock/gmock.h>

#include "base/text.hpp"
#include "results/fleet_files.hpp"
#include "results/write/fleet_writers.hpp"
#include "support/program.hpp"

namespace hotsoak::test {
namespace {

std::string a_good_journal() {
  Program run("run fill --device cpu --size 64KiB --iterations 6");
  EXPECT_EQ(run.exit_code(), 0) << run.err();
  const std::filesystem::directory_iterator journal(run.folder().path() / "hotsoak-results");
  return run.folder().read(journal->path());
}

/// Sixty hosts, of which n17 gave a wrong answer and n23 was killed.
Files sixty_hosts(std::string_view extension) {
  static const std::string good = a_good_journal();
  const std::size_t start = good.find(R"("host":")");
  const std::string host = good.substr(start, good.find(',', start) - start);
  Files files;
  for (int number = 10; number < 70; ++number) {
    std::string text = replaced(good, host, fmt::format(R"("host":"n{}")", number));
    if (number == 17) text = replaced(text, R"("outcome":"passed")", R"("outcome":"wrong")");
    if (number == 23) text.erase(text.rfind(R"({"type":"end")"));
    files[fmt::format("n{}{}", number, extension)] = text;
  }
  return files;
}

TEST(ManyJournals, GiveTheSameReportAsWhenReadOneByOne) {
  const fleet::Criteria criteria{.wants_traces = true};
  const fleet::Report quick{.fleet = judged(sixty_hosts(".jsonl"), criteria)};
  const fleet::Report plain{.fleet = judged(sixty_hosts(".txt"), criteria)};
  EXPECT_EQ(failed_in(quick.fleet), "n17");
  EXPECT_EQ(doubted_in(quick.fleet), "n23");
  EXPECT_EQ(report_json_text(quick), report_json_text(plain));
  EXPECT_EQ(page_data(quick), page_data(plain));
}

TEST(ManyJournals, TheFirstBadOneIsNamedWithItsLine) {
  Files files = sixty_hosts(".jsonl");
  for (const char* name : {"n40.jsonl", "n41.jsonl"})
    files[name] = replaced(files[name], R"("outcome":"passed")", R"("outcome":"fine")");
  EXPECT_THAT(refusal_of([&] { judged(files); }),
              testing::ContainsRegex("n40.jsonl:[0-9]+: 'outcome' is \"fine\""));
}

TEST(ManyJournals, AWholeOneHasTheSameLimitOnDepth) {
  const auto nested = [](std::size_t depth) {
    const std::string end = R"({"type":"end")";
    return Files{{"n1.jsonl", replaced(a_good_journal(), end,
                                       end + R"(,"x":)" + std::string(depth - 1, '[') + "0" +
                                           std::string(depth - 1, ']'))}};
  };
  EXPECT_EQ(failed_in(judged(nested(64))), "");
  EXPECT_THAT(refusal_of([&] { judged(nested(65)); }), testing::HasSubstr("64"));
}

TEST(ManyJournals, TwoInOneFileBothCount) {
  Files files = sixty_hosts(".jsonl");
  files["n16.jsonl"] += files.extract("n17.jsonl").mapped();
  EXPECT_EQ(failed_in(judged(files)), "n17");
}

}  // namespace
}  // namespace hotsoak::test
