// Flips one bit at a random time in each workload, many times, and prints the share that is caught.

#include <fmt/format.h>

#include <algorithm>
#include <span>

#include "cli/commands/child_roles.hpp"
#include "device/plugin.hpp"
#include "support/bit_flips.hpp"

int main(int argc, char** argv) {
  using namespace hotsoak;
  constexpr std::size_t flips = 100;
  constexpr std::size_t fewest_caught = 99;
  const auto words = std::span(argv, static_cast<std::size_t>(argc)).subspan(1);
  if (serve_as_child(words)) return 0;
  bool falls_short = false;
  fmt::print("| Case | Caught, of {} | Named a core |\n|---|---|---|\n", flips);
  for (const std::string& name : test::cases_to_flip(has_plugin("torch"))) {
    const auto is_in_name = [&](const char* word) { return name.find(word) != std::string::npos; };
    if (!words.empty() && std::ranges::none_of(words, is_in_name)) continue;
    const test::BitFlipper flipper(name);
    if (flipper.healthy().outcome != Outcome::passed) {
      fmt::print(stderr, "{} fails with no fault: {}\n", name, flipper.healthy().reason);
      return 1;
    }
    // NOLINTNEXTLINE(bugprone-random-generator-seed): so that a miss can be repeated
    std::mt19937_64 random(1);
    std::size_t caught = 0;
    std::size_t named = 0;
    for (std::size_t flip = 0; flip < flips; ++flip) {
      const Record record = flipper.with_flip(random);
      caught += record.outcome == Outcome::wrong ? 1 : 0;
      named += record.facts().wrong_unit.empty() ? 0 : 1;
    }
    fmt::print("| {} | {} | {} |\n", name, caught, named);
    static_cast<void>(std::fflush(stdout));
    falls_short |= caught < fewest_caught;
  }
  return falls_short ? 1 : 0;
}
