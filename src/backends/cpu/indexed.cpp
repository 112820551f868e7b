// Kernels that follow an array of indices, one element at a time.

#include <hwy/cache_control.h>

#include <algorithm>
#include <atomic>

#include "backends/cpu/cpu_device.hpp"
#include "backends/cpu/elements.hpp"
#include "backends/cpu/team.hpp"

namespace hotsoak::cpu {
namespace {

constexpr std::string_view instructions = "scalar";

template <class Element, std::size_t Lanes>
void scatter_share(const problem::Scatter& scatter, Share share) {
  // Enough misses in flight to cover the latency of main memory.
  constexpr std::size_t lookahead = 64;
  auto* data = scatter.data.as<Element>();
  const auto* source = scatter.source.as<Element>();
  const auto* indices = scatter.indices.as<std::uint64_t>();
  const auto factor = static_cast<RealFor<Element>>(scatter.factor);
  for (std::size_t i = share.first; i < share.last; ++i) {
    hwy::Prefetch(data + (indices[std::min(i + lookahead, share.last - 1)] * Lanes));
    Element* target = data + (indices[i] * Lanes);
    for (std::size_t lane = 0; lane < Lanes; ++lane) {
      target[lane] =
          narrow<Element>(widen(target[lane]) + (factor * widen(source[(i * Lanes) + lane])));
    }
  }
}

template <class Element>
void count_contended(const problem::Histogram& histogram) {
  using Bits = hwy::MakeUnsigned<Element>;
  auto* bins = histogram.bins.as<Bits>();
  const auto* indices = histogram.indices.as<std::uint32_t>();
  std::fill_n(bins, histogram.bins.count, Bits{0});
  share_out(histogram.indices.count, 1, [=](Share share) {
    for (std::size_t i = share.first; i < share.last; ++i) {
      const std::atomic_ref bin(bins[indices[i]]);
      Bits seen = bin.load(std::memory_order_relaxed);
      const auto plus_one = [&] {
        return hwy::BitCastScalar<Bits>(
            narrow<Element>(widen(hwy::BitCastScalar<Element>(seen)) + 1));
      };
      while (!bin.compare_exchange_weak(seen, plus_one(), std::memory_order_relaxed)) {
      }
    }
  });
}

/// `own` is split evenly among the `threads`.
template <class Element>
void count_privately(const problem::Histogram& histogram, View own, std::size_t threads) {
  using Real = RealFor<Element>;
  const std::size_t stride = own.count / threads;
  share_out(histogram.indices.count, 1, [=](Share share) {
    // Not captured, or it would be loaded again after each store.
    const auto* indices = histogram.indices.as<std::uint32_t>();
    Real* bins = own.as<Real>() + (share.thread * stride);
    std::fill_n(bins, stride, Real{0});
    constexpr std::size_t in_line = 16;
    constexpr std::size_t lookahead = 32 * in_line;
    std::size_t i = share.first;
    for (; i + lookahead < share.last; i += in_line) {
      hwy::Prefetch(indices + i + lookahead);
      for (std::size_t j = 0; j < in_line; ++j) bins[indices[i + j]] += 1;
    }
    for (; i < share.last; ++i) bins[indices[i]] += 1;
  });
  share_out(histogram.bins.count, vector_granule, [=](Share share) {
    for (std::size_t bin = share.first; bin < share.last; ++bin) {
      Real sum = 0;
      for (std::size_t thread = 0; thread < threads; ++thread)
        sum += own.as<Real>()[(thread * stride) + bin];
      histogram.bins.as<Element>()[bin] = narrow<Element>(sum);
    }
  });
}

template <class Index>
Kernel index_kernel(View out, auto index_at) {
  return own_kernel(instructions, out.type, [=] {
    share_out(out.count, vector_granule, [&](Share share) {
      for (std::size_t i = share.first; i < share.last; ++i)
        out.as<Index>()[i] = static_cast<Index>(index_at(i));
    });
  });
}

}  // namespace

Kernel prepare_permutation(CpuDevice& /*device*/, const problem::FillPermutation& fill) {
  const Permutation order(fill.out.count, fill.seed);
  return index_kernel<std::uint64_t>(fill.out, [order](std::size_t i) { return order.forward(i); });
}

Kernel prepare_bins(CpuDevice& /*device*/, const problem::FillBins& fill) {
  return index_kernel<std::uint32_t>(fill.out,
                                     [fill](std::size_t i) { return fill.pattern.bin(i); });
}

Kernel prepare_scatter(CpuDevice& /*device*/, const problem::Scatter& scatter) {
  return with_element(scatter.data.type, [&]<class Element>(Element) {
    const auto work = scatter.lanes == 1 ? scatter_share<Element, 1> : scatter_share<Element, 2>;
    return own_kernel(instructions, scatter.data.type, [=] {
      share_out(scatter.indices.count, vector_granule, [&](Share share) { work(scatter, share); });
    });
  });
}

Kernel prepare_histogram(CpuDevice& device, const problem::Histogram& histogram) {
  const DType type = histogram.bins.type;
  return with_element(type, [&]<class Element>(Element) {
    if (histogram.contended) {
      return own_kernel(instructions, type, [=] { count_contended<Element>(histogram); });
    }
    const std::size_t threads = std::min(device.threads(), histogram.indices.count);
    // A page apart, or one core's prefetcher would pull in the next one's bins.
    const std::size_t stride = hwy::RoundUpTo(histogram.bins.count, 1024) + 1024;
    const Scratch own = allocate_array(device, threads * stride, accumulator_of(type));
    return own_kernel(instructions, type,
                      [=] { count_privately<Element>(histogram, own.view, threads); });
  });
}

}  // namespace hotsoak::cpu
