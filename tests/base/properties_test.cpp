#include <numeric>
#include <set>

#include "base/errors.hpp"
#include "base/property.hpp"
#include "base/units.hpp"
#include "device/digest.hpp"
#include "device/random.hpp"

namespace hotsoak::test {
namespace {

TEST(Property, CpuListsSurviveFormatting) {
  expect_property([](const std::set<std::uint8_t>& chosen) {
    RC_PRE(!chosen.empty());
    const CpuList cpus(chosen.begin(), chosen.end());
    RC_ASSERT(parse_cpu_list(format_cpu_list(cpus)) == cpus);
  });
}

TEST(Property, SizesSurviveFormattingToThreeDigits) {
  expect_property([](std::uint32_t count) {
    RC_ASSERT(std::abs(parse_bytes(format_bytes({count})).real() - count) <= 0.005 * count);
  });
}

TEST(Property, AnyTextIsADurationOrIsRefused) {
  expect_property([] {
    const auto text =
        *rc::gen::container<std::string>(rc::gen::elementOf(std::string("019.e-+ hms")));
    try {
      RC_ASSERT(parse_duration(text) >= Seconds{});
    } catch (const InputError&) {
      RC_SUCCEED("refused");
    }
  });
}

TEST(Property, PermutationsAreInvertible) {
  expect_property([](std::uint64_t seed) {
    const auto size = *rc::gen::inRange<std::uint64_t>(1, 700);
    const Permutation order(size, derive_seed(seed, 0));
    for (std::uint64_t i = 0; i < size; ++i) {
      RC_ASSERT(order.forward(i) < size);
      RC_ASSERT(order.backward(order.forward(i)) == i);
    }
    const Permutation vast((std::uint64_t{5} << 32U) + size, derive_seed(seed, 1));
    RC_ASSERT(vast.backward(vast.forward(size << 22U)) == size << 22U);
  });
}

TEST(Property, TheDigestSeesAFlippedBitAndASwap) {
  expect_property([](std::uint64_t word, std::uint64_t other, std::uint16_t index) {
    for (unsigned bit = 0; bit < 64; ++bit) {
      RC_ASSERT(digest_term(word, index) != digest_term(word ^ (1ULL << bit), index));
    }
    RC_PRE(word != other);
    RC_ASSERT(digest_term(word, index) + digest_term(other, index + 1U) !=
              digest_term(other, index) + digest_term(word, index + 1U));
  });
}

}  // namespace
}  // namespace hotsoak::test
