#include "backends/torch/onednn.hpp"

#include <ATen/Version.h>
#include <ATen/autocast_mode.h>
#include <ATen/ops/linear.h>
#include <torch/csrc/autograd/custom_function.h>

namespace hotsoak::aten {
namespace {

/// x times the transpose of `weights`.
Tensor onednn_product(const Tensor& x, const Tensor& weights, const Tensor& bias = {}) {
  static const auto operation = onednn("_linear_pointwise");
  return call(operation, {x, weights, bias.defined() ? c10::IValue(bias) : c10::IValue(), "none",
                          c10::List<std::optional<at::Scalar>>(), ""});
}

/// Whether oneDNN has tuned code for the array's type on this machine.
bool suits_onednn(const Tensor& array) {
  static const bool has_fp32 =
      at::get_cpu_capability().starts_with("AVX") && onednn("_linear_pointwise");
  static const bool has_bf16 = [] {
    const auto ask = onednn("_is_mkldnn_bf16_supported");
    return has_fp32 && ask && ask->typed<bool()>().call();
  }();
  return array.is_cpu() && ((has_fp32 && array.scalar_type() == at::kFloat) ||
                            (has_bf16 && array.scalar_type() == at::kBFloat16));
}

/// LibTorch gives fp32 products to MKL, which is tuned only for Intel's CPUs.
bool has_amd_cpu() {
#ifdef __x86_64__
  return __builtin_cpu_is("amd");
#else
  return false;
#endif
}

/// oneDNN must first copy an array that is transposed. That pays only where it has AVX-512, which
/// MKL does not use on AMD's CPUs.
Tensor transposed_product(const Tensor& x, const Tensor& weights) {
  static const bool has_avx512 = at::get_cpu_capability() == "AVX512";
  return has_avx512 ? onednn_product(x, weights) : at::linear(x, weights);
}

struct OnednnLinear : torch::autograd::Function<OnednnLinear> {
  static Tensor forward(torch::autograd::AutogradContext* context, const Tensor& x,
                        const Tensor& weights) {
    context->save_for_backward({x, weights});
    return onednn_product(x, weights);
  }

  static std::vector<Tensor> backward(torch::autograd::AutogradContext* context,
                                      const std::vector<Tensor>& of_output) {
    const std::vector<Tensor> saved = context->get_saved_variables();
    const auto columns_of = [](const Tensor& array) {
      return array.reshape({-1, array.size(-1)}).contiguous().t();
    };
    return {
        context->needs_input_grad(0) ? transposed_product(of_output[0], saved[1].t()) : Tensor(),
        transposed_product(columns_of(of_output[0]), columns_of(saved[0]))};
  }
};

}  // namespace

std::optional<c10::OperatorHandle> onednn(const char* name, const char* overload) {
  return c10::Dispatcher::singleton().findSchema({std::string("mkldnn::") + name, overload});
}

Tensor call(const std::optional<c10::OperatorHandle>& operation, std::vector<c10::IValue> stack) {
  if (operation) operation->callBoxed(stack);
  return stack.front().toTensor();
}

Tensor linear(const Tensor& x, const Tensor& weights, const Tensor& bias) {
  if (!has_amd_cpu() || weights.scalar_type() != at::kFloat || !suits_onednn(weights) ||
      at::autocast::is_autocast_enabled(at::kCPU))
    return at::linear(x, weights, bias);
  if (!at::GradMode::is_enabled()) return onednn_product(x, weights, bias);
  const Tensor product = OnednnLinear::apply(x, weights);
  return bias.defined() ? product + bias : product;
}

std::function<Tensor(const Tensor&)> packed_linear(const Tensor& weights, const Tensor& bias,
                                                   std::int64_t rows) {
  if (!suits_onednn(weights)) return [=](const Tensor& x) { return at::linear(x, weights, bias); };
  return [bias, packed = call(onednn("_reorder_linear_weight"), {weights, rows})](const Tensor& x) {
    return onednn_product(x, packed, bias);
  };
}

}  // namespace hotsoak::aten
