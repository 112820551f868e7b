#include <fmt/format.h>

#include <algorithm>
#include <cmath>

#include "base/text.hpp"
#include "model/case_error.hpp"
#include "platform/launcher.hpp"
#include "workloads/job.hpp"
#include "workloads/links/ends.hpp"
#include "workloads/links/latency.hpp"
#include "workloads/links/obstacles.hpp"
#include "workloads/links/options.hpp"
#include "workloads/links/slots.hpp"

namespace hotsoak {
namespace {

using namespace links;

bool is_over_ranks(const Fields& params) { return params.text("over") == "ranks"; }

/// Inputs are small whole numbers, so the sums are exact in any order.
class AllReduceJob : public Job {
 public:
  explicit AllReduceJob(const JobContext& context)
      : Job(context),
        members_(params().count("members")),
        count_(moved_bytes(params()).count / sizeof(float)),
        held_(members_ / team().size()),
        slots_(
            agree_on_slots(context, params().count("passes"), {held_ * count_ * sizeof(float)})) {
    in_ = allocate(held_ * count_, DType::fp32);
    set_output(allocate(slots_ * in_.count, DType::fp32));
    small_out_ = allocate(held_ * small_count, DType::fp32);
    for (std::size_t i = 0; i < held_; ++i)
      fill(in_.slice(i * count_, count_), input_of(team().rank() + i));
    // Find any earlier failure now. The next call waits for all ranks, and would hang.
    team().barrier();
    for (std::size_t slot = 0; slot < slots_; ++slot) add_kernel(sum_into(sums_of(slot)));
    add_kernel(sum_into(small_out_));
    const Ranks* ranks = team().ranks();
    const std::string among =
        ranks == nullptr
            ? counted(members_, device_info().is_gpu() ? "GPU" : "array") + " of one node"
            : fmt::format("{} on {}", counted(members_, "rank"), counted(ranks->hosts(), "host"));
    note("path", fmt::format("{}{} among {}", device_info().is_gpu() ? "" : "CPU only: ",
                             held_ > 1 ? "threads" : details().text("path"), among));
    if (ranks != nullptr) note("same_host", ranks->hosts() == 1);
    if (ranks != nullptr && ranks->hosts() == 1)
      warn("all the ranks are on one host, so no network was measured");
  }

  void restore() override {
    Job::restore();
    device().paths().wait();
  }

  void measure_untimed() override {
    poison(small_out_);
    std::vector<Seconds> times;
    // One extra operation, because the first includes waiting for the slowest member.
    for (std::size_t i = 0; i <= probe_operations; ++i) {
      const Stopwatch stopwatch;
      launch_kernel(slots_);
      device().paths().wait();
      if (i > 0) times.push_back(stopwatch.elapsed());
    }
    check(small_out_);
    latency_ = Latency::of(times);
  }

  void launch(std::size_t pass) override { launch_kernel(pass % slots_); }

  void check_result() override {
    check(sums_of(0));
    const std::vector<std::uint64_t> right = digests_of(sums_of(0));
    for (std::size_t slot = 1; slot < slots_; ++slot) {
      if (digests_of(sums_of(slot)) == right) continue;
      check(sums_of(slot));
      throw CaseError(Outcome::wrong,
                      fmt::format("the sums of pass {} differ from those of the first", slot + 1));
    }
  }

  [[nodiscard]] LaunchKind launch_kind() const override { return LaunchKind::rotates; }
  [[nodiscard]] LaunchTally tally(std::size_t launches) const override {
    return {.run = launches, .checked = std::min(launches, slots_)};
  }
  [[nodiscard]] bool has_one_author() const override { return false; }

  [[nodiscard]] std::vector<double> own_figures() const override {
    return {NAN, latency_.median, latency_.percentile_99, NAN};
  }

 private:
  static constexpr std::size_t small_count = 4;
  /// Members reuse this many distinct inputs, so that checking does not get slower as the cluster
  /// grows.
  static constexpr std::size_t inputs = 8;

  [[nodiscard]] View sums_of(std::size_t slot) const {
    return output().slice(slot * in_.count, in_.count);
  }

  [[nodiscard]] Pattern input_of(std::size_t member) const {
    return Pattern::integers(seed(member % inputs), 8);
  }

  [[nodiscard]] problem::Problem sum_into(View out) const {
    const std::size_t count = out.count / held_;
    if (held_ == 1)
      return problem::AllReduce{.in = in_.slice(0, count), .out = out, .team = &team()};
    // Each thread sums a slice of every member's array, and hands it to them all.
    const std::size_t threads = std::min(device_info().cpus.size(), held_);
    const auto run = [this, out, count, threads](std::size_t thread,
                                                 std::span<std::byte> /*own part*/) {
      std::array<float, 1024> sums{};
      for (std::size_t first = thread * sums.size(); first < count;
           first += threads * sums.size()) {
        const std::size_t length = std::min(sums.size(), count - first);
        sums.fill(0);
        for (std::size_t member = 0; member < held_; ++member)
          std::transform(sums.begin(), sums.begin() + length,
                         in_.as<float>() + (member * count_) + first, sums.begin(), std::plus());
        for (std::size_t member = 0; member < held_; ++member)
          std::copy_n(sums.begin(), length, out.as<float>() + (member * count) + first);
      }
    };
    return problem::HostTask{
        .out = out, .threads = threads, .run = run, .implementation = "hotsoak"};
  }

