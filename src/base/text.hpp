#pragma once

#include <string>
#include <string_view>
#include <vector>

namespace hotsoak {

std::string_view trim(std::string_view text);
std::string lower_case(std::string_view text);

/// The trimmed pieces between separators, empty ones included.
std::vector<std::string> split(std::string_view text, char separator);

/// Lower case with underscores, so that `Grid-Size` and `grid_size` are one key.
std::string canonical_key(std::string_view key);

/// `grid_size` as it is typed on the command line: `--grid-size`.
std::string flag_of(std::string_view key);

/// Replaces each `from`, which must not be empty, by `to`.
std::string replace_all(std::string text, std::string_view from, std::string_view to);

/// Replaces no-break spaces, which web pages and spreadsheets write, by ordinary ones.
std::string with_plain_spaces(std::string text);

/// Puts `?` for each control character (C0, DEL and C1) and each byte that is not UTF-8, so that
/// text from a file or a driver cannot send commands to a terminal.
std::string printable(std::string_view text);

/// "1 case", "2 cases".
std::string counted(std::size_t count, std::string_view noun);

}  // namespace hotsoak
