#pragma once

#include <ATen/core/dispatch/Dispatcher.h>

#include <functional>

#include "backends/torch/torch_device.hpp"

/// oneDNN's operations for CPUs, which have no function of their own in ATen.
namespace hotsoak::aten {

/// Nothing if this LibTorch lacks it.
std::optional<c10::OperatorHandle> onednn(const char* name, const char* overload = "");
Tensor call(const std::optional<c10::OperatorHandle>& operation, std::vector<c10::IValue> stack);

/// As at::linear, with oneDNN where that is the faster library.
Tensor linear(const Tensor& x, const Tensor& weights, const Tensor& bias);

/// A linear layer for inference on about `rows` tokens at a time. On a CPU its weights are packed
/// once, and are then read in the order of their memory.
std::function<Tensor(const Tensor&)> packed_linear(const Tensor& weights, const Tensor& bias,
                                                   std::int64_t rows);

}  // namespace hotsoak::aten
