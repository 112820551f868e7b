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
/// For longer launches, the few microseconds that a launch and its timer cost are 2% or less.
constexpr Seconds longest_short_launch{200e-6};
/// The same on a GPU that cannot run ahead, where LibTorch takes tens of microseconds to launch.
constexpr Seconds longest_short_torch_launch{2e-3};
/// A graph takes device memory for each launch.
constexpr std::size_t most_launches_in_graph = 8192;
/// A span in the queue takes three events and some pinned memory.
constexpr std::size_t most_queued_spans = 4096;

bool shows_every_launch(LaunchKind kind) {
  return kind == LaunchKind::chains || kind == LaunchKind::rotates;
}

std::unique_ptr<GoldenOutput> golden_for(Device& device, const Job& job, std::size_t launches) {
  if (!job.repeats_exactly()) return nullptr;
  std::vector<View> outputs(job.launch_kind() == LaunchKind::steps ? launches : 1);
  for (std::size_t step = 0; step < outputs.size(); ++step) outputs[step] = job.output_of(step);
  return std::make_unique<GoldenOutput>(device, std::move(outputs));
}

}  // namespace

Sampler::Sampler(const Case& planned, Device& device, const SupervisorConnection& supervisor,
                 Communicator& team, Job& job, std::size_t launches, std::function<void()> progress)
    : planned_(&planned),
      device_(&device),
      supervisor_(&supervisor),
      team_(&team),
      job_(&job),
      progress_(std::move(progress)),
      injection_(planned, device),
      launches_(launches),
      is_one_span_(shows_every_launch(job.launch_kind())),
      golden_(golden_for(device, job, launches)) {}

void Sampler::verify() {
  together(LeaderCommand::Kind::check_kernel, [&] { job_->check_kernel(); });
  wall_.restart();
  const auto adopt_step = [&](std::size_t span) {
    if (job_->launch_kind() == LaunchKind::steps) golden_->adopt(span);
  };
  device_time_ = run({.spans = spans(), .between = adopt_step});
  together(LeaderCommand::Kind::check_sample, [&] { job_->check_sample(); });
  wall_time_ = wall_.elapsed();
  injection_.after_first_result(job_->output(), job_->repeats_exactly());
  check_first_result();
}

void Sampler::check_first_result() {
  together(LeaderCommand::Kind::check_result, [&] {
    job_->check_result();
    if (golden_) golden_->adopt(golden_->steps() - 1);
  });
}

void Sampler::change_data(std::size_t set) {
  job_->change_data(set);
  job_->restore();
  job_->launch(0);
  check_first_result();
  if (ring_) adopt_ring();
  if (auto* const ahead = dynamic_cast<RunsAhead*>(device_); ahead != nullptr && queue_)
    make_queue(*ahead);
}

