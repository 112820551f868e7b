#include <fmt/format.h>

#include <algorithm>
#include <cstring>
#include <ranges>

#include "workloads/host/threaded_job.hpp"

#ifdef HOTSOAK_HAS_GMP
#include <gmp.h>
#endif

namespace hotsoak {
namespace {

/// Each step adds log2 of the golden ratio, 0.694 bits.
std::size_t answer_bytes(const Fields& params) { return (params.count("steps") / 11) + 16; }

#ifdef HOTSOAK_HAS_GMP
class BigintJob : public ThreadedJob {
 public:
  explicit BigintJob(const JobContext& context)
      : ThreadedJob(context), steps_(params().count("steps")) {
    start(answer_bytes(params()), fmt::format("GMP {}", gmp_version),
          [steps = steps_](std::size_t, std::span<std::byte> out) {
            // F(-1) and F(0).
            std::vector<mp_limb_t> before(out.size() / sizeof(mp_limb_t));
            std::vector<mp_limb_t> current(before.size());
            before[0] = 1;
            for (std::size_t step = 0, limbs = 1; step < steps; ++step) {
              const mp_limb_t carry = mpn_add_n(before.data(), before.data(), current.data(),
                                                static_cast<mp_size_t>(limbs));
              if (carry != 0 && limbs < before.size()) before[limbs++] = carry;
              std::swap(before, current);
            }
            std::memcpy(out.data(), current.data(), out.size());
          });
    for (auto& [prime, remainder] : remainders_) {
      std::uint64_t before = 1;
      for (std::size_t step = 0; step < steps_; ++step)
        before = std::exchange(remainder, (remainder + before) % prime);
    }
  }

 private:
  [[nodiscard]] std::string check_output(std::span<const std::byte> out) const override {
    for (const auto& [prime, expected] : remainders_) {
      std::uint64_t found = 0;
      for (const std::byte digit : std::views::reverse(out))
        found = ((found << 8U) | static_cast<std::uint64_t>(digit)) % prime;
      if (found != expected)
        return fmt::format("F({}) modulo {} is {} and should be {}", steps_, prime, found,
                           expected);
    }
    return "";
  }

  std::size_t steps_;
  /// Two primes, and the answer modulo each.
  std::array<std::pair<std::uint64_t, std::uint64_t>, 2> remainders_{
      {{(std::uint64_t{1} << 55U) - 55, 0}, {1'000'000'007, 0}}};
};
#endif

std::string bigint_label(const Fields& params) {
  return threads_label(params, fmt::format("F({})", params.count("steps")));
}

Bytes bigint_footprint(const Fields& params) {
  return {3 * answer_bytes(params) * params.count("threads")};
}

std::vector<Work> bigint_work(const Fields& params) {
  // Steps get slower as the numbers grow, so the slowest rate is that of the largest allowed case.
  constexpr RateUnit steps{.name = "steps/s", .scale = 1, .slowest_rate = 5000};
  return {
      {.metric = "rate", .unit = steps, .count = params.real("steps") * params.real("threads")}};
}

}  // namespace

Workload bigint_workload() {
  Workload workload{
      .name = "bigint",
      .group = "host",
      .summary = "Computes a Fibonacci number exactly, with one big addition per step (GMP)",
      .counts = "steps * threads",
      .check = "the number modulo two primes, against the same steps in machine words",
      .options = {{.name = "steps",
                   .help = "Which Fibonacci number",
                   .defaults = {"2000", "500000"},
                   .most = 1e7},
                  threads_option()},
      .runs_on = RunsOn::host,
      .resolve = with_threads,
      .label = bigint_label,
      .footprint = bigint_footprint,
      .work = bigint_work};
#ifdef HOTSOAK_HAS_GMP
  workload.make_job = make_job<BigintJob>;
#endif
  return workload;
}

}  // namespace hotsoak