  void check(View out) const {
    const Source expected = [&](std::size_t first, std::span<double> sums) {
      std::ranges::fill(sums, 0);
      for (std::size_t input = 0; input < std::min(inputs, members_); ++input) {
        const std::size_t takers = (members_ - input + inputs - 1) / inputs;
        const std::vector<double> values = read(seeded(input_of(input)), first, sums.size());
        for (std::size_t i = 0; i < sums.size(); ++i)
          sums[i] += static_cast<double>(takers) * values[i];
      }
    };
    const std::size_t count = out.count / held_;
    for (std::size_t i = 0; i < held_; ++i)
      checker().compare("sum", count, stored(out.slice(i * count, count)), expected, {});
  }

  std::size_t members_;
  std::size_t count_;
  /// How many members this process holds: one, or all of them on a CPU without other ranks.
  std::size_t held_;
  /// Each pass has an output of its own, as far as memory allows.
  std::size_t slots_;
  View in_;
  View small_out_;
  Latency latency_;
};

Cases resolve_allreduce(Fields params, const DeviceInfo& device) {
  const std::size_t ranks = find_launch().ranks;
  if (!params.has("over")) params.set("over", ranks > 1 ? "ranks" : "node");
  std::size_t members =
      device.is_gpu() ? device.peers.size() + 1 : std::clamp<std::size_t>(device.cores, 2, 8);
  if (is_over_ranks(params)) members = ranks;
  if (params.has("members") && params.count("members") != members)
    throw InputError(fmt::format("it has {} here; choose them with --device or the launcher",
                                 counted(members, "member")));
  params.set("members", static_cast<std::int64_t>(members));
  return on_one_device(std::move(params), device);
}

std::string allreduce_obstacle(const Fields& params, const DeviceInfo& device) {
  if (params.count("members") < 2)
    return is_over_ranks(params) ? "it has one rank; start several with srun or mpirun"
                                 : "it needs a second GPU";
  if (device.facts().mig) return "NCCL does not run on MIG instances";
  const std::string without_mpi = is_over_ranks(params) ? plugin_obstacle("mpi", "MPI") : "";
  return without_mpi.empty() && device.is_gpu() ? plugin_obstacle("nccl", "NCCL") : without_mpi;
}

void arrange_allreduce(const DeviceInfo& device, Case& planned) {
  DataPath& data_path = planned.data_path.emplace();
  data_path.spans_ranks = is_over_ranks(planned.params) && planned.params.count("members") > 1;
  if (is_over_ranks(planned.params) || device.peers.empty()) return;
  for (const Peer& peer : device.peers) data_path.partners.push_back(peer.name);
  data_path.nvlinks = std::ranges::min(device.peers, {}, &Peer::nvlinks).nvlinks;
}

std::string allreduce_label(const Fields& params) {
  return fmt::format("{} x {} over the {}", params.count("members"),
                     format_bytes(moved_bytes(params)), params.text("over"));
}

Bytes allreduce_footprint(const Fields& params) { return {2 * moved_bytes(params).count}; }

std::vector<Work> allreduce_work(const Fields& params) {
  const double members = params.real("members");
  const double bytes = moved_bytes(params).real();
  std::vector<Work> figures = bandwidth_and_latency(bytes * 2 * (members - 1) / members);
  figures.push_back({.metric = "algorithm", .unit = gigabytes, .count = bytes});
  return figures;
}

}  // namespace

Workload allreduce_workload() {
  return {
      .name = "allreduce",
      .group = "links",
      .summary = "Sums an fp32 array over a node's GPUs or over ranks, with NCCL",
      .counts =
          "bus bandwidth, size * 2 * (members - 1) / members bytes in a pass; algorithm counts "
          "size; latency is the host's wait for a sum of 16 bytes",
      .check = "every sum of every pass on every member, exactly",
      .options =
          {{.name = "over",
            .kind = OptionKind::choice,
            .help =
                "This node's GPUs, or one GPU of each rank (default: ranks if there are several)",
            .choices = {"node", "ranks"}},
           {.name = "members", .help = "How many take part, which the devices or the ranks decide"},
           size_option(),
           passes_option()},
      .launches_option = "passes",
      .resolve = resolve_allreduce,
      .obstacle = with_own_kernels<allreduce_obstacle>,
      .arrange = arrange_allreduce,
      .label = allreduce_label,
      .footprint = allreduce_footprint,
      .work = allreduce_work,
      .make_job = make_job<AllReduceJob>};
}

}  // namespace hotsoak
