#include "workloads/models/replicas.hpp"

#include <fmt/format.h>
#include <fmt/ranges.h>

#include <algorithm>
#include <cmath>
#include <map>

#include "device/digest.hpp"
#include "model/messages.hpp"
#include "platform/launcher.hpp"
#include "workloads/stored.hpp"

namespace hotsoak {
namespace {

/// A linear summary of an array: the sum of each part with random signs, and that part's norm.
struct Sketch {
  static constexpr std::size_t parts = 64;

  std::array<double, parts> sums{};
  std::array<double, parts> norms{};
};

Sketch sketch_of(const Checker& checker, const Source& array, std::size_t count,
                 std::uint64_t seed) {
  const Source signs = seeded(Pattern::integers(seed, 1));
  Sketch sketch;
  checker.in_pieces(Sketch::parts, Checker::piece, [&](std::size_t part, std::size_t /*next*/) {
    const std::size_t end = count * (part + 1) / Sketch::parts;
    double squares = 0;
    for (std::size_t first = count * part / Sketch::parts; first < end; first += Checker::piece) {
      const std::vector<double> values = read(array, first, std::min(Checker::piece, end - first));
      sketch.sums.at(part) += std::transform_reduce(values.begin(), values.end(),
                                                    read(signs, first, values.size()).begin(), 0.0);
      squares += std::transform_reduce(values.begin(), values.end(), values.begin(), 0.0);
    }
    sketch.norms.at(part) = std::sqrt(squares);
  });
  return sketch;
}

double in_milliseconds(Seconds time) { return 1000 * time.count(); }

}  // namespace

CaseError wrong_on_ranks(const Communicator& team, const std::vector<std::size_t>& ranks,
                         const std::string& reason) {
  // The leader says which follower an error came from.
  if (team.size() == 1 || !team.leads() || ranks.empty()) return {Outcome::wrong, reason};
  Fields details;
  for (const std::size_t rank : ranks) details.set(fmt::format("wrong_rank.{}", rank), true);
  return {fmt::format("on {} {:.200}: {}", ranks.size() == 1 ? "rank" : "ranks",
                      fmt::format("{}", fmt::join(ranks, ", ")), reason),
          details};
}

Replicas::Replicas(const JobContext& context, const Checker& checker, std::size_t weights)
    : device_(context.device),
      team_(context.team),
      checker_(&checker),
      seed_(derive_seed(context.seed, 5)),
      own_(allocate_array(*device_, weights, DType::fp32)),
      sum_(allocate_array(*device_, weights, DType::fp32)),
      data_parallel_{.team = team_, .own = own_.view, .sum = sum_.view} {
  if (context.params.has("faulty_rank") &&
      std::min(context.params.count("faulty_rank"), team_->size() - 1) == team_->rank()) {
    fault_ = context.inject;
    data_parallel_.before_last_sum = [this](View bucket) { plant_fault(bucket); };
  }
  gather_members(*context.info);
}

void Replicas::gather_members(const DeviceInfo& own) {
  std::vector<std::pair<std::string, CpuList>> places;
  for (const std::string& said : team_->gather(message::encode(
           message::Hello{.host = node_name(), .machine = host_name(), .devices = {own}}))) {
    const auto hello = std::get<message::Hello>(message::decode(said));
    const DeviceInfo& device = hello.devices.front();
    members_.push_back(replica_of(hello.host, device));
    places.emplace_back(hello.machine, device.cpus);
  }
  std::map<std::pair<std::string, CpuList>, std::size_t> users;
  for (const auto& place : places) ++users[place];
  for (std::size_t rank = 0; rank < members_.size() && !own.is_gpu(); ++rank)
    members_[rank].sharers = users[places[rank]];
  times_.resize(members_.size());
}

void Replicas::take_step(const std::function<void()>& launch) {
  step_clock_.emplace();
  launch();
  step_clock_.reset();
  ++steps_;
}

void Replicas::plant_fault(View bucket) const {
  if (!step_clock_ || steps_ == 0) return;
  if (fault_ == "wrong") flip_bit(*device_, bucket.slice(bucket.count / 2, 1), 0);
  if (fault_ != "slow") return;
  device_->paths().wait();
  for (const Seconds end = 4 * step_clock_->elapsed(); step_clock_->elapsed() < end;) {
  }
}

StepDigests Replicas::digests() const {
  return {.own = joined_digest(digests_on(*device_, own_.view)),
          .summed = joined_digest(digests_on(*device_, sum_.view))};
}

void Replicas::check_first_sum() {
  if (std::exchange(has_checked_sum_, true)) return;
  const auto sketch = [&](View array) {
    return sketch_of(*checker_, stored_on(*device_, array), array.count, seed_);
  };
  const std::vector<Sketch> terms = team_->gather_values(sketch(own_.view));
  const Sketch found = team_->leads() ? sketch(sum_.view) : Sketch();
  for (std::size_t part = 0; part < Sketch::parts && team_->leads(); ++part) {
    double right = 0;
    double size = 0;
    for (const Sketch& term : terms) {
      right += term.sums.at(part);
      size += term.norms.at(part);
    }
    // Each addition rounds once. The random signs make those errors add up like a random walk.
    const double allowed =
        8 * unit_roundoff(DType::fp32) * std::sqrt(static_cast<double>(terms.size())) * size;
    require_close(
        fmt::format("after the all-reduce, the checksum of part {} of the gradient", part),
        found.sums.at(part), right, {.absolute = allowed});
  }
  team_->barrier();
}

void Replicas::count_step() {
  for (std::size_t rank = 0; rank < latest_.size(); ++rank) {
    const StepTimes& step = latest_[rank];
    const Seconds lost = step.preempted / static_cast<double>(members_[rank].cores);
    times_[rank].computing.add(in_milliseconds(step.computing));
    times_[rank].waiting.add(in_milliseconds(step.waiting));
    // The kernel counts a wait when it ends, so one step can show more than its length.
    times_[rank].on_core.add(
        in_milliseconds(std::max(step.computing - lost, step.computing / 100)));
  }
}

std::vector<Replica> Replicas::members() const {
  std::vector<Replica> members = members_;
  for (std::size_t rank = 0; rank < members.size() && times_[rank].computing.size() > 0; ++rank) {
    members[rank].computing_ms = times_[rank].computing.summary();
    members[rank].waiting_ms = times_[rank].waiting.summary();
    members[rank].on_core_ms = times_[rank].on_core.summary();
  }
  return members;
}

}  // namespace hotsoak
