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
#include "results/read/version1.hpp"
#include "support/cases.hpp"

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
  // The judge makes the findings and the advice again.
  const Json plan = journal_lines("plan").at(0);
  EXPECT_THAT(lost_from<Plan>(plan, {"type", "schema_version", "findings"}), IsEmpty());
  EXPECT_THAT(lost_from<Plan>(plan, {"type", "findings"}), testing::ElementsAre("/schema_version"));
  const std::vector<Json> records = journal_lines("record");
  EXPECT_GT(records.size(), plan.at("cases").size());
  for (const Json& record : records)
    EXPECT_THAT(lost_from<Record>(record, {"type", "advice"}), IsEmpty());
  const Json result = Json::parse(stored("result.json"));
  for (const Json& record : result.at("results"))
    EXPECT_THAT(lost_from<Record>(record, {"speed_judged", "advice"}), IsEmpty());
}

struct StoredVerdict {
  std::string folder;
  Verdict verdict;
  /// `PART CODE` of each fault.
  std::set<std::string> faults{};
  /// Whether the run's JSON and CSV lack what gives that verdict.
  bool is_only_in_journal = false;
};

class Version1Run : public testing::TestWithParam<StoredVerdict> {};

TEST_P(Version1Run, KeepsItsVerdictUnlessThatWasWrong) {
  const StoredVerdict& expected = GetParam();
  for (const std::string extension : {".jsonl", ".json", ".csv"}) {
    if (extension != ".jsonl" && expected.is_only_in_journal) break;
    std::vector<std::string> paths;
    for (const auto& file : std::filesystem::directory_iterator(version1 / expected.folder)) {
      if (file.path().extension() == extension) paths.push_back(file.path());
    }
    const fleet::Fleet found = judge_fleet(fleet::read_results(paths, {}));
    std::vector<Finding> findings = found.findings;
    for (const fleet::Host& host : found.hosts)
      findings.insert(findings.end(), host.findings.begin(), host.findings.end());
    std::set<std::string> faults;
    for (const Finding& finding : findings) {
      if (finding.severity == Severity::fault)
        faults.insert(name_of(finding.subject) + ' ' + finding.code);
    }
    EXPECT_EQ(found.verdict, expected.verdict) << extension << text_of(findings);
    // A row does not name the other end of its link.
    if (extension == ".jsonl" || expected.folder != "link") {
      EXPECT_EQ(faults, expected.faults) << extension;
    }
  }
}

INSTANTIATE_TEST_SUITE_P(
    Stored, Version1Run,
    testing::ValuesIn(std::vector<StoredVerdict>{
        {"whole", Verdict::pass},
        {"hot-allowed", Verdict::pass},
        {"waived", Verdict::pass},
        {"ranks", Verdict::pass},
        {"cut", Verdict::inconclusive},
        {"wrong", Verdict::fail, {"cuda:1 answer.wrong"}},
        {"slow", Verdict::fail, {"cuda:1 speed.slow"}},
        {"hot", Verdict::fail, {"cuda:1 heat.critical"}},
        {"preflight", Verdict::fail, {"cuda:1 remap.failed"}},
        {"link", Verdict::fail, {"the link cuda:1-cuda:2 speed.slow"}},
        {"injected", Verdict::fail, {" inject.caught"}},
        // That release was wrong about these.
        {"slow-majority",
         Verdict::fail,
         {"cuda:0 speed.slow", "cuda:1 speed.slow", "cuda:2 speed.slow"}},
        {"cut-with-ecc", Verdict::fail, {"cpu ecc.uncorrected"}, true},
        {"partner-ecc", Verdict::fail, {"cuda:1 ecc.uncorrected", "cuda:1 speed.slow"}, true},
        {"unsettled-melt", Verdict::fail, {"cpu case.unsettled"}, true}}),
    [](const auto& test) { return name_from(test.param.folder); });

TEST(Version1, TheSuiteAndBaselinesInJsonAndYamlOpenWhole) {
  EXPECT_EQ(read_suite(version1 / "inputs/suite.json").entries.size(),
            Json::parse(stored("inputs/suite.json")).at("cases").size());
  const Json models = Json::parse(stored("inputs/baseline.json")).at("models");
  for (const char* name : {"inputs/baseline.json", "inputs/baseline.yaml"}) {
    const Baseline read = read_baseline(version1 / name);
    ASSERT_EQ(read.models.size(), models.size());
    for (std::size_t i = 0; i < models.size(); ++i) {
      ASSERT_EQ(read.models[i].rates.size(), models[i].at("rates").size());
      EXPECT_EQ(read.models[i].rates.back().rate, models[i].at("rates").back().at("rate"));
    }
  }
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
    const Json whole = one;
    for (const Json& all : whole.at("cases")) {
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
