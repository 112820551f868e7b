#include "cli/commands/bundle.hpp"

#include <fmt/format.h>
#include <fmt/ranges.h>

#include <algorithm>
#include <ranges>
#include <set>

#include "base/errors.hpp"
#include "base/text.hpp"
#include "cli/commands/history.hpp"
#include "cli/commands/stored_results.hpp"
#include "cli/terminal/history_text.hpp"
#include "cli/terminal/return_summary.hpp"
#include "plan/retest.hpp"
#include "plan/settings.hpp"
#include "platform/files.hpp"
#include "results/write/bundle.hpp"
#include "results/write/journal.hpp"
#include "workloads/workload.hpp"

namespace hotsoak {
namespace {

std::string quoted(const std::string& word) {
  const auto is_plain = [](unsigned char letter) {
    return std::isalnum(letter) != 0 ||
           std::string_view("-_.:,+").find(static_cast<char>(letter)) != std::string_view::npos;
  };
  return !word.empty() && std::ranges::all_of(word, is_plain)
             ? word
             : '\'' + replace_all(printable(word), "'", "'\\''") + '\'';
}

/// `planned` is null for a fault that no case showed.
std::string command_for(const Evidence& run, const Case* planned, const Finding& fault,
                        const std::string& gpu) {
  if (planned == nullptr || planned->spans_ranks() || run.plan.device(planned->device).fault) {
    const bool needs_load =
        fault.check.empty() && planned == nullptr && !run.plan.is_health_check();
    return needs_load ? "hotsoak check" : "hotsoak health";
  }
  // A copy needs its far end, and speed, links and heat are judged beside other GPUs.
  const bool needs_others =
      !planned->partners().empty() || fault.outcome == Outcome::slow || fault.is_of_sensor;
  std::string command =
      "hotsoak run " + planned->workload + (needs_others ? "" : " --device " + quoted(gpu));
  GivenOptions options = options_to_repeat(run, *planned);
  // The GPU's numbers and NUMA node will differ in another host.
  if (options.contains("dst_gpu")) options["dst_gpu"].values = {"all"};
  options.erase("numa_node");
  for (const auto& [key, given] : options) {
    const Option* option = find_option(find_workload(planned->workload).options, key);
    const std::string& value = given.values.front();
    if (option == nullptr || option->kind != OptionKind::flag) {
      command += fmt::format(" {} {}", flag_of(key), quoted(value));
    } else if (value == "true") {
      command += ' ' + flag_of(key);
    }
  }
  return command;
}

/// One for each code, from the latest run that showed it.
std::vector<std::string> commands_for(const fleet::PartHistory& part,
                                      std::span<const Evidence> runs) {
  std::set<std::string> codes;
  std::vector<std::string> commands;
  for (const fleet::Visit& visit : std::views::reverse(part.visits)) {
    for (const Finding& fault : visit.findings) {
      const auto run = std::ranges::find(runs, fault.run_id,
                                         [](const Evidence& one) { return one.plan.run_id; });
      if (fault.severity != Severity::fault || run == runs.end() ||
          !codes.insert(fault.code).second)
        continue;
      const std::vector<Case>& cases = run->plan.cases;
      const auto is_it = [&](const Case& planned) {
        if (!fault.cases.empty()) return planned.id == fault.cases.front();
        return planned.device == visit.device && fault.during.starts_with(planned.workload + ' ') &&
               fault.during.find(planned.params.text_or_empty("dtype")) != std::string::npos;
      };
      const auto planned = std::ranges::find_if(cases, is_it);
      std::string command =
          command_for(*run, planned == cases.end() ? nullptr : &*planned, fault, part.name());
      if (std::ranges::count(commands, command) == 0) commands.push_back(std::move(command));
    }
  }
  return commands;
}

fleet::PartHistory the_gpu_named(const Histories& all, const std::string& device) {
  std::vector<fleet::PartHistory> parts = all.named(device);
  std::erase_if(parts, [](const fleet::PartHistory& part) {
    return part.subject.serial.empty() && part.subject.uuid.empty();
  });
  if (parts.size() == 1) return parts.front();
  std::vector<std::string> names;
  for (const fleet::PartHistory& part : parts | std::views::take(16))
    names.push_back(fmt::format("{} {}", part.subject.serial, part.subject.uuid));
  throw InputError(
      parts.empty()
          ? fmt::format("--device: '{}' is not a GPU with a serial or a UUID", device)
          : fmt::format("--device: '{}' matches {}; give the serial or the UUID of one:\n{}",
                        device, counted(parts.size(), "GPU"), fmt::join(names, "\n")));
}

}  // namespace

std::span<const Option> bundle_options() {
  static const std::vector<Option> table{
      text_flag("device", "SERIAL", "The GPU: its serial or its UUID"),
      text_flag("output", "FILE", "The archive to write; its name must end in .tar.gz")};
  return table;
}

int make_bundle(std::span<const std::string> paths, const GivenOptions& flags) {
  const Fields settings = resolve_settings(bundle_options(), std::array{&flags});
  if (!settings.has("device") || !settings.has("output"))
    throw InputError("bundle needs --device SERIAL and -o FILE.tar.gz");
  const std::string& place = settings.text("output");
  if (!lower_case(place).ends_with(".tar.gz") && !lower_case(place).ends_with(".tgz"))
    throw InputError(fmt::format("-o: a bundle is a tar.gz archive, so name it {}.tar.gz", place));

  // Each run is read once, since it may come from a pipe. Only those that name the GPU are kept.
  const std::string wanted = lower_case(trim(settings.text("device")));
  std::vector<Evidence> runs;
  const auto keep = [&](Evidence& run) {
    fleet::forget_processes(run);
    if (fleet::may_have_gpu(run.plan, wanted)) runs.push_back(run);
  };
  const Histories all(paths, {.on_run = keep}, files_named_in(settings));
  const fleet::PartHistory part = the_gpu_named(all, wanted);
  std::erase_if(runs, [&](const Evidence& run) {
    return std::ranges::none_of(part.visits, [&](const fleet::Visit& visit) {
      const fleet::Run& own = all.fleet.runs[visit.run];
      return all.fleet.texts[own.name] == run.plan.run_id && own.started == run.plan.start_time();
    });
  });
  std::ranges::stable_sort(runs, {}, [](const Evidence& run) { return run.plan.start_time(); });
  for (Evidence& run : runs) run = fleet::for_vendor(std::move(run), part.subject);

  const std::vector<std::string> commands = commands_for(part, runs);
  std::map<std::string, std::string> files{
      {"summary.txt", return_summary(all.fleet, part, runs, commands)},
      {"history.txt", history_text(all.fleet, part, {})},
      {"kernel.log", fleet::kernel_lines(runs)}};
  if (!commands.empty())
    files["reproduce.sh"] = fmt::format(
        "#!/bin/sh\n# Exits with 0 only if no fault shows.\nstatus=0\n{} || status=$?\nexit "
        "$status\n",
        fmt::join(commands, " || status=$?\n"));
  for (const Evidence& run : runs) files["journals/" + journal_name(run.plan)] = journal_text(run);

  std::string folder = "hotsoak-" + part.name();
  std::ranges::replace_if(
      folder, [](unsigned char letter) { return std::isalnum(letter) == 0 && letter != '-'; }, '_');
  write_to(place, fleet::packed(folder, files));
  write_standard_output(
      wrap("", fmt::format("{}: {} of {}{}. Read summary.txt in it before you send it.", place,
                           counted(runs.size(), "run"), part.name(),
                           commands.empty() ? ", none of which shows a fault" : "")));
  return exit_code::pass;
}

}  // namespace hotsoak
