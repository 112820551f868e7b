#include "cli/commands/repaired.hpp"

#include <fmt/format.h>
#include <fmt/ranges.h>

#include <algorithm>
#include <set>

#include "base/errors.hpp"
#include "base/text.hpp"
#include "model/host_list.hpp"
#include "model/repair.hpp"
#include "plan/settings.hpp"
#include "platform/files.hpp"
#include "results/read/collector.hpp"
#include "results/read/result_files.hpp"
#include "results/write/journal.hpp"

namespace hotsoak {
namespace {

UtcTime time_of_repair(const Fields& settings) {
  if (!settings.has("at")) return utc_now();
  const std::optional<UtcTime> time = parse_utc(settings.text("at"));
  if (!time)
    throw InputError(
        fmt::format("--at: '{}' is not a valid time; give it in UTC, like '2026-03-01 14:05'",
                    settings.text("at")));
  if (*time > utc_now())
    throw InputError(fmt::format("--at: {} is in the future; give it in UTC, where it is now {}",
                                 settings.text("at"), minute_text(utc_now())));
  return *time;
}

/// Those that the journals' names give. Reading ten thousand would take a minute.
std::set<std::string> hosts_with_journals(const std::filesystem::path& folder) {
  std::error_code error;
  std::set<std::string> hosts;
  for (const auto& file : std::filesystem::recursive_directory_iterator(
           folder, std::filesystem::directory_options::skip_permission_denied, error)) {
    if (file.path().extension() == ".jsonl" && !is_name_of_repair(file.path().filename()))
      hosts.insert(host_key(fleet::host_in_file_name(file.path().filename())));
  }
  if (error)
    throw InputError(
        fmt::format("cannot read {}: {}; name the folder of results with --results-dir",
                    folder.string(), error.message()));
  return hosts;
}

/// A mistyped name would close nothing, and nobody would notice.
void require_results(std::span<const Repair> repairs, const std::string& folder) {
  const std::set<std::string> named = hosts_with_journals(folder);
  const auto is_plainly_known = [&](const Repair& repair) {
    return repair.device.empty() && named.contains(host_key(repair.host));
  };
  // A folder may be kept for repairs alone.
  if (std::ranges::all_of(repairs, is_plainly_known) || named.empty()) return;

  fleet::Fleet all = fleet::read_results(std::array{folder}, {});
  std::vector<std::string> hosts;
  for (const fleet::Host& host : all.hosts) hosts.push_back(host.name);
  for (const Repair& repair : repairs) {
    const fleet::Id host = all.host_id(repair.host);
    if (host >= hosts.size())
      throw InputError(fmt::format("{} has no results of '{}'; its hosts are {}", folder,
                                   repair.host, brief_host_list(hosts)));
    const auto is_of_it = [&](const fleet::RunFinding& found) {
      return all.runs[found.run].host == host && repair.is_about(found.finding.subject);
    };
    const auto is_it = [&](fleet::Id device) {
      return repair.is_about(all.place_of(device).subject);
    };
    const auto blames_it = [&](const fleet::RunFinding& found) {
      return found.finding.subject.host == all.hosts[host].name &&
             repair.is_about(found.finding.subject);
    };
    if (!repair.device.empty() && std::ranges::none_of(all.run_findings, is_of_it) &&
        std::ranges::none_of(all.search_findings, blames_it) &&
        std::ranges::none_of(all.hosts[host].devices, is_it))
      throw InputError(fmt::format(
          "--device: {} has no part '{}'; give its name, serial or PCI address as the report does",
          repair.host, repair.device));
  }
}

}  // namespace

std::span<const Option> repaired_options() {
  static const std::vector<Option> table{
      text_flag("note", "TEXT", "What was done"),
      text_flag("results_dir", "DIR", "The folder that has the host's results", "hotsoak-results"),
      text_flag("device", "PART", "Only this part was repaired: its name, serial or PCI address"),
      text_flag("at", "TIME", "When, in UTC: '2026-03-01 14:05' (default: now)")};
  return table;
}

int record_repair(std::span<const std::string> hosts, const GivenOptions& flags) {
  const Fields settings = resolve_settings(repaired_options(), std::array{&flags});
  if (hosts.empty()) throw InputError("name the host: hotsoak repaired HOST --note TEXT");
  if (trim(settings.text_or_empty("note")).empty())
    throw InputError("say what was done with --note TEXT; the report shows it");
  const UtcTime time = time_of_repair(settings);
  std::vector<Repair> repairs;
  const std::vector<std::string> names = expand_host_list(fmt::format("{}", fmt::join(hosts, ",")));
  repairs.reserve(names.size());
  for (const std::string& name : names)
    repairs.push_back({name, time, settings.text("note"), settings.text_or_empty("device")});

  const std::string& folder = settings.text("results_dir");
  require_results(repairs, folder);
  for (const Repair& repair : repairs)
    write_standard_output(printable(fmt::format("{}: repair recorded in {}", repair.host,
                                                write_repair(folder, repair).string())) +
                          '\n');
  write_standard_output(printable(fmt::format("Now run 'hotsoak check --retest {}' on {}. After a "
                                              "network fault, repeat that test instead.",
                                              folder, names.size() == 1 ? "it" : "each of them")) +
                        '\n');
  return exit_code::pass;
}

}  // namespace hotsoak
