#pragma once

#include <cstdint>
#include <optional>
#include <span>
#include <string>
#include <string_view>
#include <vector>

#include "base/units.hpp"

/// Rows of CSV, and numbers as spreadsheets of any country write them.
namespace hotsoak::fleet {

/// Those that a header is tried with.
inline constexpr std::string_view separators = ",;\t|";

/// A cell takes far more memory than its separator does.
inline constexpr Bytes longest_row = mebibytes(1);

class Cells {
 public:
  /// Returns false if a quoted cell goes on beyond the text. The cells are trimmed and unquoted,
  /// and valid while the text is, until the next call.
  bool split(std::string_view text, char separator);

  [[nodiscard]] std::span<const std::string_view> all() const { return cells_; }
  /// Empty beyond the last.
  [[nodiscard]] std::string_view operator[](std::size_t at) const {
    return at < cells_.size() ? cells_[at] : std::string_view();
  }
  [[nodiscard]] std::size_t count_filled() const;
  [[nodiscard]] bool has_quotes() const { return !unquoted_.empty(); }

 private:
  bool split_quoted(std::string_view text, char separator);

  std::vector<std::size_t> ends_;
  std::vector<std::string_view> cells_;
  std::string unquoted_;
};

/// `gpu_model` from ` GPU Model`.
std::string column_key(std::string_view heading);

/// Whether the cell is empty or says that its value is unknown.
bool is_blank(std::string_view cell);

/// `unsure` reads only what has one meaning.
enum class DecimalMark : std::uint8_t { unsure, point, comma };

/// The mark that the number proves; `unsure` for `12`, and for `1,234`, which can be either.
DecimalMark mark_shown_by(std::string_view number);

/// Whether it is such as `1,234` or `1.234`.
bool is_ambiguous(std::string_view number);

/// Takes thousands' separators, exponents, `nan` and `inf`. `mark` settles what is ambiguous.
std::optional<double> number_in(std::string_view cell, DecimalMark mark);

/// `true`, `FALSE`, `1`, `WAHR`...
std::optional<bool> truth_in(std::string_view cell);

}  // namespace hotsoak::fleet
