#include "cli/commands/manual/man_page.hpp"

#include <fmt/format.h>

#include <map>
#include <set>

#include "base/text.hpp"
#include "cli/commands/listing.hpp"
#include "cli/commands/version.hpp"
#include "cli/parser/option_help.hpp"

namespace hotsoak {
namespace {

constexpr std::string_view description =
    "hotsoak loads each GPU and the CPU, verifies every answer, and compares each rate with a "
    "reference. A test that is skipped, crashes or hangs never counts as a pass. With no command "
    "it runs check. Results go to standard output, progress to standard error, and a journal to "
    "hotsoak-results.";

constexpr std::string_view fixed_sections = R"(.SH EXIT STATUS
.TP
.B 0
Pass: every case ran, was verified, and met its reference if it has one.
.TP
.B 1
Fail: a device was wrong, slow or unhealthy, or it crashed or hung.
.TP
.B 2
A bad option or file, or an output that cannot be written.
.TP
.B 3
Inconclusive: a case was unsupported or did not run.
.TP
.B 128+N
Ended by signal N, after saving.
.SH ENVIRONMENT
.TP
.B CUDA_VISIBLE_DEVICES, ROCR_VISIBLE_DEVICES, HIP_VISIBLE_DEVICES
The GPUs that are granted, and their numbers.
.TP
.B HOTSOAK_NODE, HOTSOAK_JOB_ID
The host's name and the job's id in results, in place of the scheduler's.
.TP
.B HOTSOAK_REFERENCES
Another table of reference rates.
.TP
.B HOTSOAK_FIO
Another fio, for the disk workload.
.TP
.B HOTSOAK_MNIST_URL
Another mirror of MNIST.
.TP
.B HOTSOAK_SYSTEM_ROOT
Another root for /sys, /proc and /dev.
.TP
.B NO_COLOR
Print no colour.
.SH FILES
All but the first are under the installation's prefix.
.TP
.I hotsoak\-results/
A journal for each run.
.TP
.I share/doc/hotsoak/
The manual, from README.md on.
.TP
.I share/hotsoak/profiles/
The profiles, which are suites.
.TP
.I share/hotsoak/deploy/
Files for Slurm, ReFrame and Kubernetes.
)";

/// Text as text: roff would set hyphens and quotes that a shell does not take. Long lists
/// of choices get places to break.
std::string escaped(std::string_view text) {
  const std::map<char, std::string_view> special{{'\\', "\\e"},  {'-', "\\-"},   {'\'', "\\(aq"},
                                                 {'`', "\\(ga"}, {'^', "\\(ha"}, {'~', "\\(ti"},
                                                 {'"', "\\(dq"}, {'|', "|\\:"},  {',', ",\\:"}};
  std::string result = text.starts_with('.') ? "\\&" : "";
  for (const char letter : text) {
    const auto found = special.find(letter);
    result += found == special.end() ? std::string_view(&letter, 1) : found->second;
  }
  return result;
}

std::string item(std::string_view tag, std::string_view text) {
  return fmt::format(".TP\n\\fB{}\\fR\n{}\n", escaped(tag), escaped(text));
}

std::string options_roff(std::span<const Option> options) {
  std::string roff;
  for (const Option& option : options) {
    roff += item(usage_of(option) + (option.alias.empty() ? "" : ", " + flag_of(option.alias)),
                 help_of(option));
  }
  return roff;
}

std::string commands_roff() {
  std::string roff = ".SH COMMANDS\n";
  std::string shared = fmt::format(".SH OPTIONS OF CHECK AND RUN\n{}\n", escaped(sweeps_help));
  std::set<std::string_view> shown;
  for (const CommandRow& command : commands()) {
    roff += fmt::format(".SS {}\n{}.\n", escaped(command.name), escaped(command.summary));
    if (command.is_other_tool) roff += "Its \\fB\\-\\-help\\fR lists them.\n";
    if (command.is_other_tool || command.groups.empty()) continue;
    roff += options_roff(command.groups.front().options);
    for (const OptionGroup& group : std::span(command.groups).subspan(1)) {
      if (shown.insert(group.heading).second)
        shared += fmt::format(".SS {}\n{}", group.heading, options_roff(group.options));
    }
  }
  return roff + shared;
}

std::string workloads_roff() {
  std::string roff = ".SH WORKLOADS\n";
  for (const Workload& workload : catalogue()) {
    roff += fmt::format(".SS {}\n{}.\nCounts {}.\nChecks {}.\n{}", escaped(workload.name),
                        escaped(workload.summary), escaped(workload.counts),
                        escaped(workload.check), options_roff(workload.options));
  }
  return roff;
}

}  // namespace

std::string man_page() {
  std::string synopsis;
  std::string examples;
  for (const CommandRow& command : commands()) {
    synopsis += fmt::format("{}.B hotsoak\n{}\n", synopsis.empty() ? "" : ".br\n",
                            escaped(command.synopsis()));
    for (const Example& example : command.examples)
      examples += item(fmt::format("hotsoak {}", example.arguments), example.purpose);
  }
  // Hyphenation would break flags, and justifying cannot cope with long lists of choices.
  return fmt::format(
      ".TH HOTSOAK 1 \"{}\" \"hotsoak {}\" \"User Commands\"\n.nh\n.ad l\n"
      ".SH NAME\nhotsoak \\- {}\n.SH SYNOPSIS\n{}.SH DESCRIPTION\n{}\n{}{}{}.SH EXAMPLES\n{}",
      built_commit().date, HOTSOAK_VERSION, lower_case(program_summary), synopsis,
      escaped(description), commands_roff(), workloads_roff(), fixed_sections, examples);
}

}  // namespace hotsoak
