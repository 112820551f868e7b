#include <gmock/gmock.h>

#include <nlohmann/json.hpp>

#include "base/text.hpp"
#include "platform/files.hpp"
#include "results/write/writers.hpp"
#include "support/scratch.hpp"

namespace hotsoak::test {
namespace {

using testing::HasSubstr;

RunResult awkward_result() {
  const Record record{.workload = "gemm",
                      .model = "=cmd|\xff",
                      .outcome = Outcome::crashed,
                      .reason = "a \"b\",\nc"};
  return {.evidence = {}, .judgement = {.verdict = Verdict::fail, .results = {{record}}}};
}

TEST(Csv, TextStaysTextAndUnknownsAreEmpty) {
  const std::vector<std::string> lines = split(csv_text(awkward_result()), '\n');
  ASSERT_EQ(lines.size(), 3U);
  EXPECT_THAT(lines[1], HasSubstr(",'=cmd|"));
  EXPECT_THAT(lines[1], HasSubstr(",\"a \"\"b\"\",?c\","));
  EXPECT_THAT(lines[1], HasSubstr(",crashed,,,,,,,,0,"));
}

TEST(Json, SurvivesBytesThatAreNotUtf8AndHasNoZeroForUnknowns) {
  const auto record = nlohmann::json::parse(json_text(awkward_result())).at("results").at(0);
  EXPECT_EQ(record.at("reason"), "a \"b\",\nc");
  EXPECT_TRUE(record.at("seconds").is_null());
  EXPECT_TRUE(record.at("metrics").empty());
}

TEST(Files, ReplacingGoesThroughALinkAndLeavesNoDraft) {
  const ScratchFolder folder;
  folder.write("real.json", "old");
  std::filesystem::create_symlink("real.json", folder.path() / "link.json");
  replace_file(folder.path() / "link.json", "new");
  EXPECT_EQ(folder.read("real.json"), "new");
  EXPECT_EQ(std::distance(std::filesystem::directory_iterator(folder.path()), {}), 2);
}

}  // namespace
}  // namespace hotsoak::test
