// Matrix products, convolutions and transforms, which ATen hands to a vendor's library.

#include <ATen/Parallel.h>
#include <ATen/Version.h>
#include <ATen/ops/_fused_sdp_choice.h>
#include <ATen/ops/_int_mm.h>
#include <ATen/ops/_scaled_mm.h>
#include <ATen/ops/_sparse_csr_tensor_unsafe.h>
#include <ATen/ops/addmm.h>
#include <ATen/ops/bmm.h>
#include <ATen/ops/conv2d.h>
#include <ATen/ops/fft_fftn.h>
#include <ATen/ops/fft_rfftn.h>
#include <ATen/ops/mm.h>
#include <ATen/ops/ones.h>
#include <ATen/ops/randint.h>
#include <ATen/ops/scaled_dot_product_attention.h>
#include <ATen/ops/view_as_real.h>
#include <fmt/format.h>
#include <torch/csrc/autograd/autograd.h>

#include "backends/torch/torch_device.hpp"

namespace hotsoak::aten {
namespace {

Tensor shaped(const TorchDevice& device, View view, std::initializer_list<std::size_t> sides) {
  return device.tensor(view).view(std::vector<std::int64_t>(sides.begin(), sides.end()));
}

/// Converts a half type to fp32. Other tensors are returned unchanged.
Tensor widened(const Tensor& values) {
  return values.element_size() == 2 ? values.to(at::kFloat) : values;
}

/// For LibTorch's notice that its sparse arrays are in beta.
class IgnoreWarnings : public c10::WarningHandler {
  void process(const c10::Warning& /*warning*/) override {}
};

Tensor channels_second(const Tensor& images) { return images.permute({0, 3, 1, 2}); }

/// Whether the library convolves directly, which ATen cannot request. Only a direct method gives
/// whole numbers from whole numbers, so that is the test.
bool library_is_direct(const Tensor& in, const Tensor& weights) {
  const auto whole_like = [](const Tensor& array) {
    return channels_second(at::randint(-1, 2, array.sizes(), array.options()));
  };
  const Tensor sums = at::conv2d(whole_like(in), whole_like(weights));
  return !sums.frac_().any().item<bool>();
}

/// An image at a time, as the product of its patches and the weights.
void convolve_by_patches(const Tensor& in, const Tensor& weights, const Tensor& bias,
                         const Tensor& out) {
  const Tensor filters = weights.flatten(1).t();
  for (std::int64_t image = 0; image < in.size(0); ++image) {
    const Tensor patches = in[image]
                               .unfold(0, weights.size(1), 1)
                               .unfold(1, weights.size(2), 1)
                               .permute({0, 1, 3, 4, 2});
    Tensor pixels = out[image].flatten(0, 1);
    at::addmm_out(pixels, bias, patches.reshape({pixels.size(0), -1}), filters);
  }
}

}  // namespace

Kernel prepare_gemm(TorchDevice& device, const problem::Gemm& gemm) {
  const DType type = gemm.a.type;
  if (type == DType::fp4) throw unsupported_type("the torch back end", type);
  if (device.place().is_cpu() && (type == DType::tf32 || type == DType::fp8))
    throw unsupported_type("a CPU", type);
  const Tensor a = shaped(device, gemm.a, {gemm.batch, gemm.m, gemm.k});
  const Tensor b = gemm.b_transposed ? shaped(device, gemm.b, {gemm.batch, gemm.n, gemm.k}).mT()
                                     : shaped(device, gemm.b, {gemm.batch, gemm.k, gemm.n});
  const Tensor c = shaped(device, gemm.c, {gemm.batch, gemm.m, gemm.n});
  // Without instructions for them, LibTorch multiplies half types an element at a time.
  if (device.place().is_cpu() && is_half(type))
    return {.launch = [=] { c.copy_(at::bmm(widened(a), widened(b))); },
            .details = widening_of(type)};
  return {.launch = [=, one = at::ones({}, c.options().dtype(at::kFloat))] {
    use_arithmetic(type, true);
    if (!is_quantized(type) && c.size(0) > 1) {
      Tensor products = c;
      at::bmm_out(products, a, b);
      return;
    }
    for (std::int64_t i = 0; i < c.size(0); ++i) {
      Tensor product = c[i];
      if (type == DType::fp8)
        at::_scaled_mm_out(product, a[i], b[i], one, one, {}, {}, at::kBFloat16);
      if (type == DType::int8) at::_int_mm_out(product, a[i], b[i]);
      if (!is_quantized(type)) at::mm_out(product, a[i], b[i]);
    }
  }};
}

Kernel prepare_attention(TorchDevice& device, const problem::Attention& given) {
  const bool goes_back = given.gradients.count > 0;
  const auto heads_of = [&](View array) {
    return shaped(device, array, {1, given.heads, given.tokens, given.width});
  };
  std::vector<Tensor> in;
  for (const View array : {given.q, given.k, given.v})
    in.push_back(heads_of(array).detach().requires_grad_(goes_back));
  use_arithmetic(given.q.type, true);
  // MPS has one kernel, and cannot be asked for its choice.
  const std::int64_t choice =
      in[0].is_mps() ? 0 : at::_fused_sdp_choice(in[0], in[1], in[2], {}, 0, given.is_causal);
  if (given.must_fuse && !in[0].is_mps() && choice == static_cast<int>(at::SDPBackend::math))
    throw CaseError(Outcome::unsupported,
                    "LibTorch has no fused attention for this type and head size on this device");
  // Its configuration has the versions of the CUDA and cuDNN that it has loaded.
  std::string algorithm = fmt::format("kernel {} of build {:016x}", choice,
                                      std::hash<std::string>()(at::show_config()));
  if (device.place().is_cpu())
    algorithm +=
        fmt::format(" in {} on {} threads", at::get_cpu_capability(), at::get_num_threads());
  Fields details{{"algorithm", algorithm}};
  std::vector<Tensor> places{heads_of(given.out)};
  Tensor out_gradient;
  if (goes_back) {
    // A GPU's usual backward kernels add with atomics, in any order.
    details.set("gradients_repeat", device.place().is_cpu());
    out_gradient = heads_of(given.out_gradient);
    for (std::size_t i = 0; i < in.size(); ++i)
      places.push_back(heads_of(given.gradients.slice(i * given.q.count, given.q.count)));
  }
  const auto launch = [=, &device] {
    use_arithmetic(given.q.type, true);
    std::vector results{
        at::scaled_dot_product_attention(in[0], in[1], in[2], {}, 0, given.is_causal)};
    if (goes_back)
      std::ranges::copy(torch::autograd::grad(results, in, {out_gradient}),
                        std::back_inserter(results));
    device.outside_timer([=] {
      for (std::size_t i = 0; i < places.size(); ++i) places[i].copy_(results[i].detach());
    });
  };
  return {.launch = launch, .details = details};
}

Kernel prepare_conv(TorchDevice& device, const problem::Conv& conv) {
  const DType type = conv.in.type;
  if (device.place().is_cpu() && type == DType::tf32) throw unsupported_type("a CPU", type);
  const Tensor in =
      shaped(device, conv.in, {conv.batch, conv.height, conv.width, conv.in_channels});
  const Tensor weights =
      shaped(device, conv.weights, {conv.out_channels, conv.kernel, conv.kernel, conv.in_channels});
  const Tensor bias = device.tensor(conv.bias);
  const Tensor out = shaped(device, conv.out,
                            {conv.batch, conv.out_height(), conv.out_width(), conv.out_channels});
  if (device.place().is_cpu() && is_half(type)) {
    return {
        .launch =
            [=] {
              channels_second(out).copy_(at::conv2d(
                  channels_second(widened(in)), channels_second(widened(weights)), widened(bias)));
            },
        .details = widening_of(type)};
  }
  use_arithmetic(type, true);
  if (type == DType::fp64 || !library_is_direct(in, weights)) {
    return {.launch =
                [=] {
                  use_arithmetic(type, true);
                  convolve_by_patches(in, weights, bias, out);
                },
            .implementation = "as products of patches"};
  }
  return {.launch = [=] {
    use_arithmetic(type, true);
    channels_second(out).copy_(at::conv2d(channels_second(in), channels_second(weights), bias));
  }};
}

Kernel prepare_fft(TorchDevice& device, const problem::Fft& fft) {
  const Tensor in = shaped(device, fft.in, {fft.batch, fft.nx, fft.ny, fft.nz});
  const Tensor out = shaped(device, fft.out.parts(), {fft.batch, fft.nx, fft.ny, fft.out_nz(), 2});
  return {
      .launch =
          [=] {
            constexpr std::array<std::int64_t, 3> axes{1, 2, 3};
            const at::IntArrayRef along = axes;
            out.copy_(at::view_as_real(in.is_complex() ? at::fft_fftn(in, {}, along)
                                                       : at::fft_rfftn(widened(in), {}, along)));
          },
      .details = widening_of(fft.in.type)};
}

Kernel prepare_spmm(TorchDevice& device, const problem::Spmm& spmm) {
  const Tensor values = device.tensor(spmm.values);
  const Tensor b = shaped(device, spmm.b, {spmm.k, spmm.n});
  const Tensor c = shaped(device, spmm.c, {spmm.m, spmm.n});
  const auto launch = [=, rows = device.tensor(spmm.row_starts),
                       columns = device.tensor(spmm.columns)] {
    IgnoreWarnings silence;
    const c10::WarningUtils::WarningHandlerGuard quiet(&silence);
    const Tensor wide = widened(values);
    const Tensor a = at::_sparse_csr_tensor_unsafe(rows, columns, wide, {c.size(0), b.size(0)},
                                                   wide.options().layout(at::kSparseCsr));
    c.copy_(at::mm(a, widened(b)));
  };
  return {.launch = launch, .details = widening_of(spmm.values.type)};
}

}  // namespace hotsoak::aten
