// --expect, and --expect-model and --expect-memory, which are of the CPU if there is no GPU.

#include <fmt/format.h>

#include <algorithm>

#include "base/text.hpp"
#include "judge/boards.hpp"
#include "judge/node.hpp"
#include "judge/remedies.hpp"
#include "judge/shortfalls.hpp"

namespace hotsoak {
namespace {

constexpr Remedy check_order{Action::replace,
                             "check that this is the node or instance type that was ordered"};

constexpr Rule expect_model{.code = "expect.model",
                            .meaning =
                                "A device's name lacks a word of --expect-model, or differs from "
                                "the GPU name in the --expect file.",
                            .certainty = "Sure.",
                            .remedy = check_order,
                            .is_essential = true};

constexpr Rule expect_memory{
    .code = "expect.memory",
    .meaning = "A device has less than 90% of the memory of --expect-memory.",
    .certainty = "Sure. The 10% allows for ECC, firmware, and the difference between GB and GiB.",
    .remedy = check_order,
    .is_essential = true};

constexpr Rule expect_hardware{
    .code = "expect.hardware",
    .meaning = "The node has less of something than the good node in the --expect file.",
    .certainty = "Sure. Memory sizes are allowed to differ by 2%.",
    .remedy = {Action::reseat,
               "compare its 'hotsoak info' with the good node's; repair or add what is missing, or "
               "ask for the node that was ordered"},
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
           ((word == "sxm" || word == "sxm5") &&
            module_of(device).value_or(Module{.is_sxm = false}).is_sxm);
  });
}

void test_against_good_node(const Node& node, const Hardware& good, Findings& findings) {
  Hardware own = hardware_in(node.evidence().system);
  // Why no GPU is in the run has a finding of its own.
  if (std::ranges::none_of(node.plan().devices, &DeviceInfo::is_gpu)) own.usable_gpus.reset();
  if (const auto gaps = shortfalls_of(own, good, false); !gaps.empty()) {
    Finding& finding = findings.add(expect_hardware, node.place().before_load("expect"),
                                    "it has " + shortfalls_text(gaps), values_of(gaps));
    if (gaps.size() == 1 && gaps.front().amount->member == &Hardware::power_limit_w)
      set_remedy(
          finding, remedy::raise_power_limit,
          node.devices().empty() ? DeviceKind::other_gpu : node.devices().front().place.kind);
  }
  for (const NodeDevice& gpu : node.devices()) {
    const std::string& model = gpu.info->model;
    if (gpu.info->is_gpu() && !good.gpu_model.empty() && !model.empty() && model != good.gpu_model)
      findings.add(expect_model, gpu.place.before_load("expect"),
                   fmt::format("'{}' was expected, and it is '{}'", good.gpu_model, model));
  }
}

void test_expectations(const Node& node, Findings& findings) {
  const Policy& policy = findings.policy();
  // A run that is still looking for its GPUs has no inventory yet.
  if (policy.expect && !node.evidence().system.facts.empty())
    test_against_good_node(node, *policy.expect, findings);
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
  return {.rules = {&expect_model, &expect_memory, &expect_hardware},
          .test_node = test_expectations};
}

}  // namespace hotsoak
