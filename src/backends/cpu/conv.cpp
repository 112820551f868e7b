#include "backends/cpu/libraries.hpp"
#include "backends/cpu/product.hpp"
#include "backends/cpu/trial.hpp"

namespace hotsoak::cpu {
namespace {

/// A smaller problem for trials, with fewer images or fewer lines. Nothing if the problem is too
/// small for a trial.
std::optional<problem::Conv> sample_of(problem::Conv conv, std::size_t threads) {
  const auto multiply_adds = [&] {
    const Product product = product_of(conv);
    return static_cast<double>(product.m * product.n) * static_cast<double>(product.k);
  };
  if (multiply_adds() < fewest_to_try) return std::nullopt;
  while (multiply_adds() > most_to_try * static_cast<double>(threads)) {
    if (conv.batch > 1) {
      conv.batch /= 2;
    } else if (conv.out_height() > 1) {
      conv.height -= conv.out_height() / 2;
    } else {
      break;
    }
  }
  return conv;
}

}  // namespace

Kernel prepare_conv(CpuDevice& device, const problem::Conv& conv) {
  if (conv.in.type == DType::tf32) throw unsupported_type("the CPU", conv.in.type);
  std::vector<Way<problem::Conv>> ways{
      [&](const auto& given) { return onednn_conv(device, given); },
      [&](const auto& given) { return own_product(device, product_of(given), {}); }};
  if (device.outgrows_cache(conv.out))
    ways.emplace_back([&](const auto& given) {
      return own_product(device, product_of(given), {.past_cache = true});
    });
  return in_fastest_way(ways, conv, sample_of(conv, device.threads()));
}

}  // namespace hotsoak::cpu
