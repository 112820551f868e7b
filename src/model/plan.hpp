#pragma once

#include <cstdint>
#include <map>
#include <optional>
#include <span>
#include <string>
#include <vector>

#include "base/fields.hpp"
#include "base/utc.hpp"
#include "model/device_id.hpp"
#include "model/facts.hpp"
#include "model/look_back.hpp"
#include "model/outcome.hpp"
#include "model/policy.hpp"
#include "model/port.hpp"
#include "model/reference.hpp"

namespace hotsoak {

/// Why a device, though granted, cannot be used, and the outcome that its cases get.
struct Fault {
  /// `too_few` is of a stand-in for the GPUs that were expected and not found. It is
  /// `withheld` if the node has them and this job was not given them.
  enum class Cause : std::uint8_t { other, lost, not_started, too_few, withheld };

  Outcome outcome = Outcome::unhealthy;
  std::string reason;
  Cause cause = Cause::other;
};

std::span<const std::string_view> names_of(Fault::Cause any);

struct NumaNode {
  int number = 0;
  /// Those of the device's CPUs that belong to it. Some kinds of memory have none.
  CpuList cpus{};
  Bytes memory{};
  Bytes cache{};
  /// Whether the machine has CPUs on it, granted or not. A GPU's memory can be a node too.
  bool has_cpus = false;
};

/// Cores of one socket that should be equally fast.
struct CoreGroup {
  int socket = 0;
  /// Equal in all sockets for cores with the same design, clocks, caches and threads in use.
  std::size_t kind = 0;
  CpuList cpus{};
};

/// Another of the run's GPUs, as seen from one.
struct Peer {
  std::string name;
  bool accessible = false;
  /// The NVLinks or xGMI links that join the two.
  std::size_t nvlinks = 0;
  /// `18 NVLinks`, `PCIe through one switch`. Links of one route should be equally fast.
  std::string route{};
};

/// A device as discovery found it.
struct DeviceInfo {
  /// `cpu`, `cuda:0`.
  std::string name;
  /// The plugin that drives it.
  std::string backend{};
  std::string model{};
  /// Threads on a CPU, multiprocessors on a GPU.
  std::size_t cores = 0;
  Bytes memory{};
  Bytes free_memory{};
  /// The last-level caches of those cores, together.
  Bytes cache{};
  /// The CPUs that its worker runs on.
  CpuList cpus{};
  /// The host's, where the cpuset permits their memory.
  std::vector<NumaNode> numa_nodes{};
  std::vector<Peer> peers{};
  /// Types that this hardware has no arithmetic for.
  std::vector<std::string> missing_types{};
  /// `uuid`, `pci_address`, `serial` and the like, where known.
  Fields identity{};
  std::optional<Fault> fault{};
  /// The kind of a GPU that its driver does not list, and whose name does not say it.
  std::optional<DeviceKind> stands_for{};
  /// A CPU's.
  std::vector<CoreGroup> core_groups{};
  /// The hardware threads of each core that has several for this run. `cpus` has only the first.
  std::vector<CpuList> core_threads{};
  /// Only if the run tests the network. The CPU has all RDMA ports, and a GPU those nearest to it.
  std::vector<Port> ports{};

