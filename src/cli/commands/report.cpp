#include "cli/commands/report.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <array>

#include "base/errors.hpp"
#include "base/text.hpp"
#include "cli/terminal/fleet_summary.hpp"
#include "compat/flags.hpp"
#include "judge/fleet/host_list.hpp"
#include "judge/fleet/judge_fleet.hpp"
#include "plan/files/baseline_file.hpp"
#include "plan/settings.hpp"
#include "platform/installation.hpp"
#include "results/read/result_files.hpp"
#include "results/read/text_file.hpp"
#include "results/write/result_file.hpp"

namespace hotsoak {
namespace {

namespace fs = std::filesystem;
using compat::switch_flag;
using compat::text_flag;
using fleet::Fleet;

Option price_option(std::string_view name, std::string_view help) {
  return {.name = name, .kind = OptionKind::real, .help = help, .least = 1e-9, .most = 1e12};
}

std::vector<Option> with_shared_options(std::vector<Option> own) {
  const auto celsius = [](std::string_view name, std::string_view help) {
    Option option = *find_option(run_settings(), name);
    option.help = help;
    return option;
  };
  own.insert(
      own.end(),
      {text_flag("benchmark", "TEXT", "Only the workloads with this in their name"),
       text_flag("dtype", "TYPE", "Only the results of this type"),
       {.name = "outlier_threshold",
        .kind = OptionKind::real,
        .help = "The least by which a device must trail its peers or its baseline to be slow, in "
                "percent",
        .defaults = {"15"},
        .least = 0,
        .most = 100,
        .alias = "slow_percent"},
       celsius("temp_warn", "In torch-hammer's results, warn from this temperature in C"),
       celsius("temp_critical", "In torch-hammer's results, fail from this temperature in C"),
       switch_flag("quiet", "Print no summary")});
  return own;
}

Fields settings_from(std::span<const Option> table, const GivenOptions& flags) {
  return resolve_settings(table, std::array{&flags});
}

double threshold_of(const Fields& settings) { return settings.real("outlier_threshold") / 100; }

fleet::Criteria criteria_of(const Fields& settings) {
  fleet::Criteria criteria{.threshold = threshold_of(settings),
                           .temp_warn = settings.real("temp_warn"),
                           .temp_critical = settings.real("temp_critical")};
  try {
    if (settings.has("expect_hosts"))
      criteria.expected_hosts = fleet::expand_host_list(settings.text("expect_hosts"));
  } catch (const InputError& error) {
    throw InputError(fmt::format("--expect-hosts: {}", error.what()));
  }
  return criteria;
}

std::string type_asked_for(const Fields& settings) {
  try {
    return settings.has("dtype") ? std::string(name_of(parse_dtype(settings.text("dtype")))) : "";
  } catch (const InputError& error) {
    throw InputError(fmt::format("--dtype: {}", error.what()));
  }
}

void keep_chosen(const Fields& settings, Fleet& all) {
  const std::string part = lower_case(settings.text_or_empty("benchmark"));
  const std::string type = type_asked_for(settings);
  if (part.empty() && type.empty()) return;
  std::vector<bool> is_chosen;
  for (const fleet::Test& test : all.tests) {
    const std::string names = lower_case(test.workload + '\n' + test.foreign_name);
    is_chosen.push_back(names.find(part) != std::string::npos &&
                        (type.empty() || test.params.text_or_empty("dtype") == type));
  }
  const auto is_other = [&](const auto& one) {
    return one.test != fleet::none && !is_chosen[one.test];
  };
  const std::size_t dropped = std::erase_if(all.measurements, is_other);
  std::erase_if(all.traces, is_other);
  if (all.measurements.empty())
    throw InputError(fmt::format("--benchmark and --dtype leave none of the {}; widen them",
                                 counted(dropped, "result")));
  if (dropped > 0)
    all.notes.push_back(
        fmt::format("--benchmark and --dtype left out {}", counted(dropped, "result")));
}

Fleet read_chosen(std::span<const std::string> paths, const fleet::ReadOptions& options,
                  const Fields& settings, std::string_view price_key) {
  if (paths.empty())
    throw InputError("name the results: files, or folders such as hotsoak-results");
  Fleet found = fleet::read_results(paths, options);
  keep_chosen(settings, found);
  for (fleet::Host& host : found.hosts) {
    if (settings.has(price_key)) host.price_per_hour = settings.real(price_key);
  }
  return found;
}

/// A forgotten name must not cost a result: `report --json a.json b.json`.
void refuse_to_replace_results(const std::string& place, std::string_view key) {
  std::error_code ignored;
  if (is_standard_output(place) || !fs::is_regular_file(place, ignored)) return;
  fleet::TextFile file(place);
  for (auto line = file.next(); line && line->number <= 4; line = file.next()) {
    const auto has = [&](std::string_view text) {
      return line->text.find(text) != std::string_view::npos;
    };
    if (std::ranges::any_of(std::array{"\"run_id\"", "\"metadata\"", "run_id,host,",
                                       "hostname,gpu,", "test,dtype,", " INFO    "},
                            has))
      throw InputError(fmt::format("{} would replace the results in {}; name another file",
                                   flag_of(key), place));
  }
}

void write_to(const std::string& place, std::string_view text) {
  if (is_standard_output(place)) {
    write_standard_output(text);
  } else if (is_stream(place)) {
    OutputFile(place, OutputFile::Mode::append).write(text);
  } else {
    replace_file(place, text);
  }
}

std::vector<fs::path> files_named_in(const Fields& settings) {
  // A shell may have sent either into the folder of results.
  std::vector<fs::path> files{"/dev/stdout", "/dev/stderr"};
  for (const char* key : {"output", "json", "baseline", "node_map"}) {
    if (settings.has(key)) files.emplace_back(settings.text(key));
  }
  for (const char* key : {"output", "json"})
    refuse_to_replace_results(settings.text_or_empty(key), key);
  return files;
}

}  // namespace

std::span<const Option> report_options() {
  static const std::vector<Option> table = with_shared_options(
      {text_flag("output", "FILE", "Write a page that works offline"),
       text_flag("json", "[FILE]", "Write JSON, to standard output or to a file"),
       text_flag("expect_hosts", "LIST", "Hosts that must have results: 'node[001-512]'"),
       text_flag("baseline", "FILE",
                 "Judge speed against this, in place of the runs' own baseline"),
       price_option("price_per_hour", "What a host costs, for --compare (default: its run's)"),
       price_option("old_price_per_hour", "The same for the older results"),
       text_flag("node_map", "FILE", "CSV of hostname,location, to show the hosts by rack"),
       text_flag("system_name", "TEXT", "For the title"),
       text_flag("job_name", "TEXT", "For the title"),
       switch_flag("dot_plot", "Open the page with dots in place of histograms"),
       switch_flag("no_color", "Print no colour"),
       switch_flag("interactive", "For torch-hammer's scripts; the page always is"),
       switch_flag("shell_output", "For torch-hammer's scripts; captures are always recognised")});
  return table;
}

std::span<const Option> baseline_options() {
  static const std::vector<Option> table = with_shared_options(
      {text_flag("output", "FILE", "Where it goes: YAML, or JSON if the name ends in .json")});
  return table;
}

int run_report(std::span<const std::string> paths, std::span<const std::string> old_paths,
               const GivenOptions& flags) {
  const Fields settings = settings_from(report_options(), flags);
  const std::string page_place = settings.text_or_empty("output");
  const std::string json_place = settings.text_or_empty("json");
  if (!page_place.empty() && !json_place.empty() && json_place != "/dev/null" &&
      fs::absolute(page_place).lexically_normal() == fs::absolute(json_place).lexically_normal())
    throw InputError(
        fmt::format("--output and --json both name {}; give each its own file", json_place));
  fleet::Criteria criteria = criteria_of(settings);
  std::optional<fleet::Page> page;
  if (!page_place.empty()) page.emplace(installed_folder("share/hotsoak/report"));
  fleet::ReadOptions options{.wants_traces = page.has_value(), .ignored = files_named_in(settings)};
  std::vector<std::string> baseline_warnings;
  if (settings.has("baseline")) {
    Baseline baseline = read_baseline(settings.text("baseline"));
    baseline_warnings = baseline.warnings;
    options.baseline.emplace(std::move(baseline), criteria.threshold);
  }

  fleet::Report report{
      .fleet = judge_fleet(read_chosen(paths, options, settings, "price_per_hour"), criteria),
      .system_name = settings.text_or_empty("system_name"),
      .job_name = settings.text_or_empty("job_name"),
      .dot_plot = settings.flag("dot_plot")};
  std::ranges::copy(baseline_warnings, std::back_inserter(report.fleet.notes));
  if (settings.has("node_map")) read_node_map(settings.text("node_map"), report.fleet);
  if (!old_paths.empty()) {
    options.wants_traces = false;
    criteria.expected_hosts.clear();
    report.changes = changes_between(
        judge_fleet(read_chosen(old_paths, options, settings, "old_price_per_hour"), criteria),
        report.fleet);
  }

  if (!json_place.empty()) write_to(json_place, report_json_text(report));
  if (page) write_to(page_place, page->with(page_data(report)));
  const bool output_is_taken = is_standard_output(json_place) || is_standard_output(page_place);
  Style style = Style::of(output_is_taken ? stderr : stdout);
  style.colour &= !settings.flag("no_color");
  if (!settings.flag("quiet"))
    (output_is_taken ? write_standard_error : write_standard_output)(fleet_summary(report, style));
  return exit_code_of(report.fleet.verdict);
}

int make_baseline(std::span<const std::string> paths, const GivenOptions& flags) {
  const Fields settings = settings_from(baseline_options(), flags);
  if (!settings.has("output"))
    throw InputError("baseline needs -o FILE, or -o - for standard output");
  const std::string& place = settings.text("output");
  const Fleet judged =
      judge_fleet(read_chosen(paths, {.ignored = files_named_in(settings)}, settings, ""),
                  criteria_of(settings));
  const fleet::BaselineText made =
      baseline_of(judged, threshold_of(settings), place.ends_with(".json"));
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
