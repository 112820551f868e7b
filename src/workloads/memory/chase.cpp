#include "workloads/memory/chase.hpp"

#include <fmt/format.h>

#include <cstring>

#include "model/case_error.hpp"
#include "workloads/job.hpp"

namespace hotsoak {
namespace {

using Word = std::uint64_t;

/// Two cache lines, since CPUs fetch a line's neighbour with it.
constexpr std::size_t stop_words = 16;

std::size_t stops_in(const Fields& params) {
  return std::max<std::size_t>(params.count("size") / (stop_words * sizeof(Word)), 1);
}

std::size_t loads_in_pass(const Fields& params) {
  return std::max<std::size_t>(stops_in(params) / params.count("passes"), 1);
}

struct Trail {
  Word place = 0;
  /// A checksum of every place visited, in order.
  Word history = 0;

  void step_to(Word next) {
    place = next;
    history = (history * 3) + next + 1;
  }
  bool operator==(const Trail&) const = default;
};

class ChaseJob : public Job {
 public:
  explicit ChaseJob(const JobContext& context)
      : Job(context), stops_(stops_in(params())), order_(stops_, seed(0)) {
    // A plain pointer is safe, because this pattern runs only on the CPU.
    Word* words = allocate(stops_ * stop_words, DType::i64).as<Word>();
    checker().in_pieces(stops_, 1, [&](std::size_t first, std::size_t last) {
      for (std::size_t i = first; i < last; ++i) words[place_of(i)] = place_of(i + 1);
    });
    set_output(allocate(sizeof(Trail) / sizeof(Word), DType::i64));
    const auto follow = [this, words, loads = loads_in_pass(params())](std::size_t,
                                                                       std::span<std::byte> out) {
      Trail trail;
      std::memcpy(static_cast<void*>(&trail), out.data(), sizeof trail);
      // A bad word must not lead outside the array.
      const Word last = (stops_ - 1) * stop_words;
      for (std::size_t i = 0; i < loads && trail.place <= last; ++i)
        trail.step_to(words[trail.place]);
      std::memcpy(out.data(), &trail, sizeof trail);
    };
    add_kernel(problem::HostTask{
        .out = output(), .threads = 1, .run = follow, .implementation = "hotsoak"});
    warn_if_cached();
  }

  [[nodiscard]] LaunchKind launch_kind() const override { return LaunchKind::chains; }
  [[nodiscard]] bool has_one_author() const override { return false; }

  void restore() override {
    const Trail start{.place = place_of(0)};
    device().upload(std::as_bytes(std::span(&start, 1)), output());
  }

  void check_result() override {
    Trail expected;
    const std::size_t loads = loads_in_pass(params()) * params().count("passes");
    for (std::size_t i = 1; i <= loads; ++i) expected.step_to(place_of(i));
    if (fetch<Trail>(output()).front() != expected)
      throw CaseError(Outcome::wrong,
                      fmt::format("the chase left its cycle within {} loads", loads));
  }

 private:
  [[nodiscard]] Word place_of(std::size_t stop) const {
    return order_.forward(stop % stops_) * stop_words;
  }

  std::size_t stops_;
  Permutation order_;
};

}  // namespace

std::vector<Work> chase_work(const Fields& params) {
  constexpr RateUnit loads{.name = "Mloads/s", .scale = 1e6, .slowest_rate = 0.01};
  constexpr RateUnit nanoseconds{.name = "ns", .scale = 1e-9, .slowest_rate = 0, .is_time = true};
  const auto count = static_cast<double>(loads_in_pass(params));
  return {{.metric = "rate", .unit = loads, .count = count},
          {.metric = "latency", .unit = nanoseconds, .count = count}};
}

std::unique_ptr<Job> make_chase_job(const JobContext& context) {
  return make_job<ChaseJob>(context);
}

}  // namespace hotsoak
