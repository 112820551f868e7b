#include <algorithm>
#include <array>
#include <atomic>

#undef HWY_TARGET_INCLUDE
#define HWY_TARGET_INCLUDE "backends/cpu/march.cpp"
#include <hwy/foreach_target.h>

#include "backends/cpu/simd-inl.hpp"

HWY_BEFORE_NAMESPACE();
namespace hotsoak::cpu::HWY_NAMESPACE {
namespace {

using Word = std::uint64_t;

/// Words that are read, and then written, together: a few cache lines.
constexpr std::size_t run_length = 64;

/// use(i, pattern.word(first + i)) in a loop that knows the kind, so that it can be vectorised.
template <class Use>
HWY_INLINE void for_words(MemoryPattern pattern, std::size_t first, std::size_t count, Use use) {
  using enum MemoryPattern::Kind;
  const auto loop_if = [&](MemoryPattern::Kind kind) HWY_ATTR __attribute__((always_inline)) {
    if (pattern.kind != kind) return;
    const MemoryPattern known{.kind = kind, .seed = pattern.seed, .flipped = pattern.flipped};
    for (std::size_t i = 0; i < count; ++i) use(i, known.word(first + i));
  };
  loop_if(walking);
  loop_if(address);
  loop_if(solid);
  loop_if(random);
}

void log_errors(View log, std::size_t first, std::span<const Word> wrong_bits) {
  Word* entries = log.as<Word>();
  for (std::size_t i = 0; i < wrong_bits.size(); ++i) {
    if (wrong_bits[i] == 0) continue;
    const Word slot = std::atomic_ref(entries[0])++;
    if (slot >= most_logged_errors) continue;
    entries[1 + (2 * slot)] = first + i;
    entries[2 + (2 * slot)] = wrong_bits[i];
  }
}

void march_share(const problem::March& march, Share share) {
  const std::size_t runs = (share.last - share.first + run_length - 1) / run_length;
  // Save the wrong bits, because a second read might not show the error again.
  std::array<Word, run_length> wrong_bits{};
  for (std::size_t run = 0; run < runs; ++run) {
    const std::size_t first =
        share.first + (run_length * (march.descending ? runs - 1 - run : run));
    const std::size_t count = std::min(run_length, share.last - first);
    Word* HWY_RESTRICT words = march.data.as<Word>() + first;
    Word any = 0;
    for_words(march.expect, first, count, [&](std::size_t i, Word expected) HWY_ATTR {
      wrong_bits[i] = words[i] ^ expected;
      any |= wrong_bits[i];
    });
    for_words(march.write, first, count,
              [=](std::size_t i, Word word) HWY_ATTR { words[i] = word; });
    if (any != 0) log_errors(march.log, first, std::span(wrong_bits).first(count));
  }
}

Kernel prepare_march(CpuDevice& /*device*/, const problem::March& march) {
  return shared_kernel(DType::fp32, march.data.count, 2 * vector_granule,
                       [=](auto /*element*/, Share share) { march_share(march, share); });
}

}  // namespace
}  // namespace hotsoak::cpu::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#if HWY_ONCE
namespace hotsoak::cpu {
HOTSOAK_DISPATCH(prepare_march, problem::March)
}  // namespace hotsoak::cpu
#endif