void Sampler::conclude() {
  together(LeaderCommand::Kind::conclude, [&] { job_->conclude(); });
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

Fields Sampler::prepare_to_run_ahead() {
  auto* const ahead = dynamic_cast<RunsAhead*>(device_);
  if (ahead == nullptr) {
    is_one_span_ |= kind_named(planned_->device) != DeviceKind::cpu &&
                    device_time_ < static_cast<double>(launches_) * longest_short_torch_launch;
    return {};
  }
  if (dynamic_cast<DigestedJob*>(job_) != nullptr && team_->size() == 1) {
    if (wants_graph()) capture_graph(*ahead);
    make_queue(*ahead);
    // The graph's first launch is slow, because it uploads the graph to the device.
    if (graph_.launch && !ring_) take_uncounted("the graph's first sample");
  }
  Fields details{{"samples_in_flight", static_cast<std::int64_t>(most_in_flight())},
                 {"launched_as", graph_.launch ? "graph" : "plain launches"}};
  if (!graph_.refusal.empty()) details.set("graph_refused", graph_.refusal);
  return details;
}

bool Sampler::wants_graph() {
  if (launches_ == 1) return false;
  const Seconds limit = static_cast<double>(launches_) * longest_short_launch;
  // Time it again: the first sample may have included loading the kernels.
  if (device_time_ >= limit && device_time_ < limit + 10 * shortest_sample) take_uncounted();
  return device_time_ < limit;
}

/// A timer around each short launch would give a false rate, so they run back to back.
void Sampler::capture_graph(RunsAhead& ahead) {
  const std::size_t most =
      std::min(OutputRing::most_slots(*device_, *job_), most_launches_in_graph);
  if (most == 0) {
    is_one_span_ = true;
    if (launches_ <= most_launches_in_graph) graph_ = ahead.capture([&] { launch_span(0, 1); });
    return;
  }
  const std::size_t span_count = (launches_ + most - 1) / most;
  span_launches_ = launches_ / span_count;
  launches_ = span_count * span_launches_;
  ring_ = std::make_unique<OutputRing>(*device_, *job_, span_launches_);
  graph_ = ahead.capture([&] { ring_->launch(); });
  adopt_ring();
}

void Sampler::adopt_ring() {
  ring_->poison();
  launch_span(0, 1);
  ring_->adopt();
}

/// With samples of 5 ms or more, the host can be busy for 15 ms before the device runs out of work.
std::size_t Sampler::samples_in_queue() const {
  return std::min<std::size_t>(most_queued_spans / spans(), 4);
}

void Sampler::make_queue(RunsAhead& ahead) {
  queue_.reset();
  try {
    if (samples_in_queue() > 0)
      queue_ = std::make_unique<SpanQueue>(*device_, ahead, golden(), samples_in_queue() * spans());
  } catch (const CaseError& error) {
    // If there is no memory for the queue, take samples one at a time.
    if (verdict_of(error.outcome()) == Verdict::fail) throw;
  }
}

/// A launch counts as checked only if one flipped bit in its output would have shown. Short GPU
/// launches that run back to back, with no ring of outputs, count only the last of each sample.
LaunchTally Sampler::tally() const {
  LaunchTally own = job_->tally(launches_);
  if (is_one_span_ && !shows_every_launch(job_->launch_kind())) own.checked = 1;
  return own;
}

std::uint64_t Sampler::verified_digest() const {
  return digest_on_host(std::as_bytes(golden_->adopted()));
}

std::size_t Sampler::step_of(std::size_t span) const {
  const std::size_t last = golden_->steps() - 1;
  return is_one_span_ ? last : std::min(span, last);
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
  restore();
  for (std::size_t span = 0; span < spans(); ++span) {
    // A launch leaves writes in the cache that are finished after its timer. The poison leaves it
    // as many to finish, or a rate of writing would be too high.
    if (span > 0 && job_->launch_kind() == LaunchKind::overwrites) restore_output();
    queue_->push(
        step_of(span), [&] { launch_span(span, counts ? injection_.slowdown() : 1); },
        [&] {
          if (counts && span + 1 == spans())
            injection_.after_sample(golden().output(step_of(span)));
        });
  }
}

Seconds Sampler::complete(bool counts, const Name& name) {
  Seconds time = queue_ ? Seconds{} : run_checked(counts, name);
  for (std::size_t span = 0; queue_ && span < spans(); ++span)
    time += queue_->pop(step_of(span), diagnosis(span, name));
  device_time_ = time;
  --in_flight_;
  wall_time_ = wall_.elapsed();
  wall_.restart();
  progress_();
  return device_time_;
}

Seconds Sampler::run_checked(bool counts, const Name& name) {
  const auto check_span = [&](std::size_t span) {
    if (golden_) golden().require_repeat(step_of(span), diagnosis(span, name));
  };
  const Seconds time = run({.spans = spans(),
                            .rounds = counts ? injection_.slowdown() : 1,
                            .in_lockstep = planned_->is_in_lockstep(),
                            .between = check_span});
  if (counts) injection_.after_sample(ring_ ? golden().output() : job_->output());
  together(LeaderCommand::Kind::check_sample, [&] { job_->check_sample(); });
  check_span(spans() - 1);
  if (golden_) together(LeaderCommand::Kind::check_digests, [] {});
  return time;
}

GoldenOutput::Diagnosis Sampler::diagnosis(std::size_t span, const Name& sample_name) {
  const auto name = [this, span, &sample_name] {
    return span + 1 == spans() || span_launches_ > 1
               ? sample_name()
               : fmt::format("launch {} of {}", span + 1, sample_name());
  };
  return {.name = name,
          .recompute = [this, span] { run({.spans = std::min(step_of(span) + 1, spans())}); },
          .author_of = [this, span](View element) { return author_of(element, span); }};
}

std::optional<int> Sampler::author_of(View element, std::size_t span) {
  if (!job_->has_one_author() || dynamic_cast<RunsAhead*>(device_) != nullptr) return std::nullopt;
  const std::size_t step = step_of(span);
  const auto watch = [&] {
    run({.spans = step});
    // The watch sees only a write that changes the element.
    if (job_->launch_kind() != LaunchKind::chains) device_->set_bytes(element, std::byte{0xff});
    progress_();
    return device_->find_writer(
        element, [&] { job_->launch(step); }, device_time_ / static_cast<double>(launches_));
  };
  // A thread that was late for the watch could get another blamed, but hardly twice.
  const std::optional<int> author = watch();
  return author && author == watch() ? author : std::nullopt;
}

Seconds Sampler::run(const Run& what) {
  together(LeaderCommand::Kind::measure_untimed, [&] { job_->measure_untimed(); });
  together(LeaderCommand::Kind::restore, [&] { restore(); });
  if (what.in_lockstep) supervisor_->start_together();
  Seconds time{};
  const auto launch_spans = [&] {
    for (std::size_t span = 0; span < what.spans; ++span) {
      if (span > 0 && what.between) what.between(span - 1);
      const auto launch = [&] { launch_span(span, what.rounds); };
      const Stopwatch host;
      if (job_->is_timed_by_host()) launch();
      time += job_->is_timed_by_host() ? host.elapsed() : device_->time(launch);
    }
  };
  together(LeaderCommand::Kind::launch, launch_spans, what.rounds * launches_);
  return time;
}

void Sampler::restore() {
  enqueueing_time_ = {};
  restore_output();
}

/// On a CPU, the output is poisoned only before each sample. So a launch that writes nothing can
/// go unseen there, if an earlier launch of the sample left the right answer.
void Sampler::restore_output() {
  if (ring_) ring_->poison();
  if (!ring_) job_->restore();
}

void Sampler::launch_span(std::size_t span, std::size_t rounds) {
  const Stopwatch host;
  const LaunchKind kind = job_->launch_kind();
  const bool changes_its_input =
      kind == LaunchKind::chains || (kind == LaunchKind::steps && is_one_span_);
  for (std::size_t round = 0; round < rounds; ++round) {
    if (round > 0 && changes_its_input) job_->restore();
    if (graph_.launch) {
      graph_.launch();
    } else if (ring_) {
      ring_->launch();
    } else if (is_one_span_) {
      for (std::size_t step = 0; step < launches_; ++step) job_->launch(step);
    } else {
      job_->launch(span);
    }
  }
  enqueueing_time_ += host.elapsed();
}

void Sampler::together(LeaderCommand::Kind kind, const std::function<void()>& own,
                       std::size_t launches) {
  team_->tell_all(
      LeaderCommand{.kind = kind, .launches = launches, .allowance = allowance_}.text());
  own();
  team_->hear_all();
}

}  // namespace hotsoak
