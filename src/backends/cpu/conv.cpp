#include <numeric>

#include "backends/cpu/elements.hpp"
#include "backends/cpu/libraries.hpp"
#include "backends/cpu/team.hpp"
#include "backends/cpu/widening.hpp"

namespace hotsoak::cpu {
namespace {

template <class Real>
void convolve_pixels(const problem::Conv& conv, Share pixels) {
  const std::size_t run = conv.kernel * conv.in_channels;
  for (std::size_t pixel = pixels.first; pixel < pixels.last; ++pixel) {
    const std::size_t line = pixel / conv.out_width();
    const std::size_t top = (line / conv.out_height() * conv.height) + (line % conv.out_height());
    const Real* corner =
        conv.in.as<Real>() + (((top * conv.width) + (pixel % conv.out_width())) * conv.in_channels);
    const Real* weights = conv.weights.as<Real>();
    for (std::size_t channel = 0; channel < conv.out_channels; ++channel) {
      Real sum = conv.bias.as<Real>()[channel];
      for (std::size_t row = 0; row < conv.kernel; ++row, weights += run) {
        sum = std::transform_reduce(weights, weights + run,
                                    corner + (row * conv.width * conv.in_channels), sum);
      }
      conv.out.as<Real>()[(pixel * conv.out_channels) + channel] = sum;
    }
  }
}

Kernel full_precision_conv(CpuDevice& device, const problem::Conv& conv) {
  if (auto kernel = onednn_conv(device, conv)) return *kernel;
  const auto convolve =
      conv.in.type == DType::fp64 ? convolve_pixels<double> : convolve_pixels<float>;
  return own_kernel("generic, untuned", conv.in.type, [=] {
    share_out(conv.out.count / conv.out_channels, 1, [&](Share pixels) { convolve(conv, pixels); });
  });
}

}  // namespace

Kernel prepare_conv(CpuDevice& device, const problem::Conv& conv) {
  if (conv.in.type == DType::tf32) throw unsupported_type("the CPU", conv.in.type);
  if (!is_half(conv.in.type)) return full_precision_conv(device, conv);
  if (auto kernel = onednn_conv(device, conv)) return *kernel;
  Widening widening(device);
  problem::Conv wide = conv;
  wide.in = widening.input(conv.in);
  wide.weights = widening.input(conv.weights);
  wide.bias = widening.input(conv.bias);
  wide.out = widening.output(conv.out);
  return widening.around(full_precision_conv(device, wide));
}

}  // namespace hotsoak::cpu
