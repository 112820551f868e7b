#pragma once

#include <cstdint>
#include <cstdio>
#include <span>
#include <string>
#include <vector>

#include "model/outcome.hpp"

/// Tables, colours and bars.
namespace hotsoak {

enum class Tone : std::uint8_t { plain, heading, good, doubtful, bad };

Tone tone_of(Verdict verdict);

/// What a stream can show.
struct Style {
  bool live = false;
  bool colour = false;
  /// 0 if a line may have any length.
  std::size_t columns = 0;

  /// Plain and of any width unless the stream is a terminal, and no colour under NO_COLOR.
  static Style of(std::FILE* stream);
};

struct Cell {
  std::string text;
  Tone tone = Tone::plain;
  bool align_right = false;
};

/// Whether the table fits with no cell wrapped.
bool fits(std::span<const std::vector<Cell>> rows, Style style);

/// Aligns the columns, and wraps cells to fit the terminal. No word is cut.
std::string render_table(std::span<const std::vector<Cell>> rows, Style style);

std::string in_tone(const std::string& text, Tone tone, Style style);

/// One line that fits the terminal: a bar filled to `share`, then `status`.
std::string render_progress(double share, const std::string& status, Style style);

/// The longest line of prose: 100 columns, or fewer on a narrower terminal.
std::size_t text_width();

/// Wraps `text` to `text_width`. It starts after `lead`, and later lines are indented as far.
std::string wrap(std::string_view lead, std::string_view text);

}  // namespace hotsoak
