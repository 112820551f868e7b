#include "cli/terminal/terminal.hpp"

#include <fmt/format.h>
#include <fmt/ranges.h>
#include <sys/ioctl.h>
#include <unistd.h>

#include <algorithm>
#include <ftxui/dom/elements.hpp>
#include <ftxui/screen/screen.hpp>

#include "base/text.hpp"
#include "cli/terminal/fitting.hpp"
#include "platform/environment.hpp"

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

constexpr int any_width = 4096;

std::string render(const ftxui::Element& element, int widest = any_width) {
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

std::string render_grid(std::span<const std::vector<Cell>> rows, std::size_t gap, Style style) {
  std::vector<ftxui::Elements> grid;
  for (const std::vector<Cell>& row : rows) {
    ftxui::Elements& line = grid.emplace_back();
    for (const Cell& cell : row) {
      if (!line.empty()) line.push_back(ftxui::text(std::string(gap, ' ')));
      const ftxui::Element content = toned(cell.text, cell.tone, style);
      line.push_back(cell.align_right ? ftxui::align_right(content) : ftxui::hbox(content));
    }
  }
  return render(ftxui::gridbox(grid)) + '\n';
}

constexpr std::size_t usual_gap = 2;

}  // namespace

Tone tone_of(Verdict verdict) {
  if (verdict == Verdict::pass) return Tone::good;
  return verdict == Verdict::fail ? Tone::bad : Tone::doubtful;
}

Style Style::of(std::FILE* stream) {
  // mpirun gives its ranks a terminal wherever their output is really going.
  if (isatty(fileno(stream)) == 0 || environment_variable("OMPI_COMM_WORLD_SIZE")) return {};
  winsize window{};
  ioctl(fileno(stream), TIOCGWINSZ, &window);
  const bool live = environment_variable("TERM") != "dumb";
  return {.live = live,
          .colour = live && environment_variable("NO_COLOR").value_or("").empty(),
          .columns = window.ws_col};
}

bool fits(std::span<const std::vector<Cell>> rows, Style style) {
  return style.columns == 0 || width_of(rows, usual_gap) <= style.columns;
}

std::string render_table(std::span<const std::vector<Cell>> rows, Style style) {
  if (fits(rows, style)) return render_grid(rows, usual_gap, style);
  std::string text;
  for (const Table& part : fit_table(rows, style.columns))
    text +=
        (text.empty() ? "" : "\n") + render_grid(part, fits(part, style) ? usual_gap : 1, style);
  return text;
}

std::string in_tone(const std::string& text, Tone tone, Style style) {
  return render(toned(text, tone, style));
}

std::string render_progress(double share, const std::string& status, Style style) {
  using namespace ftxui;
  const int columns = style.columns == 0 ? 80 : static_cast<int>(style.columns);
  const int bar_width = std::min(columns / 8, 16);
  const std::string bar = render(
      hbox(text("["), gauge(static_cast<float>(share)) | size(WIDTH, EQUAL, bar_width), text("]")));
  const int room = std::max(columns - bar_width - 4, 1);
  return bar + ' ' + render(text(fold(status, static_cast<std::size_t>(room)).front()), room);
}

std::size_t text_width() {
  // Where standard output carries data, text for people goes to standard error.
  const std::size_t columns = Style::of(isatty(STDOUT_FILENO) != 0 ? stdout : stderr).columns;
  constexpr std::size_t widest = 100;
  return columns == 0 ? widest : std::min(columns, widest);
}

std::string wrap(std::string_view lead, std::string_view text) {
  constexpr std::size_t least_room = 20;
  const std::size_t room = std::max(text_width(), lead.size() + least_room) - lead.size();
  return fmt::format("{}{}\n", lead,
                     fmt::join(fold(text, room), '\n' + std::string(lead.size(), ' ')));
}

}  // namespace hotsoak
