#include "workloads/models/training_workload.hpp"

namespace hotsoak {

Option learning_rate_option(std::string_view usual) {
  return real_flag("learning_rate", "Learning rate of the optimiser", usual, 1e-9, 1e9);
}

std::vector<Option> training_options(std::vector<std::string_view> batches,
                                     std::string_view learning_rate,
                                     std::initializer_list<Option> more) {
  Option type = dtype_option(std::array<std::string_view, 1>{"tf32"});
  type.help = "Precision; fp16 and bf16 are autocast over fp32 weights";
  std::vector<Option> options{
      type,
      {.name = "batch", .help = "Samples in a step", .defaults = std::move(batches)},
      learning_rate_option(learning_rate)};
  options.insert(options.end(), more);
  return options;
}

std::vector<Work> training_work(const Network& network, const Fields& params) {
  constexpr RateUnit steps{.name = "steps/s", .scale = 1, .slowest_rate = 0};
  std::vector<Work> work =
      pass_work(network, params.real("batch"), training_operations(network), "step_time");
  work.push_back({.metric = "steps", .unit = steps, .count = 1});
  return work;
}

Examples learnable_sequences(std::size_t vocabulary, std::size_t length, std::uint64_t seed,
                             std::size_t first, std::size_t count) {
  const auto skewed = [&](std::uint32_t bits) {
    const double share = bits * 0x1p-32;
    return static_cast<std::uint32_t>(share * share * share * static_cast<double>(vocabulary));
  };
  Examples examples;
  for (std::size_t sample = first; sample < first + count; ++sample) {
    std::uint32_t token = 0;
    for (std::size_t place = 0; place <= length; ++place) {
      const std::uint32_t bits = random_bits(seed, position_of((sample * (length + 1)) + place));
      token = skewed(place == 0 || bits % 8 == 0 ? bits : random_bits(~seed, position_of(token)));
      if (place < length) examples.inputs.push_back(static_cast<float>(token));
      if (place > 0) examples.targets.push_back(static_cast<float>(token));
    }
  }
  return examples;
}

}  // namespace hotsoak
