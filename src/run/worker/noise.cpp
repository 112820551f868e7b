#include "run/worker/noise.hpp"

#include <algorithm>
#include <cmath>

#include "platform/machine.hpp"

namespace hotsoak {
namespace {

/// Three times the interval width that the stop rule aims for.
constexpr double widest_quiet_interval = 0.03;
constexpr double most_quiet_drift = 0.03;
/// More than the kernel's 10 ms tick and our own telemetry can take from the shortest case.
constexpr double most_quiet_loss = 0.05;
constexpr Seconds shortest_watch{0.5};
constexpr std::size_t most_in_half = 512;

}  // namespace

NoiseDetector::NoiseDetector(std::span<const int> cpus, SystemFiles files)
    // A system that moves threads about has no counts for their cores either.
    : cpus_(cpus.begin(), can_bind_threads() ? cpus.end() : cpus.begin()),
      files_(std::move(files)),
      at_start_(cpus_.empty() ? CpuLosses{} : cpu_losses(files_, cpus)) {}

void NoiseDetector::add(double rate) {
  if (rates_.size() == 2 * most_in_half) rates_.erase(rates_.begin() + most_in_half);
  rates_.push_back(rate);
}

std::optional<double> NoiseDetector::drift() const {
  if (rates_.size() < 6) return std::nullopt;
  const auto middle = rates_.begin() + std::ssize(rates_) / 2;
  return std::abs(median_of({middle, rates_.end()}) - median_of({rates_.begin(), middle})) /
         median_of(rates_);
}

void NoiseDetector::note(Record& record, Seconds elapsed, double duty) const {
  const auto moved = drift();
  const bool scattered = record.rate()->summary.uncertainty().value_or(0) > widest_quiet_interval ||
                         moved.value_or(0) > most_quiet_drift;
  if (moved) record.details.set("drift", *moved);
  double waited = 0;
  double stolen = 0;
  double shared = 0;
  if (!cpus_.empty()) {
    const CpuLosses now = cpu_losses(files_, cpus_);
    // The total can fall, because the kernel drops the count of a thread that has ended.
    waited = std::max((now.waited - at_start_.waited) / (duty * elapsed), 0.0);
    stolen = (now.stolen - at_start_.stolen) / (duty * elapsed);
    record.details.set("cpu_waited", waited);
    record.details.set("cpu_stolen", stolen);
    for (std::size_t i = 0; i < std::min(now.siblings_busy.size(), at_start_.siblings_busy.size());
         ++i)
      shared =
          std::clamp((now.siblings_busy[i] - at_start_.siblings_busy[i]) / elapsed, shared, 1.0);
    if (!now.siblings_busy.empty()) record.details.set("cpu_shared", shared);
  }
  // In a short case, one tick of the kernel's clock looks like noise.
  const bool watched = !cpus_.empty() && elapsed >= shortest_watch;
  // Without a drift or CPU counts, there is nothing to judge noise by.
  if (!moved && !watched) return;

  const bool crowded =
      waited / static_cast<double>(std::max<std::size_t>(cpus_.size(), 1)) > most_quiet_loss;
  const char* cause = nullptr;
  if (scattered)
    cause = "its samples vary widely, so another run may fall outside its confidence interval";
  if (watched && shared > 2 * most_quiet_loss)
    cause = "other processes ran on its cores' other threads";
  if (watched && stolen > most_quiet_loss) cause = "the hypervisor gave its cores to other guests";
  if (watched && crowded) cause = "other processes were using its cores";
  record.details.set("noisy", cause != nullptr);
  if (cause != nullptr) record.details.set("noise", cause);
}

}  // namespace hotsoak
