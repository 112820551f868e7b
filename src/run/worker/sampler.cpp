#include "run/worker/sampler.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <cmath>

#include "model/case_error.hpp"
#include "workloads/digested_job.hpp"

namespace hotsoak {
namespace {

/// Long enough to make the overheads of the timer and the first launch negligible.
constexpr Seconds shortest_sample{0.01};
/// For longer launches, the few microseconds of launch overhead are about 1% or less.
constexpr Seconds longest_short_launch{200e-6};
/// A graph takes device memory for each launch.
constexpr std::size_t most_launches_in_graph = 8192;

}  // namespace

Sampler::Sampler(const Case& planned, Device& device, const SupervisorConnection& supervisor,
                 Communicator& team, Job& job, std::size_t launches, std::function<void()> progress)
    : planned_(&planned),
      device_(&device),
      supervisor_(&supervisor),
      team_(&team),
      job_(&job),
      progress_(std::move(progress)),
      injection_(planned.inject, device),
      golden_(job.repeats_exactly() ? std::make_unique<GoldenOutput>(device, job.output())
                                    : nullptr),
      launches_(launches) {}

void Sampler::verify() {
  together(LeaderCommand::Kind::check_kernel, [&] { job_->check_kernel(); });
  wall_.restart();
  device_time_ = run_unchecked(1);
  job_->check_sample();
  wall_time_ = wall_.elapsed();
  injection_.after_first_result(job_->output(), job_->repeats_exactly());
  together(LeaderCommand::Kind::check_result, [&] {
    job_->check_result();
    if (golden_) golden_->adopt();
  });
}

void Sampler::lengthen() {
  // Cold caches and lazy loading distort the first launch, so a short one is timed again.
  if (device_time_ < 50 * shortest_sample) take_uncounted();
  // The wall time is also a limit, in case the device's clock runs slow.
  while (device_time_ < shortest_sample / 2 && wall_time_ < 5 * shortest_sample) {
    const double growth =
        std::min(shortest_sample / device_time_, 10 * shortest_sample / wall_time_);
    launches_ = static_cast<std::size_t>(
        std::ceil(static_cast<double>(launches_) * std::clamp(growth, 2.0, 64.0)));
    take_uncounted();
  }
}

void Sampler::amortise_checks() {
  const Seconds checking = wall_time_ - launching_time_;
  const Seconds longest = std::min(planned_->stop.max_time, StopRule{}.max_time) / 10;
  const double growth = std::min(9 * checking, longest) / launching_time_;
  if (growth <= 1) return;
  launches_ = static_cast<std::size_t>(std::ceil(static_cast<double>(launches_) * growth));
  wall_time_ = checking + growth * launching_time_;
  device_time_ *= growth;
}

Fields Sampler::prepare_to_run_ahead() {
  auto* const ahead = dynamic_cast<RunsAhead*>(device_);
  if (ahead == nullptr) return {};
  if (dynamic_cast<DigestedJob*>(job_) != nullptr && team_->size() == 1) {
    try {
      queue_ = std::make_unique<SampleQueue>(*device_, *ahead, *golden_);
    } catch (const CaseError& error) {
      // If there is no memory for the queue, take samples one at a time.
      if (verdict_of(error.outcome()) == Verdict::fail) throw;
    }
    if (wants_graph()) graph_ = ahead->capture([&] { launch(1); });
    // The graph's first launch is slow, because it uploads the graph to the device.
    if (graph_.launch) take_uncounted("the graph's first sample");
  }
  Fields details{{"samples_in_flight", static_cast<std::int64_t>(most_in_flight())},
                 {"launched_as", graph_.launch ? "graph" : "plain launches"}};
  if (!graph_.refusal.empty()) details.set("graph_refused", graph_.refusal);
  return details;
}

bool Sampler::wants_graph() {
  if (launches_ == 1 || launches_ > most_launches_in_graph) return false;
  const Seconds limit = static_cast<double>(launches_) * longest_short_launch;
  // Time it again: the first sample may have included loading the kernels.
  if (device_time_ >= limit && device_time_ < limit + 10 * shortest_sample) take_uncounted();
  return device_time_ < limit;
}

Seconds Sampler::take_uncounted(const char* name) {
  start(false);
  return complete(false, [&] { return name; });
}

void Sampler::begin() { start(true); }

Seconds Sampler::finish(std::size_t number) {
  return complete(true, [&] { return fmt::format("sample {}", number); });
}

void Sampler::start(bool counts) {
  if (in_flight_++ == 0) wall_.restart();
  if (!queue_) return;
  job_->restore();
  queue_->push([&] { launch(counts ? injection_.slowdown() : 1); },
               [&] {
                 if (counts) injection_.after_sample(job_->output());
               });
}

Seconds Sampler::complete(bool counts, const Name& name) {
  device_time_ = queue_ ? queue_->pop(name, [&] { run_unchecked(1); }) : run_checked(counts, name);
  --in_flight_;
  wall_time_ = wall_.elapsed();
  wall_.restart();
  progress_();
  return device_time_;
}

Seconds Sampler::run_checked(bool counts, const Name& name) {
  const Seconds time =
      run_unchecked(counts ? injection_.slowdown() : 1, planned_->is_in_lockstep());
  if (counts) injection_.after_sample(job_->output());
  job_->check_sample();
  if (golden_) golden_->require_repeat(name, [&] { run_unchecked(1); });
  together(LeaderCommand::Kind::check_sample, [] {});
  return time;
}

Seconds Sampler::run_unchecked(std::size_t rounds, bool in_lockstep) {
  together(LeaderCommand::Kind::measure_untimed, [&] { job_->measure_untimed(); });
  together(LeaderCommand::Kind::restore, [&] { job_->restore(); });
  if (in_lockstep) supervisor_->start_together();
  Seconds time{};
  const Stopwatch wall;
  together(
      LeaderCommand::Kind::launch, [&] { time = device_->time([&] { launch(rounds); }); },
      rounds * launches_);
  launching_time_ = wall.elapsed();
  return time;
}

void Sampler::launch(std::size_t rounds) {
  const Stopwatch host;
  for (std::size_t round = 0; round < rounds; ++round) {
    if (round > 0 && job_->output_shows_every_launch()) job_->restore();
    if (graph_.launch) {
      graph_.launch();
    } else {
      for (std::size_t step = 0; step < launches_; ++step) job_->launch(step);
    }
  }
  enqueueing_time_ = host.elapsed();
}

void Sampler::together(LeaderCommand::Kind kind, const std::function<void()>& own,
                       std::size_t launches) {
  team_->tell_all(
      LeaderCommand{.kind = kind, .launches = launches, .allowance = allowance_}.text());
  own();
  team_->hear_all();
}

}  // namespace hotsoak
