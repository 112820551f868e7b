#include "cli/parser/parser.hpp"

#include <gmock/gmock.h>

#include "base/text.hpp"
#include "compat/flags.hpp"
#include "support/scratch.hpp"

namespace hotsoak::test {
namespace {

const compat::Tool made_up_tool{
    .name = "tool",
    .summary = "",
    .flags = {count_flag("size", "", "", -9), count_flag("size_limit", "", ""),
              switch_flag("pin", "", "no_pin"), text_flag("log_file", "FILE", "")},
    .additions = {switch_flag("logic", "")}};

/// The flags as `name=value ` in the order of their names.
std::string flags_read_from(std::string_view line) {
  std::string text;
  for (const auto& [name, given] :
       compat::read_flags(made_up_tool, split(line, ' ')).value_or(GivenOptions{}))
    text += name + '=' + given.values.at(0) + ' ';
  return text;
}

TEST(DropInFlags, BehaveAsInArgparse) {
  EXPECT_EQ(flags_read_from("--size 1 --size=-2"), "size=-2 ");
  EXPECT_EQ(flags_read_from("--size -1 --size-l=4"), "size=-1 size_limit=4 ");
  EXPECT_EQ(flags_read_from("--LOG_file A_b --logic"), "log_file=A_b logic=true ");
  EXPECT_EQ(flags_read_from("--log [a,b]=c"), "log_file=[a,b]=c ");
  EXPECT_EQ(flags_read_from("--pin --no-p"), "pin=false ");
  EXPECT_EQ(flags_read_from("--no-pin --pin"), "pin=true ");
  EXPECT_EQ(flags_read_from("--no-pin=false"), "pin=true ");
}

TEST(DropInFlags, MistakesAreNamed) {
  for (const auto& [line, message] : std::vector<std::pair<std::string, std::string>>{
           {"--si 1", "--si could be any of --size, --size-limit"},
           {"--logi", "tool does not take '--logi'; did you mean '--logic'?"},
           {"--pin word", "tool does not take 'word'"},
           {"--log-f", "--log-file needs a value"},
           {"--log-file --pin", "--log-file needs a value"},
           {"--log-file= word", "--log-file needs a value"},
           {"--size x --size 1", "--size: 'x'"}})
    EXPECT_THAT(refusal_of([&] { flags_read_from(line); }), testing::HasSubstr(message));
}

TEST(OwnFlags, AreNotAbbreviatedAndMixWithOperands) {
  const Syntax syntax{.command = "own", .options = made_up_tool.flags, .takes_operands = true};
  const ParsedArguments parsed = parse_command_line(syntax, split("a --size 1 b --pin c", ' '));
  EXPECT_THAT(parsed.operands, testing::ElementsAre("a", "b", "c"));
  EXPECT_EQ(parsed.flags.size(), 2U);
  EXPECT_EQ(parsed.unknown, std::nullopt);
  EXPECT_EQ(parse_command_line(syntax, split("--log=x", ' ')).unknown, "--log");
}

}  // namespace
}  // namespace hotsoak::test
