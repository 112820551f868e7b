#include "base/encoding.hpp"

#include <gmock/gmock.h>

#include "base/text.hpp"
#include "results/read/text_file.hpp"
#include "support/scratch.hpp"

namespace hotsoak::test {
namespace {

std::string decoded(std::string_view bytes) { return to_utf8(bytes, declared_encoding(bytes)); }

std::string bytes_of(std::u16string_view text, Encoding encoding) {
  std::string bytes;
  for (const char16_t unit : text) {
    const auto high = static_cast<char>(unit >> 8U);
    const auto low = static_cast<char>(unit & 0xffU);
    bytes += encoding == Encoding::utf16_big ? std::string{high, low} : std::string{low, high};
  }
  return bytes;
}

TEST(Encodings, AMarkDeclaresTheEncodingAndIsDropped) {
  EXPECT_EQ(decoded("\ufeffé🔥"), "é🔥");
  for (const Encoding encoding : {Encoding::utf16_little, Encoding::utf16_big})
    EXPECT_EQ(decoded(bytes_of(u"\ufeffé🔥", encoding)), "é🔥");
}

TEST(Encodings, AWindowsByteKeepsItsCharacterAndTheSeparatorAfterIt) {
  EXPECT_EQ(decoded("n\xe9,\x80;\x99\x9f\xa0\xb5s \xe9"), "né,€;™Ÿ\u00a0µs é");
}

TEST(Encodings, AsciiIsToldApartAtAnyPlace) {
  EXPECT_TRUE(is_ascii(std::string(19, 'a')));
  for (std::size_t at = 0; at < 19; ++at)
    EXPECT_FALSE(is_ascii(std::string(19, 'a').replace(at, 1, "\x80"))) << at;
}

TEST(Encodings, ACharacterSurvivesTheEdgeOfABlock) {
  const ScratchFolder folder;
  std::string narrow = "abc";
  std::u16string wide = u"\ufeffabcd";
  for (int count = 0; count < 40000; ++count) {
    narrow += "🔥";
    wide += u"🔥";
  }
  folder.write("narrow", narrow);
  folder.write("wide", bytes_of(wide, Encoding::utf16_little));
  const auto first_line = [&](const char* name) {
    fleet::TextFile file(folder.path() / name);
    return std::string(file.next().value_or(fleet::Line{}).text);
  };
  EXPECT_TRUE(first_line("narrow") == narrow);
  EXPECT_TRUE(first_line("wide") == "abcd" + narrow.substr(3));
}

TEST(Printable, ReplacesC1AndStrayBytesButNoLetter) {
  EXPECT_EQ(printable("\u0080\u009b\u009f\x7f"), "????");
  EXPECT_EQ(printable("\x9b[\xe2\x9b["), "?[??[");
  // An overlong ESC.
  EXPECT_EQ(printable("\xc0\x9b"), "??");
  // Each of these has a byte between 0x80 and 0x9f.
  EXPECT_EQ(printable("Û€🔥"), "Û€🔥");
}

}  // namespace
}  // namespace hotsoak::test
