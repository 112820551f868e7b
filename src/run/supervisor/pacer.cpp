#include "run/supervisor/pacer.hpp"

#include <algorithm>
#include <map>

#include "model/device_id.hpp"
#include "model/record.hpp"

namespace hotsoak {
namespace {

/// A GPU runs about 15% faster until its power limit takes hold, up to 0.1 s into a load. Those
/// samples must not decide the median.
Seconds shortest_for(const Case& planned) {
  return Seconds(is_numbered_gpu(planned.device) ? 0.3 : 0.1);
}

}  // namespace

bool is_sustained(const Case& planned) {
  return planned.stop.has_duration() || planned.is_in_lockstep();
}

Pacer::Pacer(const Fields& settings) : fills_(settings.has("total_time")) {
  if (fills_ || settings.has("time_limit"))
    limit_ = settings.duration(fills_ ? "total_time" : "time_limit");
}

void Pacer::pace(std::span<Case> rest, Seconds elapsed) {
  if (!limit_) return;
  std::map<std::size_t, Seconds> lengths;
  for (const Case& planned : rest)
    lengths[planned.step] = std::max(lengths[planned.step],
                                     planned.stop.max_samples ? Seconds{} : planned.stop.max_time);
  Seconds wanted{};
  for (const auto& [step, length] : lengths) wanted += length;
  // What a step has taken beyond its sampling, starting from a guess.
  const Seconds overhead = (std::max(elapsed - given_, Seconds{}) + Seconds(1)) / (steps_ + 2);
  const Seconds spare = *limit_ - elapsed - (overhead * static_cast<double>(lengths.size()));
  const double scale = wanted > Seconds{} ? std::max(spare / wanted, 0.0) : 1;
  Seconds longest{};
  for (Case& planned : rest) {
    StopRule& stop = planned.stop;
    if (planned.step != rest.front().step || stop.max_samples) continue;
    // However late the run is, a burn that was cut to nothing must not pass for one.
    const Seconds least =
        stop.has_duration() ? stop.max_time / 2 : std::min(stop.max_time, shortest_for(planned));
    stop.max_time = std::max(
        least, stop.max_time * (fills_ && stop.has_duration() ? scale : std::min(scale, 1.0)));
    stop.min_time = stop.has_duration() ? stop.max_time : std::min(stop.min_time, stop.max_time);
    // The fewest that have an interval.
    if (scale < 1) stop.min_samples = std::min<std::size_t>(stop.min_samples, 6);
    longest = std::max(longest, stop.min_time);
  }
  given_ += longest;
  ++steps_;
}

void Pacer::pace_repeat(Case& planned) const {
  // Its least number of samples still gives it an interval.
  const bool is_hurried = limit_ && !fills_ && !is_sustained(planned);
  const Seconds longest = is_hurried ? 2 * shortest_for(planned) : long_case;
  planned.stop.min_time = std::min(planned.stop.min_time, longest);
  planned.stop.max_time = std::min(planned.stop.max_time, longest);
}

}  // namespace hotsoak
