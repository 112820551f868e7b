#pragma once

#include "workloads/models/counting.hpp"
#include "workloads/models/training_job.hpp"

/// What the workloads that train have in common.
namespace hotsoak {

Option learning_rate_option(std::string_view usual);

/// The options `dtype`, `batch` and `learning_rate`, then `more`.
std::vector<Option> training_options(std::vector<std::string_view> batches,
                                     std::string_view learning_rate,
                                     std::initializer_list<Option> more);

std::vector<Work> training_work(const Network& network, const Fields& params);

/// Seven tokens in eight are a fixed function of the one before. The others are random, with low
/// values more likely, so that the model has something to learn from its first step.
Examples learnable_sequences(std::size_t vocabulary, std::size_t length, std::uint64_t seed,
                             std::size_t first, std::size_t count);

/// Completes a workload that trains the network which `NetworkOf` makes of its parameters.
template <Network (*NetworkOf)(const Fields&)>
Workload as_training(Workload workload) {
  workload.counts =
      "batch samples in a step; flops is two for each multiply-add of the convolutions, linear "
      "layers and attention, forward and backward";
  workload.check =
      "with dropout off and a batch of two, the logits and the whole gradient, by relative L2 "
      "error, against LibTorch in fp64 on the CPU; every step is run again from a checkpoint, and "
      "must give the same bits; every loss is finite, and over 20 steps or more "
      "it falls";
  workload.fills_memory_by = "batch";
  workload.workspace = 0.5;
  workload.footprint = [](const Fields& params) {
    return training_footprint(NetworkOf(params), params.real("batch"), params.dtype());
  };
  workload.work = [](const Fields& params) { return training_work(NetworkOf(params), params); };
  return as_model(std::move(workload));
}

}  // namespace hotsoak
