#include "cli/terminal/terminal.hpp"

#include <sys/ioctl.h>
#include <unistd.h>

#include <algorithm>
#include <ftxui/dom/elements.hpp>
#include <ftxui/dom/node.hpp>
#include <ftxui/screen/screen.hpp>

#include "base/text.hpp"
#include "cli/terminal/column_widths.hpp"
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

/// A word that runs past the edge of its paragraph, where FTXUI would cut it. A figure must stay
/// true, and a path must be fit to copy.
class WholeWord final : public ftxui::Node {
 public:
  explicit WholeWord(ftxui::Element word) : Node({std::move(word)}) {}

  void ComputeRequirement() override {
    Node::ComputeRequirement();
    requirement_ = children_.front()->requirement();
  }

  void SetBox(ftxui::Box box) override {
    box.x_max = box.x_min + requirement_.min_x - 1;
    Node::SetBox(box);
    children_.front()->SetBox(box);
  }
};

/// The cell's text, wrapped at its spaces if it is wider than `width`.
ftxui::Element paragraph_of(const Cell& cell, std::size_t width, Style style) {
  using namespace ftxui;
  if (screen_width(cell.text) <= width) {
    const Element line = toned(cell.text, cell.tone, style);
    return vbox(cell.align_right ? align_right(line) : hbox(line));
  }
  Elements words;
  for (const std::string& word : split(printable(cell.text), ' '))
    words.push_back(std::make_shared<WholeWord>(toned(word, cell.tone, style)));
  FlexboxConfig flow{.gap_x = 1};
  if (cell.align_right) flow.justify_content = FlexboxConfig::JustifyContent::FlexEnd;
  return hbox(flexbox(std::move(words), flow) | size(WIDTH, EQUAL, static_cast<int>(width)));
}

/// `overrun` is extra room on the right, for words that are longer than their paragraph is wide.
std::string render(const ftxui::Element& element, std::size_t overrun = 0) {
  // A paragraph knows its height only after it has been given its width.
  element->ComputeRequirement();
  element->SetBox(
      {.x_max = element->requirement().min_x - 1, .y_max = element->requirement().min_y - 1});
  element->ComputeRequirement();
  const ftxui::Requirement needed = element->requirement();
  constexpr std::size_t widest = 4096;
  const std::size_t width = std::min(static_cast<std::size_t>(needed.min_x) + overrun, widest);
  ftxui::Screen screen(static_cast<int>(width), needed.min_y);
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

std::string render_grid(std::span<const std::vector<Cell>> rows, const ColumnWidths& columns,
                        std::size_t gap, Style style) {
  std::vector<ftxui::Elements> grid;
  std::size_t overrun = 0;
  for (const std::vector<Cell>& row : rows) {
    ftxui::Elements& line = grid.emplace_back();
    for (const ColumnWidth& column : columns) {
      if (column.place >= row.size()) break;
      if (!line.empty()) line.push_back(ftxui::text(std::string(gap, ' ')));
      const Cell& cell = row[column.place];
      line.push_back(paragraph_of(cell, column.width, style));
      if (cell.text.size() > column.width) overrun = std::max(overrun, longest_word_in(cell.text));
    }
  }
  return render(ftxui::gridbox(std::move(grid)), overrun) + '\n';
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
  return style.columns == 0 || total_width(natural_widths(rows), usual_gap) <= style.columns;
}

std::string render_table(std::span<const std::vector<Cell>> rows, Style style) {
  if (fits(rows, style)) return render_grid(rows, natural_widths(rows), usual_gap, style);
  std::string text;
  for (const ColumnWidths& part : widths_within(rows, style.columns)) {
    const std::size_t gap = total_width(part, usual_gap) <= style.columns ? usual_gap : 1;
    text += (text.empty() ? "" : "\n") + render_grid(rows, part, gap, style);
  }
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
  const auto room = static_cast<std::size_t>(std::max(columns - bar_width - 4, 1));
  const std::string lines = render(paragraph_of({.text = status}, room, style));
  return bar + ' ' + lines.substr(0, lines.find('\n'));
}

std::size_t text_width() {
  // Where standard output carries data, text for people goes to standard error.
  const std::size_t columns = Style::of(isatty(STDOUT_FILENO) != 0 ? stdout : stderr).columns;
  constexpr std::size_t widest = 100;
  return columns == 0 ? widest : std::min(columns, widest);
}

std::string wrap(std::string_view lead, std::string_view text) {
  constexpr std::size_t least_room = 20;
  const std::size_t indent = screen_width(lead);
  const std::size_t room = std::max(text_width(), indent + least_room) - indent;
  const ftxui::Element body = paragraph_of({.text = std::string(trim(text))}, room, {});
  return render(ftxui::hbox(ftxui::text(printable(lead)), body), longest_word_in(text)) + '\n';
}

}  // namespace hotsoak
