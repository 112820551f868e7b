#include <fmt/format.h>

#include <algorithm>
#include <map>

#include "base/text.hpp"
#include "model/host_list.hpp"
#include "results/read/cells.hpp"
#include "results/read/collector.hpp"
#include "results/read/result_files.hpp"
#include "results/read/text_file.hpp"

namespace hotsoak::fleet {
namespace {

struct Layout {
  char separator;
  std::size_t host;
  std::size_t location;
};

std::optional<Layout> layout_in(std::string_view line) {
  Cells cells;
  for (const char separator : separators) {
    cells.split(line, separator);
    const auto place_of = [&](std::initializer_list<std::string_view> names) {
      for (const std::string_view name : names) {
        const auto found = std::ranges::find(cells.all(), name, column_key);
        if (found != cells.all().end())
          return static_cast<std::size_t>(found - cells.all().begin());
      }
      return cells.all().size();
    };
    const Layout layout{.separator = separator,
                        .host = place_of({"hostname", "host", "node"}),
                        .location = place_of({"location", "rack"})};
    if (std::max(layout.host, layout.location) < cells.all().size()) return layout;
  }
  return std::nullopt;
}

std::map<std::string, std::string> locations_in(const Source& source) {
  TextFile file(source.file);
  if (file.is_binary()) throw InputError(source.file + " is not text; save it as CSV in UTF-8");
  std::map<std::string, std::string> locations;
  std::optional<Layout> layout;
  Cells cells;
  std::size_t named = 0;
  while (const auto line = file.next()) {
    source.require_short(*line);
    if (const auto found = layout_in(line->text)) {
      layout = found;
      continue;
    }
    if (!layout) continue;
    const bool is_whole = cells.split(line->text, layout->separator);
    if (is_whole && (cells.count_filled() == 0 || cells[0].starts_with('#'))) continue;
    if (!is_whole || cells[layout->host].empty() || cells[layout->location].empty())
      throw source.error_at(line->number, "the row needs a hostname and a location");
    const std::string location(cells[layout->location]);
    try {
      for (const std::string& name : expand_host_list(cells[layout->host])) {
        if (++named > most_listed_hosts)
          throw InputError(
              fmt::format("the map names more than {} hosts, the limit", most_listed_hosts));
        const std::string& known = locations.try_emplace(host_key(name), location).first->second;
        if (known != location)
          throw InputError(fmt::format("{} is already in {}; keep one row", name, known));
      }
    } catch (const InputError& error) {
      throw source.error_at(line->number, error.what());
    }
  }
  if (!layout) throw InputError(source.file + " has no header; start it with hostname,location");
  return locations;
}

}  // namespace

std::map<std::string, std::string> read_node_map(const std::filesystem::path& path) {
  return locations_in({.file = path.string()});
}

void read_node_map(const std::filesystem::path& path, Fleet& fleet) {
  const std::map<std::string, std::string> locations = read_node_map(path);
  std::vector<std::string> unplaced;
  for (Host& host : fleet.hosts) {
    host.location = location_of(host.name, locations);
    if (host.location.empty()) unplaced.push_back(host.name);
  }
  if (!unplaced.empty())
    fleet.notes.push_back("the node map has no place for " + brief_host_list(std::move(unplaced)));
}

}  // namespace hotsoak::fleet
