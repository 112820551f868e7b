#include "plan/policy.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <array>

#include "base/errors.hpp"
#include "base/spelling.hpp"
#include "base/text.hpp"
#include "judge/rules/heat.hpp"
#include "judge/rules/speed.hpp"
#include "plan/files/inventory_file.hpp"
#include "plan/files/policy_file.hpp"
#include "plan/settings.hpp"
#include "platform/launcher.hpp"

namespace hotsoak {
namespace {

struct ThresholdSetting {
  std::string_view name;
  const Rule* rule;
  std::string default_text = fmt::format("{}", threshold_of({}, *rule));
};

std::span<const ThresholdSetting> threshold_settings() {
  static const std::array table{ThresholdSetting{"temp_warn", &heat_high},
                                ThresholdSetting{"temp_critical", &heat_critical},
                                ThresholdSetting{"slow_percent", &speed_slow}};
  return table;
}

std::vector<std::string> waivers_in(const Fields& settings) {
  const std::vector<std::string> checks(waivable_checks.begin(), waivable_checks.end());
  std::vector<std::string> words = split(settings.text_or_empty("waive"), ',');
  std::erase(words, "");
  for (const std::string& word : words) {
    // A port that this node lacks is no error, so that one command serves a whole fleet.
    if (word.find(':') == std::string::npos && std::ranges::count(checks, word) == 0)
      throw InputError(
          fmt::format("--waive: '{}' is not a check, PCI address or port, such as mlx5_2:1; {}",
                      word, suggest(word, checks)));
  }
  return words;
}

Hardware expected_hardware(const Fields& settings) {
  Hardware good = hardware_in(read_inventory(settings.text("expect")));
  // This run's inventory then lists only some of the GPUs that it could use.
  if (settings.has("device") && std::ranges::count(split(settings.text("device"), ','), "gpu") == 0)
    good.usable_gpus.reset();
  if (find_launch().local_ranks > 1) good.usable_gpus = good.usable_cores = std::nullopt;
  return good;
}

}  // namespace

Policy site_policy(const Fields& settings) {
  Policy policy = settings.has("policy") ? read_policy(settings.text("policy")) : Policy{};
  policy.strict |= settings.flag("strict");
  return policy;
}

Policy policy_of(const Request& request) {
  const Fields settings = settings_of(request);
  std::optional<Policy>& site = *request.site;
  if (!site) {
    site = site_policy(settings);
    if (settings.has("expect")) site->expect = expected_hardware(settings);
  }
  Policy policy = *site;
  policy.checks_before_load =
      request.command == Command::check || request.command == Command::health;
  policy.waived = waivers_in(settings);
  policy.expect_model = settings.text_or_empty("expect_model");
  if (settings.has("expect_memory")) policy.expect_memory = {settings.count("expect_memory")};
  take_thresholds(
      settings,
      [&](std::string_view name) {
        return request.flags.contains(name) || request.suite.settings.contains(name);
      },
      policy);
  return policy;
}

Option threshold_option(std::string_view name, std::string_view help) {
  const ThresholdSetting& setting =
      *std::ranges::find(threshold_settings(), name, &ThresholdSetting::name);
  const Threshold range = setting.rule->threshold.value_or(Threshold{});
  return {.name = name,
          .kind = OptionKind::real,
          .help = help,
          .defaults = {setting.default_text},
          .most = range.most};
}

void take_thresholds(const Fields& settings, const std::function<bool(std::string_view)>& is_given,
                     Policy& policy) {
  for (const ThresholdSetting& setting : threshold_settings()) {
    if (is_given(setting.name)) set_threshold(policy, *setting.rule, settings.real(setting.name));
  }
}

}  // namespace hotsoak
