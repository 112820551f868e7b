#include <algorithm>
#include <array>

#include "backends/cpu/fft/transform.hpp"

namespace hotsoak::cpu {
namespace {

/// The fewest transforms that divide the batch and keep every thread busy.
std::size_t group_size(const problem::Fft& fft, std::size_t threads) {
  std::size_t size = std::min(fewest_to_share(fft, threads), fft.batch);
  while (fft.batch % size != 0) ++size;
  return size;
}

/// A group of transforms at a time is converted from a half type to fp32 and
/// back, which is part of every launch and so of its time.
Kernel widened(CpuDevice& device, const problem::Fft& fft) {
  problem::Fft wide = fft;
  wide.batch = group_size(fft, device.threads());
  const std::size_t groups = fft.batch / wide.batch;
  const Scratch in = allocate_array(device, fft.in.count / groups, DType::fp32);
  const Scratch out = allocate_array(device, fft.out.count / groups, DType::fp32);
  wide.in = in.view;
  wide.out = out.view;
  Kernel kernel = prepare_transform(device, wide);
  std::vector<std::function<void()>> widenings;
  std::vector<std::function<void()>> narrowings;
  for (std::size_t group = 0; group < groups; ++group) {
    const auto part = [=](View whole) {
      return whole.slice(group * (whole.count / groups), whole.count / groups);
    };
    widenings.push_back(prepare_conversion(device, {.in = part(fft.in), .out = in.view}).launch);
    narrowings.push_back(prepare_conversion(device, {.in = out.view, .out = part(fft.out)}).launch);
  }
  kernel.launch = [widenings, narrowings, transform = kernel.launch,
                   kept_alive = std::array{in.buffer, out.buffer}] {
    for (std::size_t group = 0; group < widenings.size(); ++group) {
      widenings[group]();
      transform();
      narrowings[group]();
    }
  };
  kernel.details.set("computed_in", "fp32");
  return kernel;
}

}  // namespace

Kernel prepare_fft(CpuDevice& device, const problem::Fft& fft) {
  return is_half(fft.in.type) ? widened(device, fft) : prepare_transform(device, fft);
}

}  // namespace hotsoak::cpu
