#pragma once

#include <filesystem>
#include <optional>
#include <string>
#include <string_view>

#include "platform/files.hpp"

namespace hotsoak::fleet {

struct Line {
  std::string_view text;
  /// From 1.
  std::size_t number = 0;
  /// False if the file stops within it.
  bool is_ended = true;
};

/// The lines of a file of any size as UTF-8, whether it is that, UTF-16 or Latin-1, and whatever
/// ends them. Throws InputError.
class TextFile {
 public:
  explicit TextFile(const std::filesystem::path& path);

  /// Such as an archive or a spreadsheet's own format.
  [[nodiscard]] bool is_binary() const { return is_binary_; }
  /// Valid until the next call.
  std::optional<Line> next();

 private:
  enum class Encoding : std::uint8_t { bytes, utf16_little, utf16_big };

  std::string read_block();
  void append(const std::string& block);
  std::string_view cleaned(std::string_view text);

  std::string name_;
  File file_;
  Encoding encoding_ = Encoding::bytes;
  bool is_binary_ = false;
  std::string buffer_;
  std::size_t start_ = 0;
  std::size_t number_ = 0;
  bool after_return_ = false;
  char32_t high_surrogate_ = 0;
  std::string recoded_;
};

}  // namespace hotsoak::fleet
