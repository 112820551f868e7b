#pragma once

#include <cstdint>
#include <optional>
#include <span>
#include <string>
#include <string_view>

#include "base/errors.hpp"
#include "support/scratch.hpp"

/// What libFuzzer and the ordinary tests both feed.
namespace hotsoak::test::fuzz {

struct Harness {
  /// Also that of its folder under `inputs/`.
  std::string_view name;
  /// Returns whether the input was read, and not refused. Any exception is a finding.
  bool (*take)(std::string_view input, const ScratchFolder& folder);
};

std::span<const Harness> harnesses();

/// The text with one of its words or numbers changed for an awkward one, its syntax left whole.
std::string with_awkward_word(std::string_view text, std::uint32_t seed);

/// Throws std::logic_error unless it holds.
void require(bool holds, std::string_view property);

/// Nothing if it is refused.
template <class Parse>
auto unless_refused(Parse parse) -> std::optional<decltype(parse())> {
  try {
    return parse();
  } catch (const InputError& error) {
    require(*error.what() != '\0', "a refusal says why");
    return std::nullopt;
  }
}

bool take_size(std::string_view input, const ScratchFolder& folder);
bool take_duration(std::string_view input, const ScratchFolder& folder);
bool take_cpu_list(std::string_view input, const ScratchFolder& folder);
bool take_host_list(std::string_view input, const ScratchFolder& folder);
bool take_cells(std::string_view input, const ScratchFolder& folder);
bool take_results(std::string_view input, const ScratchFolder& folder);
bool take_node_map(std::string_view input, const ScratchFolder& folder);
/// The first byte is the length of the file of labels, and the file of images follows that.
bool take_idx(std::string_view input, const ScratchFolder& folder);
/// If it starts with a brace, its first line is the header, and is given its length.
bool take_safetensors(std::string_view input, const ScratchFolder& folder);
/// As a config.json, and as the index of a checkpoint in several files.
bool take_model_config(std::string_view input, const ScratchFolder& folder);
bool take_suite(std::string_view input, const ScratchFolder& folder);
bool take_policy(std::string_view input, const ScratchFolder& folder);
bool take_inventory_file(std::string_view input, const ScratchFolder& folder);
bool take_kernel_log(std::string_view input, const ScratchFolder& folder);
bool take_baseline(std::string_view input, const ScratchFolder& folder);

}  // namespace hotsoak::test::fuzz
