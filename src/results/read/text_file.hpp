#pragma once

#include <filesystem>
#include <optional>
#include <string>
#include <string_view>

#include "base/encoding.hpp"
#include "platform/files.hpp"

namespace hotsoak::fleet {

struct Line {
  std::string_view text;
  /// Counted from 1.
  std::size_t number = 0;
  /// False for a last line that has no line end.
  bool is_ended = true;
};

/// Reads a file of any size, one line of UTF-8 at a time. Lines may end with LF, CRLF or CR, and
/// `to_utf8` says which encodings are read. Throws InputError.
class TextFile {
 public:
  explicit TextFile(const std::filesystem::path& path);

  /// True for an archive, a spreadsheet's own format, or UTF-16 with no byte-order mark.
  [[nodiscard]] bool is_binary() const { return is_binary_; }
  /// The next line, or nothing at the end. Its text is valid until the next call.
  std::optional<Line> next();

 private:
  std::string read_bytes(std::size_t count);
  void append(std::string block);
  std::string_view cleaned(std::string_view text);

  std::string name_;
  File file_;
  Encoding encoding_ = Encoding::utf8;
  bool is_binary_ = false;
  std::string buffer_;
  std::size_t start_ = 0;
  std::size_t number_ = 0;
  bool after_return_ = false;
  std::string recoded_;
};

}  // namespace hotsoak::fleet
