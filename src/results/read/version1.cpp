#include "results/read/version1.hpp"

#include <fmt/format.h>
#include <fmt/ranges.h>

#include <algorithm>
#include <array>

#include "base/text.hpp"
#include "judge/rules/cases.hpp"
#include "judge/rules/heat.hpp"
#include "judge/rules/speed.hpp"
#include "model/stored/json_fields.hpp"

namespace hotsoak::fleet::version1 {
namespace {

struct Phrase {
  std::string_view words;
  std::string_view code;
};

constexpr std::array fault_phrases{Phrase{"has fallen off the bus", "gpu.lost"},
                                   Phrase{"started its siblings and not", "gpu.not-started"},
                                   Phrase{" expected and ", "expect.gpus"},
                                   Phrase{"of memory was expected", "expect.memory"},
                                   Phrase{"' was expected", "expect.model"},
                                   Phrase{"C, and the limit is", "heat.critical"},
                                   Phrase{"hw_power_brake", "throttle.power-brake"},
                                   Phrase{"its clocks were slowed", "throttle.thermal"},
                                   Phrase{"uncorrected ECC errors", "ecc.uncorrected"},
                                   Phrase{"could not be remapped", "remap.failed"},
                                   Phrase{"after uncorrected errors", "remap.uncorrected"},
                                   Phrase{"waiting to be retired", "remap.uncorrected"},
                                   Phrase{"its SRAM", "ecc.sram-worn"},
                                   Phrase{"needs a reset", "gpu.needs-reset"},
                                   Phrase{"Xid ", "xid.hardware"},
                                   Phrase{"NVLink fabric", "fabric.down"},
                                   Phrase{"PCIe l", "pcie.narrow"},
                                   Phrase{"NVLink", "nvlink.down"},
                                   Phrase{"the port is", "port.down"},
                                   Phrase{"the port runs", "port.slow"}};

constexpr std::array doubt_phrases{Phrase{"it has not been measured again", "speed.unconfirmed"},
                                   Phrase{"so run it again", "speed.crowded"},
                                   Phrase{"it gave no verified figure", "case.unverified"}};

constexpr std::array warning_phrases{Phrase{"another process was using it", "device.shared"},
                                     Phrase{"near the limit of", "heat.high"},
                                     Phrase{"went unwatched", "sensors.unwatched"}};

bool has_words(std::string_view text, std::string_view words) {
  return text.find(words) != std::string_view::npos;
}

std::string_view code_in(std::string_view text, std::span<const Phrase> phrases) {
  const auto found = std::ranges::find_if(
      phrases, [&](const Phrase& phrase) { return has_words(text, phrase.words); });
  return found == phrases.end() ? "" : found->code;
}

void upgrade_devices(std::span<DeviceInfo> devices) {
  const bool has_amd = std::ranges::any_of(
      devices, [](const DeviceInfo& device) { return device.name.starts_with("rocm:"); });
  for (DeviceInfo& device : devices) {
    if (!device.fault) continue;
    Fault& fault = *device.fault;
    const std::string_view code = code_in(fault.reason, fault_phrases);
    for (const auto& [known, cause] : {std::pair{"gpu.lost", Fault::Cause::lost},
                                       {"gpu.not-started", Fault::Cause::not_started},
                                       {"expect.gpus", Fault::Cause::too_few}}) {
      if (code == known) fault.cause = cause;
    }
    device.stands_for = has_amd ? DeviceKind::rocm : DeviceKind::cuda;
  }
}

Policy policy_in(const Plan& plan, std::span<const Fields> findings) {
  const Fields& settings = plan.settings;
  Policy policy{.expect_model = settings.text_or_empty("expect_model"),
                .expect_memory = Bytes::from(number_named(settings, "expect_memory").value_or(0))};
  if (const std::string list = settings.text_or_empty("waive"); !list.empty())
    policy.waived = split(list, ',');
  // Every threshold was stored, whether it had been chosen or not.
  for (const auto& [key, rule] : {std::pair{"temp_critical", &heat_critical},
                                  {"temp_warn", &heat_high},
                                  {"slow_percent", &speed_slow}}) {
    const auto value = number_named(settings, key);
    if (value && *value != threshold_of({}, *rule)) set_threshold(policy, *rule, *value);
  }
  // Only `check` looked for these.
  policy.checks_before_load = plan.command.starts_with("hotsoak check");
  for (const Fields& finding : findings) {
    const std::string check = finding.text_or_empty("check");
    policy.checks_before_load |= check != "baseline" && !check.starts_with("expect-");
  }
  if (plan.command.starts_with("hotsoak torch-hammer"))
    policy.rules[std::string(case_unsettled.code)].severity = Severity::fault;
  return policy;
}

std::vector<Notice> notices_in(std::span<const Fields> findings) {
  std::vector<Notice> notices;
  for (const Fields& finding : findings) {
    if (finding.text_or_empty("check") != "baseline") continue;
    const std::string text = finding.text_or_empty("text");
    notices.push_back({.kind = has_words(text, "the built-in table")
                                   ? Notice::Kind::table_unfit
                                   : Notice::Kind::baseline_partial,
                       .device = finding.text_or_empty("subject"),
                       .text = text});
  }
  return notices;
}

/// The errors of `seen` of a kind that `known` lacks.
Telemetry unaccounted_events(const Telemetry& seen, const Telemetry& known) {
  Telemetry events{
      .increases = seen.increases, .xids = seen.xids, .lost = seen.lost && !known.lost};
  std::erase_if(events.increases, [&](const auto& rise) { return known.increase(rise.first) > 0; });
  if (events.xids && known.xids)
    std::erase_if(*events.xids, [&](int xid) { return known.xids->contains(xid); });
  return events;
}

void name_failed_member(const Plan& plan, Record& record) {
  if (record.case_id >= plan.cases.size()) return;
  const Case& planned = plan.cases[record.case_id];
  std::int64_t member = 0;
  for (const std::string& partner : planned.partners()) {
    ++member;
    if (record.reason.starts_with(fmt::format("on {}: ", partner)))
      record.details.set("failed_member", member);
  }
}

}  // namespace

void upgrade_plan(std::span<const Fields> findings, Plan& plan) {
  upgrade_devices(plan.devices);
  plan.notices = notices_in(findings);
  plan.policy = policy_in(plan, findings);
  plan.price_per_hour = number_named(plan.settings, "price_per_hour");
}

void upgrade_system(Inventory& system) {
  const auto errors = system.tables.find("logged_gpu_errors");
  if (errors == system.tables.end()) return;
  for (Fields& error : errors->second) {
    const std::string text = error.text_or_empty("text");
    error.set("fatal", error.text_or_empty("kind") == "SXid" ? text.starts_with("Fatal")
                                                             : has_words(text, "Fatal"));
  }
}

void upgrade_record(Record& record, Seconds ended_at) {
  for (const std::string& text : record.warnings)
    record.telemetry.silent |= has_words(text, "the sensors stopped answering");
  // The judge makes these from the record's facts.
  std::erase_if(record.warnings, [](const std::string& text) {
    return has_words(text, "went unwatched") || has_words(text, "had not settled");
  });
  record.as_background_load = record.details.has("ran_again_as_company");
  if (number_named(record.details, "near_rank").value_or(0) == 0) record.ended_at = ended_at;
}

void upgrade_sensors(const std::map<std::string, SensorWindow>& all_readings, Evidence& evidence) {
  std::map<std::string, Telemetry> known;
  for (Record& record : evidence.records) {
    name_failed_member(evidence.plan, record);
    // A record held its partners' readings too, and named the partner that showed the worst.
    const std::string partner = record.details.text_or_empty("sensors_of");
    const bool is_partners = evidence.plan.find_device(partner) != nullptr;
    known[is_partners ? partner : record.device].append(record.telemetry);
    if (!is_partners) continue;
    SensorWindow window{.device = partner,
                        .until = record.ended_at.value_or(Seconds{}),
                        .case_id = record.case_id,
                        .telemetry = record.telemetry};
    if (!record.details.has("nvlinks_of")) window.telemetry.nvlinks_down.clear();
    evidence.windows.push_back(std::move(window));
    record.ended_at.reset();
  }
  // Errors that came between records reached only the telemetry lines.
  for (const auto& [device, seen] : all_readings) {
    Telemetry events = unaccounted_events(seen.telemetry, known[device]);
    if (!events.errors().empty())
      evidence.windows.push_back({.device = device, .telemetry = std::move(events)});
  }
}

StatedRun stated_run(const Json& document) {
  auto devices = document.at("devices").get<std::vector<DeviceInfo>>();
  upgrade_devices(devices);
  StatedRun run{.outline = {.plan = {.run_id = document.at("run_id"),
                                     .host = document.at("host"),
                                     .devices = devices,
                                     .price_per_hour = optional_at<double>(document.at("score"),
                                                                           "price_per_hour")},
                            .system = document.at("system"),
                            .finished = document.at("finished")},
                .warnings = document.at("warnings")};
  for (const Json& stored : document.at("results")) {
    CaseResult& result = run.results.emplace_back(CaseResult{stored.get<Record>()});
    // A later file comes this way too if someone has cut its evidence out.
    result.codes = optional_at<std::vector<std::string>>(stored, "codes")
                       .value_or(codes_of(result.outcome, result.reason,
                                          fmt::format("{}", fmt::join(result.warnings, " | "))));
  }
  return run;
}

std::vector<std::string> codes_of(Outcome outcome, std::string_view reason,
                                  std::string_view warnings) {
  std::vector<std::string> codes;
  if (outcome != Outcome::passed) {
    std::string_view code;
    if (outcome == Outcome::unhealthy) code = code_in(reason, fault_phrases);
    if (outcome == Outcome::not_run) code = code_in(reason, doubt_phrases);
    codes.emplace_back(code.empty() ? rule_for(outcome).code : code);
    // The reason of a wrong answer or a hang goes on with what the sensors showed.
    if (const std::string_view seen = code_in(reason, fault_phrases);
        !seen.empty() && code.empty() && verdict_of(outcome) == Verdict::fail)
      codes.emplace_back(seen);
  }
  if (const std::string_view code = code_in(warnings, warning_phrases); !code.empty())
    codes.emplace_back(code);
  return codes;
}

}  // namespace hotsoak::fleet::version1
