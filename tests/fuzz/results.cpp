// The harnesses of what `report` reads.

#include <algorithm>
#include <cmath>

#include "fuzz/harness.hpp"
#include "judge/fleet/judge_fleet.hpp"
#include "results/read/result_files.hpp"
#include "results/write/fleet_writers.hpp"

namespace hotsoak::test::fuzz {
namespace {

std::optional<fleet::Report> report_on(std::string_view content, const ScratchFolder& folder) {
  folder.write("results", content);
  auto found = unless_refused([&] {
    return fleet::read_results(std::vector{(folder.path() / "results").string()},
                               {.wants_traces = true});
  });
  if (!found) return std::nullopt;
  return fleet::Report{.fleet = judge_fleet(std::move(*found))};
}

std::string with_dos_line_ends(std::string_view text) {
  std::string dos;
  for (const char letter : text) dos.append(letter == '\n' ? 1 : 0, '\r').push_back(letter);
  return dos;
}

}  // namespace

bool take_results(std::string_view input, const ScratchFolder& folder) {
  const auto report = report_on(input, folder);
  if (!report) return false;
  const fleet::Fleet& all = report->fleet;
  const auto is_good = [](const fleet::Measurement& measured) {
    return measured.outcome == Outcome::passed && measured.rate > 0 && std::isfinite(measured.rate);
  };
  require(all.verdict != Verdict::pass ||
              (!all.measurements.empty() && std::ranges::all_of(all.measurements, is_good)),
          "a pass rests on results that all passed, each with a rate");
  const std::string json = report_json_text(*report);
  require(!page_data(*report).empty(), "there is a page");
  static_cast<void>(unless_refused([&] { return baseline_of(all, 0.15, false); }));

  const auto is_plain = [](char letter) {
    return letter == '\n' || (letter >= ' ' && letter <= '~');
  };
  if (std::ranges::all_of(input, is_plain)) {
    const auto again = report_on(with_dos_line_ends(input), folder);
    require(again && report_json_text(*again) == json, "other line ends give the same report");
  }
  return true;
}

bool take_node_map(std::string_view input, const ScratchFolder& folder) {
  folder.write("map", input);
  fleet::Fleet all;
  all.host_id("n1");
  const auto read = [&] {
    read_node_map(folder.path() / "map", all);
    return true;
  };
  if (!unless_refused(read)) return false;
  require(all.hosts.front().location.empty() != all.notes.empty(), "a host has a place or a note");
  return true;
}

}  // namespace hotsoak::test::fuzz
