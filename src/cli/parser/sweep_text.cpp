#include "cli/parser/sweep_text.hpp"

#include <fmt/format.h>

#include "base/errors.hpp"
#include "base/text.hpp"

namespace hotsoak {
namespace {

std::uint64_t end_of_range(const Option& option, const std::string& text) {
  if (option.kind == OptionKind::bytes) return parse_bytes(text).count;
  if (option.kind != OptionKind::count)
    throw InputError("only sizes and counts take a range; list the values with commas");
  return static_cast<std::uint64_t>(std::max<std::int64_t>(parse_count(text), 0));
}

void add_range(const Option& option, const std::string& range, std::vector<std::string>& values) {
  const std::size_t dots = range.find("..");
  const std::uint64_t first = end_of_range(option, range.substr(0, dots));
  const std::uint64_t last = end_of_range(option, range.substr(dots + 2));
  if (first == 0 || last < first)
    throw InputError(
        fmt::format("'{}' must rise from at least 1, since a range doubles: 8..128", range));
  for (std::uint64_t value = first; value < last; value += std::min(value, last - value))
    values.push_back(std::to_string(value));
  values.push_back(std::to_string(last));
}

/// A piece with a leading zero, as in `4,096`, shows that the comma was part of one number.
bool looks_like_thousands(const std::string& value) {
  return value.size() > 1 && value[0] == '0' &&
         std::isdigit(static_cast<unsigned char>(value[1])) != 0;
}

}  // namespace

std::vector<std::string> sweep_of(const Option& option, const std::string& text) try {
  std::vector<std::string> values;
  for (const std::string& piece : split(text, ',')) {
    if (!values.empty() && looks_like_thousands(piece))
      throw InputError(
          fmt::format("a comma makes a sweep, so write '{}' as 4096 or 0.05 are written", text));
    if (piece.find("..") == std::string::npos) {
      values.push_back(piece);
    } else {
      add_range(option, piece, values);
    }
  }
  return values;
} catch (const InputError& error) {
  throw InputError(fmt::format("{}: {}", flag_of(option.name), error.what()));
}

}  // namespace hotsoak
