#include "cli/commands/hints.hpp"

#include <fmt/format.h>
#include <fmt/ranges.h>

#include <algorithm>
#include <map>

#include "base/errors.hpp"
#include "base/spelling.hpp"
#include "base/text.hpp"

namespace hotsoak {
namespace {

using Guesses = std::map<std::string_view, std::string_view>;

std::string guess_from(const Guesses& guesses, const std::string& word) {
  const auto found = guesses.find(lower_case(word));
  return found == guesses.end() ? "" : std::string(found->second);
}

template <class Names>
std::string did_you_mean(const Names& names) {
  return names.empty() ? "" : fmt::format("did you mean '{}'?", fmt::join(names, "' or '"));
}

std::string did_you_mean_one(const std::string& name) {
  return name.empty() ? "" : did_you_mean(std::array{name});
}

constexpr std::string_view group_prefix = "group:";

/// A workload's name comes before a group's. `memory` is both, so the group is `group:memory`.
Workloads matching(const std::string& word) {
  const std::string name = lower_case(word);
  Workloads found;
  for (const Workload& workload : catalogue()) {
    if (canonical_key(workload.name) == canonical_key(word)) return {&workload};
    if (name == workload.group || name == fmt::format("{}{}", group_prefix, workload.group))
      found.push_back(&workload);
  }
  return found;
}

bool is_profile(const std::string& word) { return std::ranges::count(profile_names(), word) > 0; }

bool is_suite(const std::string& word) { return word.ends_with(".yaml") || word.ends_with(".yml"); }

/// What other tools call our workloads.
std::string usual_name_for(const std::string& word) {
  return guess_from({{"matmul", "gemm"},
                     {"convolution", "conv"},
                     {"einsum", "attention"},
                     {"sparse", "spmm"},
                     {"stream", "memory"},
                     {"hbm", "memory"},
                     {"bandwidth", "memory' or 'transfer"},
                     {"pcie", "transfer"},
                     {"nvlink", "peer-copy"},
                     {"p2p", "peer-copy"},
                     {"nccl", "allreduce"},
                     {"perftest", "nic"},
                     {"rdma", "nic"},
                     {"infiniband", "nic"},
                     {"fio", "disk"}},
                    word);
}

std::string hint_for_workload(const std::string& word) {
  if (!word.empty() && std::isdigit(static_cast<unsigned char>(word.front())) != 0)
    return "to give an option several values, join them with commas and no spaces";
  if (is_suite(word)) return did_you_mean_one("run --config " + word);
  if (is_profile(word)) return did_you_mean_one("check --profile " + word);
  if (word == "all") return "'hotsoak check' runs all that apply";
  if (const std::string name = usual_name_for(word); !name.empty()) return did_you_mean_one(name);
  std::vector<std::string> known;
  std::vector<std::string_view> longer;
  for (const Workload& workload : catalogue()) {
    known.emplace_back(workload.name);
    if (word.size() > 2 && workload.name.find(lower_case(word)) != std::string_view::npos)
      longer.push_back(workload.name);
  }
  if (!longer.empty()) return did_you_mean(longer);
  return suggest_close(word, known).value_or("see 'hotsoak list'");
}

/// Of the workloads' options, only those of the chosen ones, if there are any.
std::vector<std::string> flags_of(const CommandRow& command,
                                  std::span<const std::string> operands) {
  std::vector<std::string> flags{"--help"};
  for (const Option& option : command.options()) flags.push_back(flag_of(option.name));
  if (!command.runs_workloads) return flags;
  Workloads chosen;
  for (const std::string& list : operands) {
    for (const std::string& word : split(list, ','))
      std::ranges::copy(matching(word), std::back_inserter(chosen));
  }
  for (const Workload& workload : catalogue()) {
    if (!chosen.empty() && std::ranges::count(chosen, &workload) == 0) continue;
    for (const Option& option : workload.options) flags.push_back(flag_of(option.name));
  }
  return flags;
}

std::string hint_for_habit(const CommandRow& command, const std::string& flag) {
  if (command.name == "report") return did_you_mean_one(guess_from({{"--html", "-o"}}, flag));
  if (!command.runs_workloads) return "";
  constexpr std::string_view outputs =
      "--json and --csv write results, and 'hotsoak report hotsoak-results -o FILE' a page";
  constexpr std::string_view devices = "--device chooses GPUs, and --expect-gpus counts them";
  return guess_from({{"-o", outputs},
                     {"--output", outputs},
                     {"--html", outputs},
                     {"--gpu", devices},
                     {"--all-gpus", devices},
                     {"--cpu", "did you mean '--device cpu'?"},
                     {"-v", "did you mean '--verbose' or 'hotsoak --version'?"},
                     {"--time", "--duration is each case's length, and --total-time the run's"},
                     {"--only", "'hotsoak run NAME...' runs only the workloads that you name"},
                     {"--exclude", "did you mean 'check --skip'?"},
                     {"--config", "did you mean '--profile FILE' or 'run --config FILE'?"}},
                    flag);
}

/// `--numa` for `--numa-node`, and `--batch-size` for `--batch`.
std::string hint_for_part(const std::string& flag, std::vector<std::string> known) {
  std::erase_if(known, [&](const std::string& other) {
    return !other.starts_with(flag + '-') && !flag.starts_with(other + '-');
  });
  std::ranges::sort(known);
  known.erase(std::ranges::unique(known).begin(), known.end());
  return did_you_mean(known);
}

std::string hint_for_owner(const std::string& flag, bool among_other_tools) {
  if (!flag.starts_with("--")) return "";
  for (const CommandRow& other : commands()) {
    if (other.is_other_tool == among_other_tools &&
        find_option(other.options(), canonical_key(flag.substr(2))) != nullptr &&
        flag.find('_') == std::string::npos)
      return fmt::format("it is an option of 'hotsoak {}'", other.name);
  }
  return "";
}

std::string hint_for_flag(const CommandRow& command, const std::string& flag,
                          std::span<const std::string> operands) {
  const std::vector<std::string> known = flags_of(command, operands);
  for (const std::string& hint :
       {hint_for_habit(command, flag), hint_for_part(flag, known), hint_for_owner(flag, false),
        hint_for_owner(flag, true), suggest_close(flag, known).value_or("")}) {
    if (!hint.empty()) return hint;
  }
  return "";
}

std::string hint_for_word(const std::string& word) {
  if (is_profile(word) || is_suite(word)) return did_you_mean_one("check --profile " + word);
  return matching(word).empty() ? "" : did_you_mean_one("run " + word);
}

}  // namespace

Workloads workloads_named(std::span<const std::string> words) {
  Workloads named;
  for (const std::string& list : words) {
    for (const std::string& word : split(list, ',')) {
      const Workloads found = matching(word);
      if (found.empty())
        throw InputError(fmt::format("unknown workload '{}'; {}", word, hint_for_workload(word)));
      named.insert(named.end(), found.begin(), found.end());
    }
  }
  return named;
}

std::vector<std::string> ambiguities_in(const std::string& list) {
  std::vector<std::string> notes;
  for (const std::string& word : split(lower_case(list), ',')) {
    const std::string group = fmt::format("{}{}", group_prefix, word);
    const Workloads members = matching(group);
    if (members.empty() || members == matching(word)) continue;
    std::vector<std::string_view> names;
    for (const Workload* member : members) names.push_back(member->name);
    notes.push_back(fmt::format("'{}' means only that workload; write '{}' for its group ({})",
                                word, group, fmt::join(names, ", ")));
  }
  return notes;
}

std::string hint_for_command(const std::string& word) {
  if (std::string hint = hint_for_word(word); !hint.empty()) return hint;
  const std::string guess = guess_from(
      {{"test", "check"}, {"bench", "run"}, {"benchmark", "run"}, {"compare", "report --compare"}},
      word);
  if (!guess.empty()) return did_you_mean_one(guess);
  std::vector<std::string> known;
  for (const CommandRow& command : commands()) known.emplace_back(command.name);
  return suggest(word, known);
}

std::string hint_for_argument(const CommandRow& command, const std::string& word,
                              std::span<const std::string> operands) {
  const std::string hint =
      word.starts_with('-') ? hint_for_flag(command, word, operands) : hint_for_word(word);
  return hint.empty() ? fmt::format("see 'hotsoak {} --help'", command.name) : hint;
}

}  // namespace hotsoak
