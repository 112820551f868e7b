#include "cli/terminal.hpp"

#include <unistd.h>

#include <algorithm>
#include <ftxui/dom/elements.hpp>
#include <ftxui/screen/screen.hpp>
#include <ftxui/screen/terminal.hpp>

#include "core/text.hpp"
#include "system/process.hpp"

namespace hotsoak {
namespace {

ftxui::Element toned(const std::string& text, Tone tone, Style style) {
  ftxui::Element element = ftxui::text(printable(text));
  switch (style.colour ? tone : Tone::plain) {
    case Tone::heading: return element | ftxui::bold;
    case Tone::good: return element | ftxui::color(ftxui::Color::Green);
    case Tone::doubtful: return element | ftxui::color(ftxui::Color::Yellow);
    case Tone::bad: return element | ftxui::bold | ftxui::color(ftxui::Color::Red);
    case Tone::plain: break;
  }
  return element;
}

std::string render(const ftxui::Element& element, int widest) {
  element->ComputeRequirement();
  const ftxui::Requirement needed = element->requirement();
  ftxui::Screen screen(std::min(needed.min_x, widest), needed.min_y);
  ftxui::Render(screen, element);
  std::string text;
  for (const char letter : screen.ToString() + '\r') {
    if (letter == '\r') {
      text.erase(text.find_last_not_of(' ') + 1);
    } else {
      text += letter;
    }
  }
  return text;
}

constexpr int any_width = 4096;

}  // namespace

Tone tone_of(Verdict verdict) {
  if (verdict == Verdict::pass) return Tone::good;
  return verdict == Verdict::fail ? Tone::bad : Tone::doubtful;
}

Style Style::of(std::FILE* stream) {
  // mpirun gives its ranks a terminal wherever their output is really going.
  const bool live = isatty(fileno(stream)) != 0 && !environment_variable("OMPI_COMM_WORLD_SIZE") &&
                    environment_variable("TERM") != "dumb";
  return {.live = live, .colour = live && environment_variable("NO_COLOR").value_or("").empty()};
}

std::string render_table(std::span<const std::vector<Cell>> rows, Style style) {
  std::vector<ftxui::Elements> grid;
  for (const std::vector<Cell>& row : rows) {
    ftxui::Elements& line = grid.emplace_back();
    for (const Cell& cell : row) {
      if (!line.empty()) line.push_back(ftxui::text("  "));
      const ftxui::Element content = toned(cell.text, cell.tone, style);
      line.push_back(cell.align_right ? ftxui::align_right(content) : ftxui::hbox(content));
    }
  }
  return render(ftxui::gridbox(grid), any_width) + '\n';
}

std::string in_tone(const std::string& text, Tone tone, Style style) {
  return render(toned(text, tone, style), any_width);
}

std::string render_progress(double share, const std::string& status) {
  using namespace ftxui;
  constexpr int bar_width = 16;
  const std::string bar = render(
      hbox(text("["), gauge(static_cast<float>(share)) | size(WIDTH, EQUAL, bar_width), text("]")),
      any_width);
  const int room = std::max(Terminal::Size().dimx - bar_width - 4, 1);
  return bar + ' ' + render(text(printable(status)), room);
}

std::string wrap(std::string_view lead, std::string_view text) {
  constexpr std::size_t width = 100;
  std::string lines(lead);
  std::size_t column = lead.size();
  for (const std::string& word : split(printable(text), ' ')) {
    if (column > lead.size()) {
      const bool fits = column + 1 + word.size() <= width;
      lines += fits ? " " : '\n' + std::string(lead.size(), ' ');
      column = fits ? column + 1 : lead.size();
    }
    lines += word;
    column += word.size();
  }
  return lines + '\n';
}

}  // namespace hotsoak
