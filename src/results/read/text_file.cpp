#include "results/read/text_file.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <cerrno>
#include <utility>

#include "base/errors.hpp"
#include "base/text.hpp"
#include "base/units.hpp"

namespace hotsoak::fleet {
namespace {

constexpr std::size_t block_size = 1U << 16U;
/// Generous, because a journal holds the whole plan of a run on one line.
constexpr Bytes longest_line = mebibytes(256);

InputError cannot_read(const std::string& name) {
  return InputError{fmt::format("cannot read {}: {}; check the path", name,
                                std::generic_category().message(errno))};
}

/// Removes the colour codes that a capture of a terminal contains.
std::string without_colours(std::string_view text) {
  std::string plain;
  for (std::size_t at = 0; (at = text.find("\x1b[")) != std::string_view::npos;) {
    plain += text.substr(0, at);
    const std::size_t last = text.find_first_not_of("0123456789;?", at + 2);
    text = last == std::string_view::npos ? "" : text.substr(last + 1);
  }
  return plain.append(text);
}

/// Text has no zero bytes, except that a crash can leave one stretch of them.
bool looks_binary(std::string_view head) {
  const std::size_t zero = head.find('\0');
  if (zero == std::string_view::npos) return false;
  return head.find('\0', head.find_first_not_of('\0', zero)) != std::string_view::npos ||
         std::ranges::any_of(head, [](char letter) { return letter > 0 && letter < '\t'; });
}

}  // namespace

TextFile::TextFile(const std::filesystem::path& path)
    : name_(path.string()), file_(std::fopen(path.c_str(), "re"), std::fclose) {
  if (!file_) throw cannot_read(name_);
  std::string block = read_bytes(block_size);
  encoding_ = declared_encoding(block);
  append(std::move(block));
  is_binary_ = looks_binary(std::string_view(buffer_).substr(0, 512));
}

std::string TextFile::read_bytes(std::size_t count) {
  std::string bytes(count, '\0');
  bytes.resize(std::fread(bytes.data(), 1, count, file_.get()));
  if (std::ferror(file_.get()) != 0) throw cannot_read(name_);
  return bytes;
}

void TextFile::append(std::string block) {
  // UTF-16 has to be converted before its line ends can be found. Other text waits for `cleaned`.
  if (encoding_ != Encoding::utf8) {
    if (ends_within_pair(block, encoding_)) block += read_bytes(2);
    block = to_utf8(block, encoding_);
  }
  const std::size_t old_size = buffer_.size();
  buffer_ += block;
  if (!after_return_ && buffer_.find('\r', old_size) == std::string::npos) return;
  std::size_t kept = old_size;
  for (std::size_t at = old_size; at < buffer_.size(); ++at) {
    const char letter = buffer_[at];
    if (letter != '\n' || !after_return_) buffer_[kept++] = letter == '\r' ? '\n' : letter;
    after_return_ = letter == '\r';
  }
  buffer_.resize(kept);
}

std::optional<Line> TextFile::next() {
  std::size_t end = buffer_.find('\n', start_);
  while (end == std::string::npos && std::feof(file_.get()) == 0) {
    buffer_.erase(0, std::exchange(start_, 0));
    const std::size_t searched = buffer_.size();
    if (searched > longest_line.count)
      throw InputError(fmt::format("{}:{}: the line is over the limit of {}", name_, number_ + 1,
                                   format_bytes(longest_line)));
    append(read_bytes(block_size));
    end = buffer_.find('\n', searched);
  }
  if (start_ >= buffer_.size()) return std::nullopt;
  const std::string_view text = std::string_view(buffer_).substr(start_, end - start_);
  start_ += text.size() + 1;
  return Line{.text = cleaned(text), .number = ++number_, .is_ended = end != std::string::npos};
}

std::string_view TextFile::cleaned(std::string_view text) {
  // A crash can pad a file with zeros, and DOS ends one with Ctrl-Z.
  while (text.ends_with('\0') || text.ends_with('\x1a')) text.remove_suffix(1);
  if (is_ascii(text) && text.find('\x1b') == std::string_view::npos) return text;
  recoded_ = without_colours(with_plain_spaces(to_utf8(text, Encoding::utf8)));
  return recoded_;
}

}  // namespace hotsoak::fleet
