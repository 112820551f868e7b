#include "cli/commands/report.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <array>

#include "base/errors.hpp"
#include "base/text.hpp"
#include "cli/commands/stored_results.hpp"
#include "cli/terminal/brief.hpp"
#include "cli/terminal/fleet_summary.hpp"
#include "judge/fleet/judge_fleet.hpp"
#include "judge/rules/speed.hpp"
#include "model/host_list.hpp"
#include "plan/files/baseline_file.hpp"
#include "plan/policy.hpp"
#include "plan/settings.hpp"
#include "results/read/result_files.hpp"
#include "results/write/result_file.hpp"

namespace hotsoak {
namespace {

namespace fs = std::filesystem;
using fleet::Fleet;

Option price_option(std::string_view name, std::string_view help) {
  return {.name = name, .kind = OptionKind::real, .help = help, .least = 1e-9, .most = 1e12};
}

Option outlier_threshold_option() {
  Option option = threshold_option(
      "slow_percent",
      "A device is slow if it is at least this many percent below its peers or its baseline");
  option.alias = std::exchange(option.name, "outlier_threshold");
  option.least = 0;
  return option;
}

std::vector<Option> with_shared_options(std::vector<Option> own) {
  own.insert(
      own.end(),
      {text_flag("benchmark", "TEXT", "Only the workloads whose name contains this text"),
       text_flag("dtype", "TYPE", "Only the results of this data type"), outlier_threshold_option(),
       threshold_option("temp_warn",
                        "In torch-hammer's results, warn at or above this temperature in C"),
       threshold_option("temp_critical",
                        "In torch-hammer's results, fail at or above this temperature in C"),
       *find_option(run_settings(), "policy"), *find_option(run_settings(), "strict"),
       switch_flag("quiet", "Print no summary")});
  return own;
}

Fields settings_from(std::span<const Option> table, const GivenOptions& flags) {
  return resolve_settings(table, std::array{&flags});
}

std::string type_asked_for(const Fields& settings) {
  try {
    return settings.has("dtype") ? std::string(name_of(parse_dtype(settings.text("dtype")))) : "";
  } catch (const InputError& error) {
    throw InputError(fmt::format("--dtype: {}", error.what()));
  }
}

fleet::Criteria criteria_of(const Fields& settings, const GivenOptions& flags) {
  fleet::Criteria criteria{.site = site_policy(settings),
                           .workload_part = lower_case(settings.text_or_empty("benchmark")),
                           .dtype = type_asked_for(settings)};
  take_thresholds(
      settings, [&](std::string_view name) { return flags.contains(name); }, criteria.flags);
  if (flags.contains("outlier_threshold"))
    set_threshold(criteria.flags, speed_slow, settings.real("outlier_threshold"));
  try {
    if (settings.has("expect_hosts"))
      criteria.expected_hosts = expand_host_list(settings.text("expect_hosts"));
  } catch (const InputError& error) {
    throw InputError(fmt::format("--expect-hosts: {}", error.what()));
  }
  return criteria;
}

Fleet read_and_judge(std::span<const std::string> paths, const fleet::Criteria& criteria,
                     std::span<const fs::path> ignored, const Fields& settings,
                     std::string_view price_key) {
  Fleet found = read_stored(paths, criteria, ignored);
  for (fleet::Host& host : found.hosts) {
    if (settings.has(price_key)) host.price_per_hour = settings.real(price_key);
  }
  return judge_fleet(std::move(found));
}

}  // namespace

std::span<const Option> report_options() {
  static const std::vector<Option> table = with_shared_options(
      {text_flag("output", "FILE", "Write a page that works offline: FILE.html"),
       *find_option(run_settings(), "brief"),
       text_flag("json", "[FILE]", "Write JSON, to standard output or to a file"),
       text_flag("expect_hosts", "LIST", "Hosts that must have results: 'node[001-512]'"),
       text_flag("baseline", "FILE", "Compare speed with this baseline, instead of the runs' own"),
       price_option("price_per_hour",
                    "A host's price per hour, for --compare (default: the price given to its run)"),
       price_option("old_price_per_hour", "A host's price per hour in the older results"),
       text_flag("node_map", "FILE", "CSV of hostname,location, to show the hosts by rack"),
       text_flag("system_name", "TEXT", "Text for the page's title"),
       text_flag("job_name", "TEXT", "Text for the page's title"),
       switch_flag("dot_plot", "Open the page with dots instead of histograms"),
       switch_flag("no_color", "Print no colour"),
       switch_flag("interactive",
                   "Accepted for torch-hammer's scripts; the page is always interactive"),
       switch_flag(
           "shell_output",
           "Accepted for torch-hammer's scripts; captured shell output is always recognised")});
  return table;
}

std::span<const Option> baseline_options() {
  static const std::vector<Option> table = with_shared_options(
      {text_flag("output", "FILE", "The file to write: YAML, or JSON if the name ends in .json")});
  return table;
}

int run_report(std::span<const std::string> paths, std::span<const std::string> old_paths,
               const GivenOptions& flags) {
  const Fields settings = settings_from(report_options(), flags);
  const StoredOutputs outputs(settings, "page.html");
  fleet::Criteria criteria = criteria_of(settings, flags);
  criteria.wants_traces = outputs.has_page();
  const std::vector<fs::path> ignored = files_named_in(settings);
  if (settings.has("baseline")) criteria.baseline = read_baseline(settings.text("baseline"));

  fleet::Report report{
      .fleet = read_and_judge(paths, criteria, ignored, settings, "price_per_hour"),
      .system_name = settings.text_or_empty("system_name"),
      .job_name = settings.text_or_empty("job_name"),
      .dot_plot = settings.flag("dot_plot")};
  if (criteria.baseline)
    std::ranges::copy(criteria.baseline->warnings, std::back_inserter(report.fleet.notes));
  if (settings.has("node_map")) read_node_map(settings.text("node_map"), report.fleet);
  if (!old_paths.empty()) {
    criteria.wants_traces = false;
    criteria.expected_hosts.clear();
    report.changes = changes_between(
        read_and_judge(old_paths, criteria, ignored, settings, "old_price_per_hour"), report.fleet);
  }

  outputs.write_json([&] { return report_json_text(report); });
  outputs.write_page([&] { return page_data(report); });
  Style style = outputs.style();
  style.colour &= !settings.flag("no_color");
  if (settings.flag("brief")) {
    outputs.say(brief_line(report.fleet));
  } else if (!settings.flag("quiet")) {
    outputs.say(fleet_summary(report, style));
  }
  return exit_code_of(report.fleet.verdict);
}

int make_baseline(std::span<const std::string> paths, const GivenOptions& flags) {
  const Fields settings = settings_from(baseline_options(), flags);
  if (!settings.has("output"))
    throw InputError("baseline needs -o FILE, or -o - for standard output");
  const std::string& place = settings.text("output");
  const Fleet judged =
      read_and_judge(paths, criteria_of(settings, flags), files_named_in(settings), settings, "");
  const fleet::BaselineText made =
      baseline_of(judged, slow_margin(judged.policy), place.ends_with(".json"));
  if (made.text.size() > mebibytes(1).count)
    throw InputError(fmt::format(
        "its {} are over a baseline's limit of 1MiB; choose some with --benchmark or --dtype",
        counted(made.rates, "rate")));
  write_to(place, made.text);
  std::string summary;
  for (const auto* notes : {&judged.notes, &made.notes}) {
    for (const std::string& note : *notes) summary += wrap("note: ", note);
  }
  summary += printable(fmt::format("{}: {} from {} of {}", place, counted(made.rates, "rate"),
                                   made.hosts, counted(judged.hosts.size(), "host"))) +
             '\n';
  if (!settings.flag("quiet"))
    (is_standard_output(place) ? write_standard_error : write_standard_output)(summary);
  return exit_code::pass;
}

}  // namespace hotsoak
