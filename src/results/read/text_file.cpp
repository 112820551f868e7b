#include "results/read/text_file.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <array>
#include <bit>
#include <cerrno>
#include <utility>

#include "base/errors.hpp"
#include "base/units.hpp"

namespace hotsoak::fleet {
namespace {

constexpr std::size_t block_size = 1U << 16U;
/// The plan of a vast sweep is one line.
constexpr Bytes longest_line = mebibytes(256);

InputError cannot_read(const std::string& name) {
  return InputError{fmt::format("cannot read {}: {}; check the path", name,
                                std::generic_category().message(errno))};
}

void append_utf8(std::string& text, char32_t code) {
  if (code < 0x80) {
    text += static_cast<char>(code);
    return;
  }
  constexpr std::array<char32_t, 4> leads{0, 0xc0, 0xe0, 0xf0};
  unsigned tail = 1 + (code >= 0x800 ? 1U : 0U) + (code >= 0x10000 ? 1U : 0U);
  text += static_cast<char>(leads.at(tail) | (code >> (6 * tail)));
  while (tail-- > 0) text += static_cast<char>(0x80U | ((code >> (6 * tail)) & 0x3fU));
}

/// A capture of a terminal has them.
std::string without_colours(std::string_view text) {
  std::string plain;
  for (std::size_t at = 0; (at = text.find("\x1b[")) != std::string_view::npos;) {
    plain += text.substr(0, at);
    const std::size_t last = text.find_first_not_of("0123456789;?", at + 2);
    text = last == std::string_view::npos ? "" : text.substr(last + 1);
  }
  return plain.append(text);
}

bool is_utf8(std::string_view text) {
  int owed = 0;
  for (const char letter : text) {
    const int ones = std::countl_one(static_cast<unsigned char>(letter));
    if ((owed > 0) != (ones == 1) || ones > 4) return false;
    owed = ones == 1 ? owed - 1 : std::max(ones - 1, 0);
  }
  return owed == 0;
}

}  // namespace

TextFile::TextFile(const std::filesystem::path& path)
    : name_(path.string()), file_(std::fopen(path.c_str(), "re"), std::fclose) {
  if (!file_) throw cannot_read(name_);
  const std::string block = read_block();
  const auto zero_at = [&](std::size_t at) { return at < block.size() && block[at] == '\0'; };
  if (block.starts_with("\xff\xfe") || (!zero_at(0) && zero_at(1) && !zero_at(2) && zero_at(3)))
    encoding_ = Encoding::utf16_little;
  if (block.starts_with("\xfe\xff") || (zero_at(0) && !zero_at(1) && zero_at(2) && !zero_at(3)))
    encoding_ = Encoding::utf16_big;
  append(block);
  // Zeros alone are what a crash can leave of a text file.
  const std::string_view head = std::string_view(buffer_).substr(0, 512);
  is_binary_ = head.find('\0') != std::string_view::npos &&
               std::ranges::any_of(head, [](char letter) { return letter > 0 && letter < '\t'; });
}

std::string TextFile::read_block() {
  std::string block(block_size, '\0');
  block.resize(std::fread(block.data(), 1, block.size(), file_.get()));
  if (std::ferror(file_.get()) != 0) throw cannot_read(name_);
  return block;
}

void TextFile::append(const std::string& block) {
  const std::size_t old_size = buffer_.size();
  if (encoding_ == Encoding::bytes) buffer_ += block;
  const std::size_t high = encoding_ == Encoding::utf16_big ? 0 : 1;
  for (std::size_t at = 0; encoding_ != Encoding::bytes && at + 1 < block.size(); at += 2) {
    const char32_t unit = (char32_t{static_cast<unsigned char>(block[at + high])} << 8U) |
                          static_cast<unsigned char>(block[at + 1 - high]);
    if (unit >> 10U == 0x36) {
      high_surrogate_ = unit & 0x3ffU;
    } else {
      append_utf8(buffer_, unit >> 10U == 0x37
                               ? 0x10000 + (high_surrogate_ << 10U) + (unit & 0x3ffU)
                               : unit);
    }
  }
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
    append(read_block());
    end = buffer_.find('\n', searched);
  }
  if (start_ >= buffer_.size()) return std::nullopt;
  const std::string_view text = std::string_view(buffer_).substr(start_, end - start_);
  start_ += text.size() + 1;
  return Line{.text = cleaned(text), .number = ++number_, .is_ended = end != std::string::npos};
}

std::string_view TextFile::cleaned(std::string_view text) {
  // What a crash pads a file with, and what DOS ends one with.
  while (text.ends_with('\0') || text.ends_with('\x1a')) text.remove_suffix(1);
  unsigned char bits = 0;
  for (const char letter : text) bits |= static_cast<unsigned char>(letter);
  if (bits < 0x80 && text.find('\x1b') == std::string_view::npos) return text;
  // Each of several joined files can have its mark.
  if (text.starts_with("\xef\xbb\xbf")) text.remove_prefix(3);
  recoded_.clear();
  if (is_utf8(text)) {
    recoded_ = text;
  } else {
    for (const char letter : text) append_utf8(recoded_, static_cast<unsigned char>(letter));
  }
  // No-break spaces, wide and narrow.
  for (const std::string_view space : {"\xc2\xa0", "\xe2\x80\xaf"}) {
    std::string plain;
    std::string_view rest = recoded_;
    for (std::size_t at = 0; (at = rest.find(space)) != std::string_view::npos;
         rest.remove_prefix(at + space.size()))
      plain.append(rest.substr(0, at)).push_back(' ');
    recoded_ = plain.append(rest);
  }
  recoded_ = without_colours(recoded_);
  return recoded_;
}

}  // namespace hotsoak::fleet
