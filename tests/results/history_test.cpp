// A part's history, its trends, and what goes to its vendor.

#include "judge/history/history.hpp"

#include <gmock/gmock.h>

#include "results/dated_runs.hpp"
#include "results/write/bundle.hpp"
#include "support/program.hpp"

namespace hotsoak::test {
namespace {

using testing::ElementsAre;
using testing::HasSubstr;
using testing::IsEmpty;
using testing::Not;

class History : public testing::Test, public DatedRuns {
 protected:
  /// `SERIAL KIND` for each trend.
  [[nodiscard]] std::vector<std::string> trends() const {
    std::vector<std::string> found;
    for (const fleet::PartHistory& part : histories_of(report())) {
      for (const fleet::Trend& trend : part.trends)
        found.push_back(fmt::format("{} {}", part.name(), name_of(trend.kind)));
    }
    return found;
  }

  [[nodiscard]] Program command(const std::string& arguments) const {
    return Program(arguments, "", [&](const ScratchFolder& folder) {
      for (const auto& [name, text] : files()) folder.write("results/" + name, text);
    });
  }
};

TEST_F(History, NoiseAndOneOddRunAreNoTrend) {
  for (const double rate : {100.0, 101.0, 99.0, 100.5, 88.0, 99.5, 100.0, 98.5})
    set_rate(run("a").records[0], rate);
  for (const double rate : {100.0, 100.0, 90.0}) set_rate(run("b").records[0], rate);
  make_wrong(run("b").records[1]);
  run("b").records[2].telemetry.increases["ecc_corrected"] = 5;
  EXPECT_THAT(trends(), IsEmpty());
}

TEST_F(History, FindsPartsThatSlowDownWarmUpCountErrorsOrKeepFailing) {
  for (int week = 0; week < 5; ++week) {
    Evidence& check = run("a");
    set_rate(check.records[0], 100 - (2.5 * week));
    check.records[1].telemetry.gauges["temperature_c"].max = 60 + (4 * week);
    check.plan.devices[2].identity.set("errors.ecc_corrected", std::int64_t{10} * week);
    if (week % 2 == 0) make_wrong(run("b").records[0]);
  }
  EXPECT_THAT(trends(),
              ElementsAre("a-0 slower", "a-1 hotter", "a-2 errors-rising", "b-0 keeps-failing"));
  Program list = command("history results");
  EXPECT_EQ(list.exit_code(), 0);
  EXPECT_THAT(list.out(), HasSubstr("Looked at 8 parts"));
}

TEST_F(History, FollowsAGpuAcrossHostsByItsSerialOrUuid) {
  run("a");
  health("a");
  set_serial(run("b").plan.devices[2], "a-1");
  for (const char* name : {"A-1", "GPU-a-1"}) {
    const Document parts =
        command(fmt::format("history results --device {} --json", name)).json()["parts"];
    ASSERT_EQ(parts.size(), 1U);
    std::vector<std::string> places;
    for (const Document& one : parts[0]["runs"])
      places.push_back(fmt::format("{} {} {} {}", one.value("host", ""), one.value("device", ""),
                                   one.value("kind", ""), one.value("temperature_c", 0.0)));
    EXPECT_THAT(places, ElementsAre("a cuda:1 load 60", "a cuda:1 health 60", "b cuda:2 load 60"));
  }
  EXPECT_EQ(command("history results --device a --json").json()["parts"].size(), 4U);
  Program unknown = command("history results --device a-7");
  EXPECT_EQ(unknown.exit_code(), 2);
  EXPECT_THAT(unknown.err(), HasSubstr("no GPU or host 'a-7'"));
}

TEST_F(History, APageNeedsTheNameOfOneAndARepairAKnownHostAndANote) {
  run("a");
  for (const auto& [arguments, cause] :
       {std::pair{"report results -o report.pdf", "must end in .html"},
        {"history results -o out.json", "give --json"},
        {"bundle results --device a-1 -o out.zip", ".tar.gz"},
        {"bundle results --device a -o out.tar.gz", "matches 3 GPUs"},
        {"repaired b --note fan --results-dir results", "no results of 'b'"},
        {"repaired a --note fan --device cuda:7 --results-dir results", "no part 'cuda:7'"},
        {"repaired a --note fan --at 2999-01-01T00:00:00Z --results-dir results", "in the future"},
        {"repaired a --note fan --at yesterday --results-dir results", "is not a valid time"},
        {"repaired a --note fan --results-dir absent", "cannot read absent"},
        {"repaired a --results-dir results", "--note"},
        {"check --retest results", "no journal of this host"}}) {
    Program refused = command(arguments);
    EXPECT_EQ(refused.exit_code(), 2) << arguments;
    EXPECT_THAT(refused.err(), HasSubstr(cause));
  }
}

TEST_F(History, AVendorGetsTheGpusOwnKernelLinesOnceAndNothingPrivate) {
  std::vector<Evidence> runs;
  for (const double age : {60.0, 3660.0}) {
    Evidence& check = run("a");
    const auto xid = [&](const char* address, const char* text) {
      return Fields{{"kind", "Xid"},      {"code", 119.0},          {"count", 1.0},
                    {"age_seconds", age}, {"pci_address", address}, {"text", text}};
    };
    check.system.tables["logged_gpu_errors"] = {xid("0000:11:00.0", "pid=7, name=secret, its own"),
                                                xid("0000:12:00.0", "secret")};
    check.system.tables["logged_host_errors"] = {{{"kind", "drive"}, {"text", "secret"}}};
    check.system.tables["partitions"] = {{{"mount", "/secret"}}};
    check.system.environment.set("LD_LIBRARY_PATH", "/secret");
    check.plan.command = "hotsoak check --json /secret";
    check.plan.settings.set("json", "/secret");
    check.plan.cases[0].params.set("path", "/secret");
    fleet::forget_processes(check);
    runs.push_back(fleet::for_vendor(check, {.kind = SubjectKind::gpu, .serial = "a-1"}));
    EXPECT_THAT(journal_text(check), HasSubstr("secret"));
    EXPECT_THAT(journal_text(runs.back()), Not(HasSubstr("secret")));
  }
  EXPECT_EQ(fleet::kernel_lines(runs), "2027-01-15T08:59:00Z a 0000:11:00.0 Xid 119, its own\n");
}

}  // namespace
}  // namespace hotsoak::test
