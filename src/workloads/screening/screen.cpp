#include "workloads/screening/screen.hpp"

#include <algorithm>
#include <bit>

#include "base/errors.hpp"
#include "base/names.hpp"
#include "model/record.hpp"

namespace hotsoak {
namespace {

bool has_band(const screen::Pairing& pairing, screen::Band band) {
  using screen::Operator;
  // These move random bits, which have no magnitude.
  if (pairing.operation == Operator::scatter || pairing.operation == Operator::shared ||
      pairing.operation == Operator::cache)
    return band == screen::Band::medium;
  // GPUs' atomics take subnormals for zero.
  return band != screen::Band::subnormal ||
         (pairing.type < screen::Type::int8 && pairing.operation != Operator::atomics);
}

template <class Choice>
Option choice_of(std::string_view name, std::string_view help) {
  const auto names = names_of(Choice{});
  return {.name = name,
          .kind = OptionKind::choice,
          .help = help,
          .choices = {names.begin(), names.end()}};
}

/// Enough for a round to take far longer than comparing its results does.
std::vector<Fields> resolve_screen(Fields params, const DeviceInfo& device) {
  const std::int64_t usual = device.is_gpu() ? 4096 : 512;
  if (!params.has("steps")) params.set("steps", rung_of(device, SizedBy::cores) == 0 ? 2 : usual);
  return {std::move(params)};
}

void validate_screen(const Fields& params) {
  if (!std::has_single_bit(params.count("lanes"))) throw InputError("lanes must be 64, 128 or 256");
  if (chosen_recipes(params).empty())
    throw InputError("it has no test of that operator, type and band together; leave one out");
}

std::string screen_obstacle(const Fields& params, const DeviceInfo& device) {
  if (device.is_gpu() && device.backend != traits_of(device.id().kind).native_backend)
    return "only hotsoak's own kernels can tell which unit they run on";
  const auto is_for_device = [&](const screen::Recipe& recipe) {
    return std::ranges::count(device.missing_types, name_of(recipe.type)) == 0 &&
           (device.is_gpu() || screen::is_on_cpu(recipe));
  };
  return std::ranges::any_of(chosen_recipes(params), is_for_device)
             ? ""
             : device.model + " has no instructions for that operator and type";
}

void arrange_screen(const DeviceInfo& device, Case& planned) {
  if (!device.is_gpu() && device.backend != "cpu") planned.backend = "cpu";
  if (planned.stop.has_duration())
    planned.delay += planned.stop.max_time * planned.params.real("cool_percent") / 100;
  planned.stop.warmup_samples = 0;
}

std::string screen_label(const Fields& params) {
  std::string label;
  for (const char* key : {"operator", "type", "band"}) {
    if (params.has(key)) label += (label.empty() ? "" : " ") + params.text(key);
  }
  if (label.empty()) label = "all operators";
  if (params.has("round")) label += ", round " + params.text_or_empty("round");
  return params.real("cool_percent") > 0 ? label + ", cooled" : label;
}

}  // namespace

std::vector<screen::Recipe> chosen_recipes(const Fields& params) {
  const auto is_chosen = [&](std::string_view key, auto value) {
    return !params.has(key) || params.text(key) == name_of(value);
  };
  std::vector<screen::Recipe> recipes;
  for (std::size_t number = 0; number < names_of(screen::Band{}).size(); ++number) {
    const auto band = static_cast<screen::Band>(number);
    for (const screen::Pairing& pairing : screen::pairings) {
      if (!has_band(pairing, band) || !is_chosen("operator", pairing.operation) ||
          !is_chosen("type", pairing.type) || !is_chosen("band", band))
        continue;
      recipes.push_back({.operation = pairing.operation,
                         .type = pairing.type,
                         .band = band,
                         .lanes = static_cast<std::uint32_t>(params.count("lanes")),
                         .steps = static_cast<std::uint32_t>(params.count("steps")),
                         .seed = 0});
    }
  }
  return recipes;
}

Workload screen_workload() {
  static constexpr RateUnit rounds{.name = screening_unit, .scale = 1, .slowest_rate = 0};
  return {
      .name = "screen",
      .group = "screening",
      .summary =
          "Gives every SM and every logical CPU the same work, in many operators, types and "
          "magnitudes, and names any that gives wrong results; for --duration (default 1m)",
      .counts = "rounds, each of every chosen test on new data; the rate is never judged",
      .check =
          "every unit's results against all the others', bit for bit; also against an exact "
          "answer, at the start and whenever they differ",
      .options = {choice_of<screen::Operator>("operator", "Only this operator"),
                  choice_of<screen::Type>("type", "Only this type"),
                  choice_of<screen::Band>("band", "Only this band of magnitude"),
                  {.name = "round",
                   .help = "Repeat the data of this round",
                   .least = 0,
                   .most = unbounded},
                  {.name = "blocks",
                   .help = "Blocks for each unit; a CPU uses each of its vector widths in turn",
                   .defaults = {"1", "4"},
                   .most = 64},
                  {.name = "lanes",
                   .help = "Threads in a block: 64, 128 or 256",
                   .defaults = {"64", "256"},
                   .least = 64,
                   .most = screen::most_lanes},
                  {.name = "steps",
                   .help = "Sets of operands for each lane (default: 4096 on a GPU, 512 on a CPU)",
                   .most = 16384},
                  real_flag("cool_percent",
                            "First let the device cool for this share of the duration", "0", 0,
                            1000)},
      .runs_on = RunsOn::whole_node,
      .has_one_launch = true,
      .default_duration = Seconds(60),
      .compares_units = true,
      .resolve = resolve_screen,
      .obstacle = screen_obstacle,
      .arrange = arrange_screen,
      .validate = validate_screen,
      .label = screen_label,
      // It depends on the number of units, and is under 2 MiB for each.
      .footprint = [](const Fields&) { return mebibytes(2); },
      .work =
          [](const Fields&) {
            return std::vector<Work>{{.metric = "rate", .unit = rounds, .count = 1}};
          },
      .make_job = make_screen_job};
}

const Workload& screen_of_units() {
  static const Workload workload = screen_workload();
  return workload;
}

}  // namespace hotsoak
