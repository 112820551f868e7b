#include "results/read/json_text.hpp"

#include <fmt/format.h>

#include "base/errors.hpp"
#include "base/units.hpp"

namespace hotsoak::fleet {
namespace {

constexpr Bytes largest_document = gibibytes(1);
/// A run of the most cases, each with a full timeline, has a fifth of this.
constexpr std::size_t most_values = 50'000'000;
/// An object keeps its keys in order, and so takes quadratic time to fill.
constexpr std::size_t most_keys = 20'000;

/// The length of the word for what is no number, which Python writes and JSON lacks; or 0.
std::size_t non_number_at(std::string_view text) {
  for (const std::string_view word : {"NaN", "Infinity", "-Infinity"}) {
    if (text.starts_with(word)) return word.size();
  }
  return 0;
}

std::size_t end_of_string(std::string_view line, std::size_t at) {
  for (++at; at < line.size() && line[at] != '"'; ++at) at += line[at] == '\\' ? 1U : 0U;
  return at;
}

}  // namespace

void require_few_keys(std::size_t keys) {
  if (keys > most_keys)
    throw InputError(fmt::format("an object of the JSON has over {} keys, the limit", most_keys));
}

void JsonText::add(std::string_view line) {
  if (text_.size() + line.size() >= largest_document.count)
    throw InputError("the JSON is over the limit of " + format_bytes(largest_document));
  std::size_t copied = 0;
  for (std::size_t at = in_comment_ ? end_of_comment(line, 0) + 1 : 0; at < line.size(); ++at) {
    switch (line[at]) {
      case '"': at = end_of_string(line, at); break;
      case '/':
        if (line.substr(at).starts_with("/*")) {
          at = end_of_comment(line, at + 2);
        } else if (line.substr(at).starts_with("//")) {
          at = line.size();
        }
        break;
      case 'N':
      case 'I':
      case '-':
        if (const std::size_t length = non_number_at(line.substr(at)); length > 0) {
          text_.append(line.substr(copied, at - copied)).append("null");
          copied = at + length;
          at = copied - 1;
        }
        break;
      default: take_punctuation(line[at]);
    }
  }
  text_.append(line.substr(copied)).push_back('\n');
}

void JsonText::clear() {
  text_.clear();
  keys_.clear();
  values_ = 0;
  in_comment_ = false;
}

void JsonText::take_punctuation(char letter) {
  const bool opens = letter == '{' || letter == '[';
  if ((opens || letter == ',') && ++values_ > most_values)
    throw InputError(fmt::format("the JSON has over {} values, the limit", most_values));
  if (opens) {
    keys_.push_back(0);
    if (keys_.size() > deepest_json)
      throw InputError(fmt::format("the JSON is nested over {} deep, the limit", deepest_json));
  } else if (!keys_.empty() && (letter == '}' || letter == ']')) {
    keys_.pop_back();
  } else if (!keys_.empty() && letter == ':') {
    require_few_keys(++keys_.back());
  }
}

std::size_t JsonText::end_of_comment(std::string_view line, std::size_t start) {
  const std::size_t close = line.find("*/", start);
  in_comment_ = close == std::string_view::npos;
  return in_comment_ ? line.size() : close + 1;
}

}  // namespace hotsoak::fleet
