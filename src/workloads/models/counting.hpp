#pragma once

#include "device/network.hpp"
#include "workloads/workload.hpp"

/// Counts a network's parameters, operations and memory.
namespace hotsoak {

/// The number of weights that are learnt.
std::size_t parameters_of(const Network& network);

/// Operations for one sample: two for each multiply-add of a convolution, a linear layer or
/// attention. Causal attention counts only the pairs of tokens that it needs.
double forward_operations(const Network& network);

/// Operations of the forward pass and of both gradients of each product. The gradient of the
/// network's input is not counted.
double training_operations(const Network& network);

/// Estimates of a case's memory, in bytes.
Bytes inference_footprint(const Network& network, double batch, DType precision);
Bytes training_footprint(const Network& network, double batch, DType precision);

/// A pass over `batch` samples of `operations` each: `rate`, the pass's time as `time_metric`,
/// `flops`, and `tokens` if the network takes them.
std::vector<Work> pass_work(const Network& network, double batch, double operations,
                            std::string_view time_metric);

}  // namespace hotsoak
