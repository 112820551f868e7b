#pragma once

#include <optional>
#include <vector>

#include "device/screen/recipe.hpp"

namespace hotsoak::screen {

/// A checksum for each lane.
using Answer = std::vector<std::uint32_t>;

/// What a sound device gives, computed on the host in integer instructions. Nothing where a GPU's
/// maker chooses the bits: in its matrix units, and in exp and log.
std::optional<Answer> exact_answer(const Recipe& recipe, bool on_gpu);

}  // namespace hotsoak::screen
