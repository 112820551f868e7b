#include "cli/commands/manual/completion.hpp"

#include <fmt/format.h>
#include <fmt/ranges.h>

#include <map>

#include "base/errors.hpp"
#include "base/text.hpp"
#include "cli/commands/command_table.hpp"
#include "cli/parser/option_help.hpp"
#include "judge/rule.hpp"
#include "plan/policy.hpp"
#include "workloads/workload.hpp"

namespace hotsoak {
namespace {

/// Decides what to offer, in the language that bash and zsh share.
constexpr std::string_view offering = R"sh(
# Given the words up to the cursor, sets rows or paths, and lead to the part of the last word that
# is settled: `--dtype=fp32,`.
_hotsoak_offer() {
  local command=${1##*/} flag='' scope found=''
  local -a scopes=()
  shift
  case $command in
    torch-hammer | gpubench | gpu-benchmark) ;;
    *)
      if [[ $1 == -* ]]; then
        command=check
        [[ $# -gt 1 ]] || rows+=('--version:Name the commit and the back ends')
      elif [[ $# -eq 1 ]]; then
        _hotsoak_table 'help operands'
        return
      else
        command=$1
        shift
      fi
      ;;
  esac
  while [[ $# -gt 1 ]]; do
    if [[ $command == run && $1 != -* ]] && _hotsoak_table "workload $1"; then scopes+=("$1"); fi
    flag=$1
    shift
  done
  if [[ $1 == --*=* ]]; then flag=${1%%=*} lead=${1%%=*}=; fi
  # With no workload named, any one's flags may apply; they are too many to list unasked.
  if [[ ($command == run || $command == check) && ${#scopes[@]} -eq 0 && $1 != -- && $1 != - ]]; then
    scopes=(any)
  fi
  scopes+=("$command")
  if [[ $flag == -* && ($1 != -* || -n $lead) ]]; then
    for scope in "${scopes[@]}"; do
      if _hotsoak_table "$scope $flag"; then found=yes; fi
    done
  fi
  if [[ -z $found ]] && { [[ $1 == -* ]] || ! _hotsoak_table "$command operands"; }; then
    for scope in "${scopes[@]}"; do _hotsoak_table "$scope flags"; done
    rows+=('--help:Describe the command')
  fi
  if [[ -z $paths && $1 == *,* ]]; then lead=${1%,*},; fi
}
)sh";

constexpr std::string_view bash_adapter = R"sh(
_hotsoak() {
  local line=${COMP_LINE:0:COMP_POINT} lead='' paths='' row current kept
  local -a words=() rows=()
  # COMP_WORDS is split at = and : too. Backslashes do quote spaces here.
  # shellcheck disable=SC2162
  read -a words <<<"$line"
  if [[ $line == *[!\\][[:space:]] ]]; then words+=(''); fi
  current=${words[${#words[@]} - 1]}
  _hotsoak_offer "${words[@]}"
  # Readline replaces only what follows the last = or :.
  kept=${current%"$2"}
  COMPREPLY=()
  for row in "${rows[@]}"; do
    row=$lead${row%%:*}
    if [[ $row == "$current"* ]]; then COMPREPLY+=("${row#"$kept"}"); fi
  done
  case $paths in
    files) compopt -o default ;;
    folders) compopt -o dirnames ;;
  esac
}

complete -F _hotsoak hotsoak torch-hammer gpubench gpu-benchmark
)sh";

constexpr std::string_view zsh_adapter = R"sh(
_hotsoak() {
  local lead='' paths=''
  local -a rows=()
  _hotsoak_offer "${(@)words[1,CURRENT-1]}" "$PREFIX"
  compset -p ${#lead}
  if (( $#rows )) && _describe hotsoak rows; then return; fi
  case $paths in
    (files) _files ;;
    (folders) _files -/ ;;
    (*) return 1 ;;
  esac
}

if [[ $zsh_eval_context[-1] == loadautofunc ]]; then
  _hotsoak "$@"
else
  compdef _hotsoak hotsoak torch-hammer gpubench gpu-benchmark
fi
)sh";

/// What can stand at one place of a command line.
struct Offer {
  /// Each word's description, which may be empty.
  std::map<std::string, std::string_view> words;
  /// `files`, `folders` or nothing, for where no word fits.
  std::string_view paths;

  void add(const auto& more) {
    for (const auto& word : more) words.emplace(word, "");
  }
};

using Table = std::map<std::string, Offer>;

void offer_workloads(Offer& offer) {
  for (const Workload& workload : catalogue()) offer.words.emplace(workload.name, workload.summary);
}

void offer_values(const Option& option, Offer& offer) {
  if (option.kind != OptionKind::text) {
    offer.add(option.choices);
    return;
  }
  const std::string form = placeholder_of(option);
  if (form == "DIR") offer.paths = "folders";
  if (form.find("FILE") != std::string::npos || form == "PATH" || option.name == "profile")
    offer.paths = "files";
  if (form == "WORKLOADS") offer_workloads(offer);
  if (option.name == "profile") offer.add(profile_names());
  if (option.name == "device") offer.add(std::array{"cpu", "gpu"});
  if (option.name == "waive") offer.add(waivable_checks);
}

void add_options(std::string_view scope, std::span<const Option> options, Table& table) {
  for (const Option& option : options) {
    for (const std::string& flag :
         {flag_of(option.name), option.alias.empty() ? "" : flag_of(option.alias),
          std::string(short_flag_of(option))}) {
      if (flag.empty()) continue;
      table[fmt::format("{} flags", scope)].words.emplace(flag, option.help);
      if (option.kind != OptionKind::flag)
        offer_values(option, table[fmt::format("{} {}", scope, flag)]);
    }
  }
}

Offer operands_of(const CommandRow& command) {
  Offer offer;
  if (command.operands == Operands::workloads) offer_workloads(offer);
  if (command.operands == Operands::paths || command.operands == Operands::file)
    offer.paths = "files";
  if (command.operands == Operands::shell) offer.add(std::array{"bash", "zsh"});
  if (command.operands == Operands::codes) {
    for (const Rule* rule : all_rules()) offer.words.emplace(rule->code, name_of(rule->severity));
  }
  if (command.operands == Operands::command) {
    for (const CommandRow& other : commands()) offer.words.emplace(other.name, other.summary);
  }
  return offer;
}

Table make_table() {
  Table table;
  for (const CommandRow& command : commands()) {
    add_options(command.name, command.options(), table);
    if (command.operands != Operands::none)
      table[fmt::format("{} operands", command.name)] = operands_of(command);
  }
  for (const Workload& workload : catalogue()) {
    table[fmt::format("workload {}", workload.name)] = {};
    add_options(workload.name, workload.options, table);
    add_options("any", workload.options, table);
  }
  return table;
}

std::string in_quotes(std::string_view text) {
  std::string result = "'";
  for (const char letter : text) result += letter == '\'' ? R"('\'')" : std::string(1, letter);
  return result + '\'';
}

/// Places that offer the same share a branch.
std::string table_function(bool with_descriptions) {
  std::map<std::string, std::vector<std::string>> places_by_branch;
  for (const auto& [place, offer] : make_table()) {
    std::vector<std::string> rows;
    for (const auto& [word, description] : offer.words) {
      const bool is_described = with_descriptions && !description.empty();
      rows.push_back(in_quotes(is_described ? fmt::format("{}:{}", word, description) : word));
    }
    std::string branch = rows.empty() ? "" : fmt::format("rows+=({}); ", fmt::join(rows, " "));
    if (!offer.paths.empty()) branch += fmt::format("paths={} ", offer.paths);
    places_by_branch[branch].push_back(in_quotes(place));
  }
  std::string text =
      "# Generated by `hotsoak completion`, from the option tables.\n\n"
      "# Adds what can stand at a place to rows and paths. Fails if there is no such place.\n"
      "_hotsoak_table() {\n  case $1 in\n";
  for (const auto& [branch, places] : places_by_branch)
    text += fmt::format("    {}) {};;\n", fmt::join(places, " | "), branch);
  return text + "    *) return 1 ;;\n  esac\n  return 0\n}\n";
}

}  // namespace

std::string completion_script(std::span<const std::string> operands) {
  const std::string shell = operands.size() == 1 ? operands.front() : "";
  if (shell == "bash") return fmt::format("{}{}{}", table_function(false), offering, bash_adapter);
  if (shell != "zsh") throw InputError("completion needs one shell: bash or zsh");
  return fmt::format("#compdef hotsoak torch-hammer gpubench gpu-benchmark\n{}{}{}",
                     table_function(true), offering, zsh_adapter);
}

}  // namespace hotsoak
