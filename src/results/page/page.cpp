#include <fmt/format.h>

#include <fstream>
#include <sstream>

#include "base/errors.hpp"
#include "results/write/fleet_writers.hpp"

namespace hotsoak::fleet {
namespace {

std::string content_of(const std::filesystem::path& path) {
  const std::ifstream file(path, std::ios::binary);
  if (!file)
    throw InputError(fmt::format(
        "this installation cannot write a page, since it lacks {}; build it with plotly.js, as "
        "docs/install.md says",
        path.string()));
  std::ostringstream text;
  text << file.rdbuf();
  return std::move(text).str();
}

}  // namespace

Page::Page(const std::filesystem::path& parts, std::string_view frame_name) {
  // The frame names each part as {{FILE}}, and the place of the data as {{}}.
  const std::string frame = content_of(parts / frame_name);
  std::string* text = &before_;
  std::string_view rest = frame;
  for (std::size_t open = 0; (open = rest.find("{{")) != std::string_view::npos;) {
    const std::size_t close = rest.find("}}", open);
    const std::string_view name = rest.substr(open + 2, close - open - 2);
    *text += rest.substr(0, open);
    if (name.empty()) text = &after_;
    if (!name.empty()) *text += content_of(parts / name);
    rest = rest.substr(close).substr(2);
  }
  *text += rest;
}

std::string Page::with(std::string_view data) const {
  std::string page = before_;
  // Only this character could end the data's element, or start a comment in it.
  for (const char letter : data) {
    if (letter == '<') {
      page += "\\u003c";
    } else {
      page += letter;
    }
  }
  return page + after_;
}

}  // namespace hotsoak::fleet