  [[nodiscard]] DeviceId id() const;
  /// The name of the GPU with that number from the same maker; NVIDIA's if this has none.
  [[nodiscard]] std::string name_of_sibling(std::string_view number) const;
  [[nodiscard]] DeviceFacts facts() const { return facts_in<DeviceFacts>(identity); }
  /// How many of those CPUs are of each kind, as text that is equal for equally fast sets.
  [[nodiscard]] std::string core_kinds(const CpuList& among) const;
  /// Null if it has no such port.
  [[nodiscard]] const Port* find_port(std::string_view port) const;
  [[nodiscard]] bool is_gpu() const { return name != traits_of(DeviceKind::cpu).prefix; }
};

/// When speed and temperature count as settled.
struct SettleRule {
  Seconds min_time{};
  /// The rate is averaged over bins, and judged over a trailing window of at least three.
  Seconds bin{};
  Seconds window{};
  /// The most that the bins' standard deviation may be, as a share of their mean.
  double plateau = 0;
  /// The least that their mean may be: as a share of the best earlier plateau, and outright.
  double share_of_best = 0;
  double least_rate = 0;
  /// In C a minute, either way; 0 takes no notice of it.
  double temperature_slope = 0;
  Seconds temperature_window{};
};

/// A case stops at `max_samples`. Otherwise, once it has both minimums, it stops when its median is
/// stable or `max_time` is up.
struct StopRule {
  std::size_t warmup_samples = 1;
  std::size_t min_samples = 10;
  std::optional<std::size_t> max_samples{};
  Seconds min_time{1};
  Seconds max_time{5};
  /// Stable means that the 95% interval lies within this share of the median.
  double stable_within = 0.01;
  /// Ends it early, once it holds for every case of the step.
  std::optional<SettleRule> settle{};

  /// Whether it samples for a set time, stable or not.
  [[nodiscard]] bool has_duration() const { return min_samples == 1 && !max_samples; }
};

/// Bursts start at the multiples of `burst + idle` on the wall clock, so on every node together.
struct DutyCycle {
  Seconds burst{};
  Seconds idle{};
};

/// What kind of case runs among groups of hosts.
struct Grouping {
  /// A test of ports takes two hosts at a time. A collective starts with all of them.
  bool tests_ports = false;
  /// Whether pairs of hosts are tested even if the whole looks healthy.
  bool surveys = false;
  /// Whether it can keep all of a host's ports busy, so that their line rate bounds it.
  bool fills_ports = false;
  /// Whether all hosts run it together once, with no search, since it names its own culprits.
  bool runs_once = false;
};

/// The other devices and ranks that a case moves data to or from.
struct DataPath {
  /// The GPUs of this node that take part, each in a process that the case's worker starts.
  std::vector<std::string> partners{};
  /// Whether the other ranks of the launcher's job take part.
  bool spans_ranks = false;
  /// Set if they do so in groups of processes that can be killed, and not through MPI.
  std::optional<Grouping> grouping{};
  /// The one network port that it uses, if it does not leave the choice to a library.
  std::string port{};
  /// For a library that can start only once in a process.
  bool needs_own_process = false;
  /// Whether it has a step to itself. Otherwise the cases of its step start each sample together.
  bool alone = true;
  /// Cases with the same text here should be equally fast. Empty if there is no telling.
  std::string peer_group{};
  std::size_t nvlinks = 0;
  /// What was asked of the far end, which only that end can resolve.
  std::optional<int> far_gpu{};
  std::optional<int> far_numa_node{};
};

/// One workload on one device with every parameter resolved.
struct Case {
  std::size_t id = 0;
  /// Cases of one step start together, each on its own device; steps run in order.
  std::size_t step = 0;
  std::string workload{};
  std::string device{};
  Fields params{};
  /// What tells this case from others of its type, for people: `1x2048x2048x2048`.
  std::string label{};
  std::uint64_t seed = 0;
  /// Counted from 1.
  std::size_t repeat = 1;
  StopRule stop{};
  /// Idle time from the start of its step. Only cases with the same delay wait for each other.
  Seconds delay{};
  /// The longest silence from its worker, beyond what the size of the work explains.
  Seconds timeout{60};
  /// How long it keeps one set of inputs. Zero is for the whole case.
  Seconds new_data{};
  /// The fault to plant, if any.
  std::string inject{};
  /// The logical CPUs that it runs on, if they are not its device's `cpus`.
  CpuList cpus{};
  std::optional<int> memory_node{};
  std::optional<DutyCycle> duty_cycle{};
  std::optional<DataPath> data_path{};
  /// From the baseline or the table. Siblings are known only once they have run.
  std::vector<Reference> references{};
  std::optional<Peak> peak{};
  /// The plugin that runs it, if not its device's own.
  std::string backend{};

