#include "cli/commands/history.hpp"

#include <fmt/format.h>

#include <algorithm>

#include "base/errors.hpp"
#include "base/spelling.hpp"
#include "base/text.hpp"
#include "cli/commands/stored_results.hpp"
#include "cli/terminal/history_text.hpp"
#include "judge/fleet/judge_fleet.hpp"
#include "plan/settings.hpp"
#include "results/write/history_json.hpp"

namespace hotsoak {
namespace {

/// The gravest first, and parts that have been taken out last.
std::vector<fleet::PartHistory> with_trends(std::vector<fleet::PartHistory> parts) {
  std::erase_if(parts, [](const fleet::PartHistory& part) { return part.trends.empty(); });
  std::ranges::stable_sort(parts, {}, [](const fleet::PartHistory& part) {
    return std::pair(!part.replaced_by.empty(), part.trends.front().kind);
  });
  return parts;
}

}  // namespace

std::span<const Option> history_options() {
  static const std::vector<Option> table{
      text_flag("device", "PART",
                "A GPU's serial or UUID, a host, or HOST/cuda:3 (default: list the parts that are "
                "getting worse)"),
      text_flag("output", "FILE", "Write a page with plots, which works offline"),
      text_flag("json", "[FILE]", "Write JSON, to standard output or to a file"),
      switch_flag("quiet", "Print no summary")};
  return table;
}

Histories::Histories(std::span<const std::string> paths, fleet::Criteria criteria,
                     std::span<const std::filesystem::path> ignored) {
  criteria.wants_history = true;
  fleet = judge_fleet(read_stored(paths, criteria, ignored));
  if (fleet.runs.empty())
    throw InputError("none of these results has a timestamp; give hotsoak's journals instead");
  parts = histories_of(fleet);
}

std::vector<fleet::PartHistory> Histories::named(const std::string& device) const {
  std::vector<fleet::PartHistory> found;
  std::vector<std::string> known;
  for (const fleet::PartHistory& part : parts) {
    if (answers_to(fleet, part, device)) found.push_back(part);
    known.push_back(part.name());
  }
  if (!found.empty()) return found;
  const std::string hint = suggest(device, known);
  throw InputError(fmt::format(
      "--device: the results have no GPU or host '{}'; {}", device,
      hint.size() < 200 ? hint
                        : "give a serial, a UUID, a host or HOST/cuda:3, as the report does"));
}

int show_history(std::span<const std::string> paths, const GivenOptions& flags) {
  const Fields settings = resolve_settings(history_options(), std::array{&flags});
  const StoredOutputs outputs(settings, "history.html");
  const Histories all(paths, {}, files_named_in(settings));
  const bool is_named = settings.has("device");
  const std::vector<fleet::PartHistory> parts =
      is_named ? all.named(settings.text("device")) : with_trends(all.parts);

  outputs.write_json(
      [&] { return history_json_text(all.fleet, parts, all.parts.size(), is_named, 2); });
  constexpr std::size_t most_on_page = 100;
  outputs.write_page([&] {
    return history_json_text(all.fleet,
                             std::span(parts).first(std::min(parts.size(), most_on_page)),
                             all.parts.size(), true, -1);
  });
  if (settings.flag("quiet")) return exit_code::pass;
  std::string text = is_named ? "" : trends_text(all.fleet, parts, all.parts.size());
  for (const fleet::PartHistory& part : std::span(parts).first(is_named ? parts.size() : 0))
    text += (text.empty() ? "" : "\n") + history_text(all.fleet, part, outputs.style());
  outputs.say(text);
  return exit_code::pass;
}

}  // namespace hotsoak
