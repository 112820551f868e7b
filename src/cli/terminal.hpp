#pragma once

#include <cstdint>
#include <cstdio>
#include <span>
#include <string>
#include <vector>

#include "core/outcome.hpp"

/// Tables, colours and bars.
namespace hotsoak {

enum class Tone : std::uint8_t { plain, heading, good, doubtful, bad };

Tone tone_of(Verdict verdict);

/// What a stream can show.
struct Style {
  bool live = false;
  bool colour = false;

  /// Neither unless the stream is a terminal, and no colour under NO_COLOR.
  static Style of(std::FILE* stream);
};

struct Cell {
  std::string text;
  Tone tone = Tone::plain;
  bool align_right = false;
};

/// Aligned columns, as wide as they need to be, with no blanks at the ends of lines.
std::string render_table(std::span<const std::vector<Cell>> rows, Style style);

std::string in_tone(const std::string& text, Tone tone, Style style);

/// One line that fits the terminal: a bar filled to `share`, then `status`.
std::string render_progress(double share, const std::string& status);

/// Breaks `text` into lines of at most 100 columns, the first after `lead` and the rest under it.
std::string wrap(std::string_view lead, std::string_view text);

}  // namespace hotsoak
