#pragma once

#include <functional>

#include "workloads/language/llama.hpp"
#include "workloads/workload.hpp"

/// What `serve` and `train-llm` share: which model their parameters name, and how much of it fits.
namespace hotsoak::language {

/// The options `model`, `weights`, `layers` and `dtype`, then `more`.
std::vector<Option> model_options(std::vector<std::string_view> models,
                                  std::initializer_list<Option> more);

/// With the case's number of layers.
LlamaShape shape_of(const Fields& params);

/// What a case may take of a device's free memory, which `sharers` cases divide.
Bytes memory_budget_of(const DeviceInfo& device, std::size_t sharers = 1);

/// Gives `dtype` its default, and `layers` the largest number that `fits`, and at least 1.
void settle_model(Fields& params, const DeviceInfo& device,
                  const std::function<bool(const Fields&)>& fits);

/// `fits` is whether the case does.
std::string model_obstacle(const Fields& params, const DeviceInfo& device, bool fits);

/// Throws InputError unless the model can take sequences of that length, and its files are whole.
void validate_model(const Fields& params, std::size_t length);

/// `8b`, or `70b (35 of 80 layers)`. A checkpoint goes by the number of its parameters.
std::string model_label(const Fields& params);

/// The details `model_layers` and `is_cut_short`.
Fields model_details(const Fields& params);

/// For work of that many operations for each token, on each device.
Limit compute_limit(const Fields& params, double operations);

}  // namespace hotsoak::language
