#include "workloads/models/training_workload.hpp"

namespace hotsoak {

std::vector<Option> training_options(std::vector<std::string_view> batches,
                                     std::string_view learning_rate,
                                     std::initializer_list<Option> more) {
  Option type = dtype_option(std::array<std::string_view, 1>{"tf32"});
  type.help = "Precision; fp16 and bf16 are autocast over fp32 weights";
  std::vector<Option> options{
      type,
      {.name = "batch", .help = "Samples in a step", .defaults = std::move(batches)},
      {.name = "learning_rate",
       .kind = OptionKind::real,
       .help = "The optimizer's",
       .defaults = {learning_rate},
       .least = 1e-9,
       .most = 1e9}};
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

}  // namespace hotsoak
