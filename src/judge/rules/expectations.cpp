// --expect-model and --expect-memory, of the GPUs, or of the CPU if there are none.

#include <fmt/format.h>

#include <algorithm>

#include "base/text.hpp"
#include "judge/node.hpp"
#include "judge/rules/gpu_links.hpp"

namespace hotsoak {
namespace {

constexpr Remedy check_order{Action::replace,
                             "check that this is the node or instance type that was ordered"};

constexpr Rule expect_model{.code = "expect.model",
                            .meaning = "A device's name lacks a word of --expect-model.",
                            .certainty = "Sure.",
                            .remedy = check_order,
                            .is_essential = true};

constexpr Rule expect_memory{
    .code = "expect.memory",
    .meaning = "A device has less than 90% of the memory of --expect-memory.",
    .certainty = "Sure. The 10% allows for ECC, firmware, and GB against GiB.",
    .remedy = check_order,
    .is_essential = true};

std::vector<std::string> words_of(const std::string& name) {
  std::string spaced = lower_case(name);
  std::ranges::replace_if(
      spaced, [](unsigned char letter) { return std::isalnum(letter) == 0; }, ' ');
  std::vector<std::string> words = split(spaced, ' ');
  std::erase(words, "");
  return words;
}

/// By whole words, so that an A10 is no A100 and an L40 no L40S.
bool is_called(const DeviceInfo& device, const std::string& expected) {
  const std::vector<std::string> words = words_of(device.model);
  const std::vector<std::string> wanted = words_of(expected);
  return !wanted.empty() && std::ranges::all_of(wanted, [&](const std::string& word) {
    return std::ranges::count(words, word) > 0 ||
           ((word == "sxm" || word == "sxm5") && is_sxm_module(device));
  });
}

void test_expectations(const Node& node, Findings& findings) {
  const Policy& policy = findings.policy();
  const bool has_gpus = std::ranges::any_of(node.plan().devices, &DeviceInfo::is_gpu);
  for (const NodeDevice& device : node.devices()) {
    const DeviceInfo& info = *device.info;
    if (info.is_gpu() != has_gpus || info.model.empty()) continue;
    if (!policy.expect_model.empty() && !is_called(info, policy.expect_model))
      findings.add(
          expect_model, device.place.before_load("expect-model"),
          fmt::format("'{}' was expected, and it is '{}'", policy.expect_model, info.model));
    if (const double least = 0.9 * policy.expect_memory.real(); info.memory.real() < least)
      findings.add(expect_memory, device.place.before_load("expect-memory"),
                   fmt::format("{} of memory was expected, and it has {}",
                               format_bytes(policy.expect_memory), format_bytes(info.memory)),
                   {{"memory_bytes", info.memory.real()}, {"limit_bytes", least}});
  }
}

}  // namespace

RuleFamily expectations_rules() {
  return {.rules = {&expect_model, &expect_memory}, .test_node = test_expectations};
}

}  // namespace hotsoak