  [[nodiscard]] std::span<const std::string> partners() const {
    return data_path ? data_path->partners : std::span<const std::string>();
  }
  [[nodiscard]] bool spans_ranks() const { return data_path && data_path->spans_ranks; }
  [[nodiscard]] bool runs_in_groups() const { return data_path && data_path->grouping; }
  [[nodiscard]] bool runs_in_one_group() const {
    return data_path && data_path->grouping && data_path->grouping->runs_once;
  }
  [[nodiscard]] bool is_in_lockstep() const { return data_path && !data_path->alone; }
};

/// Something that planning could not do, for the judge to weigh.
struct Notice {
  enum class Kind : std::uint8_t {
    /// No device could be tested.
    no_device,
    /// A test that was asked for has no cases.
    test_skipped,
    /// The baseline has nothing for any case.
    baseline_unmatched,
    /// It has nothing for one device, or one of its entries cannot be used.
    baseline_partial,
    /// The built-in table cannot judge a device that it lists.
    table_unfit,
    /// A GPU of this job is on the bus, and its driver failed to start it.
    unstarted_gpu,
    /// It has fallen off the bus.
    lost_gpu,
    /// No GPU can be used, and the node's driver or its fabric is the cause.
    broken_driver,
    broken_fabric,
    /// The driver, or one GPU, did not answer a health check in time.
    silent_driver
  };

  Kind kind = Kind::no_device;
  /// Empty if it is not about one device.
  std::string device{};
  std::string text{};
  /// A GPU that is no device of the run.
  std::optional<DeviceId> absent_gpu{};
};

std::span<const std::string_view> names_of(Notice::Kind any);

/// Whether the notice says that no GPU is usable, and fails the node for it. `run` was asked only
/// to run its cases, and says that it could not.
bool blames_node(const Notice& notice, const Policy& policy);

/// How the ranks of a job find each other, for cases that run in groups.
struct Rendezvous {
  /// Whether some case needs MPI anyway. Otherwise they first try a file in `folder`.
  bool uses_mpi = true;
  std::string folder{};
  /// The longest wait for a rank to join.
  Seconds patience{};
  /// From `--node-map`, by host name in lower case.
  std::map<std::string, std::string> racks{};
};

struct Plan {
  std::string run_id;
  std::string host{};
  /// UTC, ISO 8601.
  std::string started{};
  /// The part of a second that `started` leaves out. It orders runs and repairs within a second.
  Seconds started_fraction{};
  std::string command{};
  /// The options that apply to the whole run.
  Fields settings{};
  std::vector<DeviceInfo> devices{};
  std::vector<Case> cases{};
  /// What cannot apply to this machine, and why.
  std::vector<std::string> left_out{};
  /// What the reader of the verdict should know, such as that no GPU was tested.
  std::vector<std::string> notes{};
  std::vector<Notice> notices{};
  Policy policy{};
  std::vector<ScoreTerm> score_terms{};
  std::optional<double> price_per_hour{};
  /// On a rank other than 0: after its own cases, it takes part in those of rank 0 that span ranks.
  bool serves_rank_zero = false;
  Rendezvous rendezvous{};
  /// Whether it was asked to test network ports, whether or not any can be.
  bool tests_ports = false;
  /// Set if the run includes a health check, or has `--state`.
  std::optional<LookBack> look_back{};

  /// Whether it is a health check alone, which has no cases by design.
  [[nodiscard]] bool is_health_check() const { return look_back && cases.empty(); }
  /// Nothing if `started` is not a time.
  [[nodiscard]] std::optional<UtcTime> start_time() const;

  /// Null for what is no device of the Plan's, such as a port.
  [[nodiscard]] const DeviceInfo* find_device(std::string_view name) const;
  [[nodiscard]] const DeviceInfo& device(std::string_view name) const;
  [[nodiscard]] const Port* find_port(std::string_view name) const;
};

/// The device as far as the case uses it, with the back end that the case runs on.
DeviceInfo part_used_by(const Case& planned, DeviceInfo device);

}  // namespace hotsoak
