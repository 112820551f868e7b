#include "fuzz/harness.hpp"

#include <array>
#include <cctype>
#include <random>
#include <stdexcept>
#include <vector>

namespace hotsoak::test::fuzz {
namespace {

/// Runs of a word's letters, and JSON's strings, but for those that are keys.
std::vector<std::string_view> values_in(std::string_view text) {
  const auto is_of_a_word = [](char letter) {
    return std::isalnum(static_cast<unsigned char>(letter)) != 0 || letter == '.' || letter == '_';
  };
  std::vector<std::string_view> values;
  for (std::size_t start = 0, end = 1; start < text.size(); start = end++) {
    if (text[start] == '"') {
      end = std::min(text.find('"', end), text.size() - 1) + 1;
    } else if (is_of_a_word(text[start])) {
      while (end < text.size() && is_of_a_word(text[end])) ++end;
    } else {
      continue;
    }
    if (!text.substr(end).starts_with(':')) values.push_back(text.substr(start, end - start));
  }
  return values;
}

}  // namespace

std::span<const Harness> harnesses() {
  static constexpr auto all = std::to_array<Harness>({{"size", take_size},
                                                      {"duration", take_duration},
                                                      {"cpu_list", take_cpu_list},
                                                      {"host_list", take_host_list},
                                                      {"cells", take_cells},
                                                      {"csv", take_results},
                                                      {"log", take_results},
                                                      {"journal", take_results},
                                                      {"json", take_results},
                                                      {"node_map", take_node_map},
                                                      {"idx", take_idx},
                                                      {"safetensors", take_safetensors},
                                                      {"model_config", take_model_config},
                                                      {"suite", take_suite},
                                                      {"baseline", take_baseline},
                                                      {"policy", take_policy},
                                                      {"inventory", take_inventory_file},
                                                      {"kernel_log", take_kernel_log}});
  return all;
}

std::string with_awkward_word(std::string_view text, std::uint32_t seed) {
  constexpr auto awkward = std::to_array<std::string_view>({"",
                                                            "0",
                                                            "1",
                                                            "-1",
                                                            "0.5",
                                                            "1e39",
                                                            "1e308",
                                                            "-1e308",
                                                            "1e-320",
                                                            "2147483648",
                                                            "9007199254740993",
                                                            "18446744073709551615",
                                                            "NaN",
                                                            "Infinity",
                                                            "inf",
                                                            "null",
                                                            "true",
                                                            "\"\"",
                                                            "\"x\"",
                                                            "[]",
                                                            "{}"});
  const std::vector<std::string_view> values = values_in(text);
  std::string changed(text);
  if (values.empty()) return changed;
  std::mt19937 random(seed);
  const std::string_view old = values[random() % values.size()];
  const std::string_view fresh =
      random() % 4 == 0 ? values[random() % values.size()] : awkward.at(random() % awkward.size());
  return changed.replace(static_cast<std::size_t>(old.data() - text.data()), old.size(), fresh);
}

void require(bool holds, std::string_view property) {
  if (!holds) throw std::logic_error("it does not hold that " + std::string(property));
}

}  // namespace hotsoak::test::fuzz
