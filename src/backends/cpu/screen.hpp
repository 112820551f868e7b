#pragma once

#include <optional>
#include <vector>

#include "device/screen/recipe.hpp"

namespace hotsoak::cpu {

/// What one thread needs to run one block of a screen.
struct ScreenBlock {
  screen::Recipe recipe;
  std::uint64_t* table;
  /// Null if it shares no table. Otherwise every thread of the team runs this block at once.
  std::uint64_t* neighbours_table;
  std::uint32_t* checksums;
};

/// All other operators, in one instruction set.
struct ScreenCode {
  const char* name;
  void (*run)(const ScreenBlock&);
};

/// One for each width of vector that this CPU has, the widest first.
std::vector<ScreenCode> screen_codes();

}  // namespace hotsoak::cpu
