#include "backends/cpu/screen.hpp"

#include <fmt/format.h>
#include <fmt/ranges.h>

#include <algorithm>
#include <ranges>

#include "backends/cpu/cpu_device.hpp"
#include "backends/cpu/libraries.hpp"
#include "backends/cpu/team.hpp"
#include "model/case_error.hpp"

namespace hotsoak::cpu {
namespace {

bool has_instructions_for(screen::Recipe recipe) {
  if (!screen::is_on_cpu(recipe)) return false;
  recipe.steps = 0;
  return recipe.operation != screen::Operator::matrix || onednn_screen(recipe).has_value();
}

void run_blocks(const problem::Screen& given, const CpuList& cpus,
                std::span<const ScreenCode> codes, std::size_t thread) {
  const screen::Recipe& recipe = given.recipe;
  const std::size_t each = given.blocks() / cpus.size();
  const auto table_of = [&](std::size_t owner, std::size_t block) {
    return given.tables.as<std::uint64_t>() +
           (((owner * each) + block) * screen::table_words(recipe.lanes));
  };
  // The seed chooses the neighbour, so that in time data crosses between every two cores.
  const std::size_t distance =
      1 + ((recipe.seed >> 8U) % std::max<std::size_t>(cpus.size() - 1, 1));
  for (std::size_t block = 0; block < each; ++block) {
    std::uint32_t* record = given.out.as<std::uint32_t>() +
                            (((thread * each) + block) * screen::block_words(recipe.lanes));
    std::uint32_t* checksums = record + screen::header_words;
    // Only one block shares its table, since threads that wait for each other stay cool.
    const bool is_of_two_cores = block == 0 && each > 1 &&
                                 (recipe.operation == screen::Operator::shared ||
                                  recipe.operation == screen::Operator::atomics);
    if (recipe.operation == screen::Operator::matrix) {
      std::ranges::copy(onednn_screen(recipe).value_or(std::vector<std::uint32_t>()), checksums);
    } else {
      codes[((recipe.seed >> 16U) + block) % codes.size()].run(
          {.recipe = recipe,
           .table = table_of(thread, block),
           .neighbours_table =
               is_of_two_cores ? table_of((thread + distance) % cpus.size(), 0) : nullptr,
           .checksums = checksums});
    }
    // Either core can have made an error in a table that they share, so neither is named.
    record[0] = is_of_two_cores ? screen::no_unit : static_cast<std::uint32_t>(cpus[thread]);
    record[1] = ~record[0];
  }
}

}  // namespace

Kernel prepare_screen(CpuDevice& device, const problem::Screen& given) {
  if (!has_instructions_for(given.recipe))
    throw CaseError(Outcome::unsupported, "the CPU has no instructions for that");
  static const std::vector<ScreenCode> codes = screen_codes();
  return {.launch =
              [given, &cpus = device.cpus()] {
                share_out(cpus.size(), 1,
                          [&](Share share) { run_blocks(given, cpus, codes, share.thread); });
              },
          .implementation = fmt::format(
              "hotsoak ({})", fmt::join(std::views::transform(codes, &ScreenCode::name), ", "))};
}

}  // namespace hotsoak::cpu
