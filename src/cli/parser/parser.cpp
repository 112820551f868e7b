#include "cli/parser/parser.hpp"

#include <fmt/format.h>
#include <fmt/ranges.h>

#include <CLI/CLI.hpp>
#include <map>

#include "base/errors.hpp"
#include "base/text.hpp"
#include "cli/parser/option_help.hpp"

namespace hotsoak {
namespace {

std::string without_value(const std::string& word) { return word.substr(0, word.find('=')); }

/// The whole flag that `flag` abbreviates, or `flag` itself if it abbreviates none. CLI11 completes
/// only the names of subcommands.
std::string completed(const Syntax& syntax, const std::string& flag) {
  const std::string key = canonical_key(flag.substr(2));
  if (key.empty()) return flag;
  if (find_option(syntax.options, key) != nullptr) return flag_of(key);
  std::vector<std::string> longer = flags_in(syntax.abbreviable);
  std::erase_if(longer, [&](const std::string& whole) { return !whole.starts_with(flag_of(key)); });
  if (longer.size() > 1)
    throw InputError(fmt::format("{} could be any of {}", flag, fmt::join(longer, ", ")));
  return longer.empty() ? flag : longer.front();
}

class Parser {
 public:
  explicit Parser(const Syntax& syntax) : syntax_(&syntax) {
    app_.allow_extras();
    if (syntax.takes_operands)
      operands_ = app_.add_option("operands")->expected(1, -1)->allow_extra_args();
    for (const Option& option : syntax.options) {
      if (app_.get_option_no_throw(flag_of(option.name)) != nullptr) continue;
      add(option, option.name, short_flag_of(option));
      if (!option.alias.empty()) add(option, option.alias, "");
    }
  }

  ParsedArguments parse(std::span<const std::string> arguments) {
    const std::vector<std::string> words = with_whole_flags(arguments);
    ParsedArguments parsed;
    try {
      app_.parse(std::vector(words.rbegin(), words.rend()));
      parsed.flags = given_flags();
      if (const std::vector<std::string> leftovers = app_.remaining(); !leftovers.empty())
        parsed.unknown = without_value(leftovers.front());
    } catch (const CLI::CallForHelp&) {
      parsed.wants_help = true;
    } catch (const CLI::ArgumentMismatch&) {
      throw lacks_value(words.back());
    } catch (const CLI::ParseError& error) {
      throw InputError(fmt::format("{}; see 'hotsoak {} --help'", error.what(), syntax_->command));
    }
    if (operands_ != nullptr) parsed.operands = operands_->results();
    return parsed;
  }

 private:
  void add(const Option& option, std::string_view key, std::string_view letter) {
    const std::string names =
        letter.empty() ? flag_of(key) : fmt::format("{},{}", letter, flag_of(key));
    CLI::Option* added =
        option.kind == OptionKind::flag ? app_.add_flag(names) : app_.add_option(names);
    added->take_all();
    if (may_omit_value(option)) added->expected(0, 1)->default_str("-");
    meanings_[added] = {.option = &option, .key = key, .value = ""};
  }

  [[nodiscard]] std::vector<std::string> with_whole_flags(
      std::span<const std::string> arguments) const {
    std::vector<std::string> words(arguments.begin(), arguments.end());
    for (std::string& word : words) {
      if (word == "--") break;
      if (!word.starts_with("--")) continue;
      const std::string flag = without_value(word);
      // CLI11 would take the next word as the value of `--flag=`.
      if (word == flag + '=') throw lacks_value(flag);
      if (!syntax_->abbreviable.empty()) word.replace(0, flag.size(), completed(*syntax_, flag));
    }
    return words;
  }

  [[nodiscard]] std::vector<GivenFlag> given_flags() const {
    std::vector<GivenFlag> flags;
    std::map<const CLI::Option*, std::size_t> uses;
    for (const CLI::Option* used : app_.parse_order()) {
      if (used == operands_) continue;
      GivenFlag& flag = flags.emplace_back(meanings_.at(used));
      flag.value = used->results().at(uses[used]++);
      // `--json --dry-run` would otherwise run for real, and write a file of that name.
      if (flag.value.starts_with("--")) throw lacks_value(flag_of(flag.key));
    }
    return flags;
  }

  [[nodiscard]] InputError lacks_value(const std::string& flag) const {
    return InputError{
        fmt::format("{} needs a value; see 'hotsoak {} --help'", flag, syntax_->command)};
  }

  const Syntax* syntax_;
  CLI::App app_;
  const CLI::Option* operands_ = nullptr;
  std::map<const CLI::Option*, GivenFlag> meanings_;
};

}  // namespace

ParsedArguments parse_command_line(const Syntax& syntax, std::span<const std::string> arguments) {
  return Parser(syntax).parse(arguments);
}

}  // namespace hotsoak
