// Files as release 0.1.0 wrote them, which every later one must read whole. Never regenerate them.

#include <gmock/gmock.h>

#include <fstream>
#include <sstream>

#include "base/text.hpp"
#include "model/stored/json_fields.hpp"
#include "plan/files/baseline_file.hpp"
#include "plan/files/suite.hpp"
#include "plan/planner.hpp"
#include "results/fleet_files.hpp"

namespace hotsoak::test {
namespace {

using testing::IsEmpty;

const std::filesystem::path version1 = HOTSOAK_SOURCE_DIR "/tests/formats/version1";

std::string stored(const std::string& name) {
  std::ostringstream text;
  text << std::ifstream(version1 / name).rdbuf();
  return text.str();
}

std::vector<Json> journal_lines(std::string_view type) {
  std::vector<Json> lines;
  for (const std::string& line : split(stored("journal.jsonl"), '\n')) {
    if (line.starts_with(fmt::format(R"({{"type":"{}")", type))) lines.push_back(Json::parse(line));
  }
  return lines;
}

/// What is gone or changed once it has been read as a T and written again. Additions are allowed.
template <class T>
std::vector<std::string> lost_from(Json old, std::initializer_list<const char*> not_its_own) {
  for (const char* key : not_its_own) old.erase(key);
  std::vector<std::string> lost;
  for (const Json& change : Json::diff(old, Json(old.get<T>()))) {
    if (change.at("op") != "add") lost.push_back(change.at("path"));
  }
  return lost;
}

TEST(Version1, NoFieldOfAPlanOrARecordIsLost) {
  const Json plan = journal_lines("plan").at(0);
  EXPECT_THAT(lost_from<Plan>(plan, {"type", "schema_version"}), IsEmpty());
  EXPECT_THAT(lost_from<Plan>(plan, {"type"}), testing::ElementsAre("/schema_version"));
  const std::vector<Json> records = journal_lines("record");
  EXPECT_GT(records.size(), plan.at("cases").size());
  for (const Json& record : records) EXPECT_THAT(lost_from<Record>(record, {"type"}), IsEmpty());
  const Json result = Json::parse(stored("result.json"));
  for (const Json& record : result.at("results"))
    EXPECT_THAT(lost_from<Record>(record, {"speed_judged"}), IsEmpty());
}

TEST(Version1, EachFormatOfARunIsJudgedAsThatRunWas) {
  const Json results = Json::parse(stored("result.json")).at("results");
  for (const char* name : {"journal.jsonl", "result.json", "result.csv"}) {
    const fleet::Fleet found = judged(Files{{name, stored(name)}});
    EXPECT_EQ(failed_in(found), "node01");
    ASSERT_EQ(found.measurements.size(), results.size()) << name;
    for (std::size_t i = 0; i < results.size(); ++i) {
      SCOPED_TRACE(fmt::format("{}, result {}", name, i));
      const fleet::Measurement& measured = found.measurements[i];
      EXPECT_EQ(found.devices[measured.device].name, text_at(results[i], "device"));
      EXPECT_EQ(found.tests[measured.test].workload, text_at(results[i], "workload"));
      EXPECT_EQ(name_of(measured.outcome), text_at(results[i], "outcome"));
      if (!results[i].at("metrics").contains("rate")) continue;
      const double rate = results[i].at("metrics").at("rate").at("median");
      EXPECT_NEAR(measured.rate, rate, 1e-8 * rate);
    }
  }
}

TEST(Version1, TheSuiteStillAsksForTheCasesOfItsJournal) {
  const Plan old = journal_lines("plan").at(0);
  const Plan plan =
      make_plan({.suite = read_suite(version1 / "suite.yaml")}, {.devices = old.devices});
  const auto cases_of = [](const Plan& one) {
    Json cases;
    for (const Case& planned : one.cases) {
      const Json all = planned;
      Json& kept = cases.emplace_back();
      for (const char* key : {"workload", "device", "params", "seed", "stop", "inject"})
        kept[key] = all.at(key);
    }
    return cases;
  };
  ASSERT_EQ(plan.cases.size(), old.cases.size());
  for (const Json& change : Json::diff(cases_of(old), cases_of(plan)))
    EXPECT_EQ(text_at(change, "op"), "add") << dump(change);
}

TEST(Version1, EveryRateOfTheBaselineStillJudgesACaseOfTheQuickProfile) {
  const std::vector<DeviceInfo> devices = Json::parse(stored("baseline_devices.json"));
  Request request{.suite = read_profile("quick")};
  request.flags["baseline"] = {.values = {version1 / "baseline.yaml"}, .origin = "--baseline"};
  // Where it was made, that is what `local` came to.
  request.flags["path"] = {.values = {"/var/tmp"}, .origin = "--path"};
  const Plan plan = make_plan(request, {.devices = devices});
  std::size_t rates = 0;
  for (const ModelBaseline& model : read_baseline(version1 / "baseline.yaml").models) {
    for (const ExpectedRate& rate : model.rates) {
      const auto is_judged_by_it = [&](const Case& planned) {
        const DeviceInfo& device = plan.device(planned.device);
        return device.model == model.names.at(0) && rate.filter.accepts(planned, device) &&
               std::ranges::count(planned.references, rate.rate, &Reference::expected) == 1;
      };
      EXPECT_TRUE(std::ranges::any_of(plan.cases, is_judged_by_it)) << rate.origin;
      ++rates;
    }
  }
  EXPECT_EQ(rates, 44U);
}

}  // namespace
}  // namespace hotsoak::test
