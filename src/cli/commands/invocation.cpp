#include "cli/commands/invocation.hpp"

#include <fmt/format.h>
#include <fmt/ranges.h>

#include <CLI/CLI.hpp>

#include "base/errors.hpp"
#include "base/text.hpp"
#include "cli/commands/hints.hpp"
#include "cli/parser/sweep_text.hpp"
#include "cli/terminal/ending.hpp"

namespace hotsoak {
namespace {

class Parser {
 public:
  explicit Parser(const CommandRow& command) : command_(&command) {
    app_.allow_extras();
    if (command.operands != Operands::none) app_.add_option("operands", parsed_.operands);
    for (const Option& option : command.options()) add(option, false);
    if (!command.runs_workloads) return;
    for (const Workload& workload : catalogue()) {
      for (const Option& option : workload.options) add(option, option.kind != OptionKind::text);
    }
  }

  Invocation parse(std::span<const std::string> arguments) {
    try {
      app_.parse(std::vector(arguments.rbegin(), arguments.rend()));
    } catch (const CLI::CallForHelp&) {
      const CLI::Option* operands = app_.get_option_no_throw("operands");
      return {.operands = operands == nullptr ? std::vector<std::string>() : operands->results(),
              .flags = {},
              .old_paths = {},
              .wants_help = true};
    } catch (const CLI::ArgumentMismatch&) {
      throw lacks_value(arguments.back());
    } catch (const CLI::ParseError& error) {
      throw InputError(fmt::format("{}; see 'hotsoak {} --help'", error.what(), command_->name));
    }
    if (const std::vector<std::string> leftovers = app_.remaining(); !leftovers.empty()) {
      const std::string word = leftovers.front().substr(0, leftovers.front().find('='));
      throw InputError(fmt::format("{} does not take '{}'; {}", command_->name, word,
                                   hint_for_argument(*command_, word, parsed_.operands)));
    }
    return std::move(parsed_);
  }

 private:
  void add(const Option& option, bool sweeps) {
    const std::string flag = flag_of(option.name);
    if (app_.get_option_no_throw(flag) != nullptr) return;
    if (option.name == "compare") {
      app_.add_option(flag, parsed_.old_paths)->allow_extra_args(false);
      return;
    }
    std::string names = option.alias.empty() ? flag : flag + ',' + flag_of(option.alias);
    if (const auto letter = short_flag_of(option); !letter.empty())
      names = fmt::format("{},{}", letter, names);
    const auto keep = [this, option, sweeps](const std::string& text) {
      take(option, text, sweeps);
    };
    CLI::Option* added = option.kind == OptionKind::flag
                             ? app_.add_flag(names)->each(keep)
                             : app_.add_option_function<std::string>(names, keep);
    added->take_last();
    if (may_omit_value(option)) added->expected(0, 1)->default_str("-");
  }

  void take(const Option& option, const std::string& text, bool sweeps) {
    const std::string flag = flag_of(option.name);
    const std::vector<std::string>& given = app_.get_option(flag)->results();
    // `--json --dry-run` would otherwise run for real, and write a file of that name.
    if (std::ranges::any_of(given, [](const std::string& one) { return one.starts_with("--"); }))
      throw lacks_value(flag);
    const bool is_a_list = (sweeps && option.kind != OptionKind::flag) || option.name == "device" ||
                           option.name == "waive" || option.name == "skip";
    if (is_a_list && given.front() != given.back()) {
      complain(fmt::format("only the last {} counts; for all of them, give {} {}", flag, flag,
                           fmt::join(given, ",")));
    }
    parsed_.flags[std::string(option.name)] = {
        .values = sweeps ? sweep_of(option, text) : std::vector{text}, .origin = flag};
  }

  [[nodiscard]] InputError lacks_value(const std::string& flag) const {
    return InputError{
        fmt::format("{} needs a value; see 'hotsoak {} --help'", flag, command_->name)};
  }

  const CommandRow* command_;
  CLI::App app_;
  Invocation parsed_;
};

}  // namespace

Invocation parse_arguments(const CommandRow& command, std::span<const std::string> arguments) {
  return Parser(command).parse(arguments);
}

}  // namespace hotsoak
