#pragma once

#include <string>
#include <string_view>
#include <vector>

namespace hotsoak::fleet {

inline constexpr std::size_t deepest_json = 64;

/// Throws InputError if one object has too many.
void require_few_keys(std::size_t keys);

/// Gathers the lines of one JSON document, and refuses one that is past a limit before the parser
/// spends memory on it.
class JsonText {
 public:
  /// Python's NaN and Infinity become null. Throws InputError, which names the limit.
  void add(std::string_view line);
  void clear();

  /// Whether a bracket or a comment has yet to be closed.
  [[nodiscard]] bool is_open() const { return !keys_.empty() || in_comment_; }
  [[nodiscard]] const std::string& text() const { return text_; }

 private:
  void take_punctuation(char letter);
  /// The place of its last character in the line.
  std::size_t end_of_comment(std::string_view line, std::size_t start);

  std::string text_;
  /// For each open bracket, the keys directly within it so far.
  std::vector<std::size_t> keys_;
  std::size_t values_ = 0;
  bool in_comment_ = false;
};

}  // namespace hotsoak::fleet
