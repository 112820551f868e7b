#pragma once

#include <cstdint>
#include <deque>
#include <limits>
#include <map>
#include <optional>
#include <set>
#include <string>
#include <string_view>
#include <unordered_map>
#include <vector>

#include "base/fields.hpp"
#include "base/utc.hpp"
#include "judge/findings.hpp"
#include "judge/guests.hpp"
#include "model/baseline.hpp"
#include "model/hardware.hpp"
#include "model/judgement.hpp"
#include "model/outcome.hpp"
#include "model/repair.hpp"

/// Stored results of any number of hosts. There can be millions, so each is a few numbers, and
/// refers to its test, device and texts by their places in the Fleet's lists.
namespace hotsoak::fleet {

using Id = std::uint32_t;
inline constexpr Id none = std::numeric_limits<Id>::max();

/// A figure that is not known.
inline constexpr float unknown = std::numeric_limits<float>::quiet_NaN();

/// Keeps each text once. Ids count from 0 in the order of first sight.
class Texts {
 public:
  Texts() = default;
  Texts(const Texts&) = delete;
  Texts& operator=(const Texts&) = delete;
  Texts(Texts&&) noexcept = default;
  Texts& operator=(Texts&&) noexcept = default;
  ~Texts() = default;

  Id add(std::string_view text);
  /// `none` for no text.
  Id add_if_any(std::string_view text) { return text.empty() ? none : add(text); }
  [[nodiscard]] std::string_view operator[](Id id) const {
    return id == none ? std::string_view() : texts_[id];
  }

 private:
  std::deque<std::string> texts_;
  std::unordered_map<std::string_view, Id> ids_;
};

struct Host {
  std::string name;
  std::vector<Id> devices{};
  /// Those that give their time. Once judged, the oldest first.
  std::vector<Id> runs{};
  /// Its rack, or whatever the node map says.
  std::string location{};
  std::optional<double> price_per_hour{};
  /// From the inventory of its latest run, which started at `inventory_time`. `kind` is equal for
  /// hosts of one product with one model of CPU, and `none` if no run had an inventory.
  Hardware hardware{};
  Id kind = none;
  std::string inventory_time{};
  /// Whether a variable, a container or --device kept some of its GPUs from a run.
  bool has_chosen_gpus = false;
  /// The runs in which it took part in a case among several hosts. Another host may hold those.
  std::set<Id> member_of{};
  /// Once judged, the worst first.
  std::vector<Finding> findings{};
  /// Failed links that end at it and that it is not blamed for, as sentences.
  std::vector<std::string> bad_links{};
  /// Of each device in each run that was judged from its evidence.
  std::vector<Coverage> coverage{};
  Verdict verdict = Verdict::pass;
};

/// Whether a device has rows, and whether they have columns for its PCIe lanes and NVLinks.
enum class StatedLinks : std::uint8_t { no_rows, given, lacking };

struct Device {
  Id host = none;
  std::string name{};
  Id model = none;
  /// Its serial number or else its UUID, by which its results are told from others'.
  std::string serial{};
  /// None for a port or the node, which a fault before any load can be of.
  std::optional<DeviceId> id{};
  /// Whether its results came with a plan, which accounts for every case that it lacks.
  bool is_planned = false;
  /// The most that were seen under load.
  float pcie_width = unknown;
  float nvlinks = unknown;
  StatedLinks stated_links = StatedLinks::no_rows;
  /// The start of the latest run that had it, and the versions that it had then.
  UtcTime last_seen{};
  Id driver = none;
  Id vbios = none;
  Id part_number = none;
  /// Once judged, the GPU that has taken its slot.
  Id replaced_by = none;

  [[nodiscard]] bool is_gpu() const { return id && id->kind != DeviceKind::cpu; }
  void add_link_counts(float lanes, float active_nvlinks);
};

/// One error counter in one run.
struct CounterReading {
  /// Not known from the journals of release 0.1.
  std::optional<double> at_start{};
  double rise = 0;
};

/// A device as one run had it.
struct Sighting {
  Id device = none;
  bool is_usable = true;
  /// A bit for each of its sensors that could not have shown a fault.
  std::uint8_t unseen_sensors = 0;
  /// These two are kept only for `history`.
  float temperature_c = unknown;
  std::map<std::string, CounterReading> counters{};
};

/// A run that gives its time.
struct Run {
  /// Its id, as a text.
  Id name = none;
  Id host = none;
  UtcTime started{};
  /// What it was held to: one of the Fleet's `policies`, and its `--expect-gpus`.
  Id policy = none;
  std::size_t expected_gpus = 0;
  bool has_state = false;
  bool is_health_check = false;
  bool has_kernel_log = false;
  /// Whether it was judged from its evidence, and left nothing unknown.
  bool is_conclusive = false;
  /// Whether it was asked for no GPU.
  bool tests_cpu_alone = false;
  std::vector<Sighting> sightings{};
  /// Those of the host's other parts, such as `mlx5_0:1 link_downed`. Only for `history`.
  std::map<std::string, CounterReading> counters{};
};

/// Whose doing a result is.
enum class Reach : std::uint8_t { device, link_in_host, link_between_hosts, cluster };

/// How a test's devices did, each by its median.
struct Distribution {
  std::size_t devices = 0;
  std::size_t hosts = 0;
  double median = 0;
  /// A standard deviation that outliers do not move, as a share of the median.
  double spread = 0;
  double lowest = 0;
  double highest = 0;
  /// The usual uncertainty of one measurement, as a share.
  double noise = unknown;
  /// What a device is held against, if it has peers.
  double expected = unknown;
  double floor = unknown;
  /// Whether `expected` is the median of the faster of two groups.
  bool is_split = false;
  std::size_t slow = 0;
};

/// A case, and all else that its results must share to be compared.
struct Test {
  std::string workload;
  /// torch-hammer's name for it. Such results are never compared with ours, which count otherwise.
  std::string foreign_name{};
  std::string model{};
  std::string backend{};
  Fields params{};
  std::string computed_in{};
  std::string unit{};
  Reach reach = Reach::device;
  /// For a link in a host, the device that it starts from: routes differ from one to the next.
  std::string start{};
  /// `64 threads`.
  std::string setting{};
  /// For people, and no part of what is compared.
  std::string label{};
  /// Whether `size` was a share of free memory, and has been rounded so that hosts agree.
  bool has_rounded_size = false;
  Distribution found{};

  [[nodiscard]] bool is_foreign() const { return !foreign_name.empty(); }
  [[nodiscard]] bool measures_speed() const { return unit != screening_unit; }
  [[nodiscard]] bool spans_hosts() const { return reach >= Reach::link_between_hosts; }
  /// `gemm bf16`.
  [[nodiscard]] std::string family() const;
  /// `gemm bf16 1x8192x8192x8192`.
  [[nodiscard]] std::string title() const;
  /// Equal for the same work on any hardware.
  [[nodiscard]] std::string case_key() const;
};

/// A Test without what differs between like results, and a key that is equal for those.
struct KeyedTest {
  explicit KeyedTest(Test given);

  Test test;
  std::string key;
};

struct Measurement {
  Id test = none;
  Id device = none;
  /// The other end of a link between hosts.
  Id far_device = none;
  /// Equal for the results of one run.
  Id run = none;
  /// That run among the Fleet's `runs`, if it gives its time.
  Id dated_run = none;
  Id reason = none;
  Id warning = none;
  /// Its place among the Fleet's `answers`, if it has any.
  Id answers = none;
  /// The rules behind those two. Only a result that passed has no `rule`.
  const Rule* rule = nullptr;
  const Rule* warning_rule = nullptr;
  /// In the test's unit.
  double rate = unknown;
  /// The most that the rate may truly be.
  float at_most = unknown;
  /// The rate's uncertainty, as a share of it.
  float noise = unknown;
  /// The time for which it was sampled.
  float seconds = 0;
  float power_w = unknown;
  float temperature_c = unknown;
  float share_of_peak = unknown;
  /// The rate over that of its peers or of its reference, whichever is less.
  float share_of_expected = unknown;
  Outcome outcome = Outcome::not_run;
  /// The least of its speed that waiting for its cores left it. A byte, since there are millions.
  std::uint8_t unhindered_percent = 100;
  bool is_injected = false;
  /// Whether another process was using the device.
  bool is_shared = false;
  /// Whether some of its samples were not checked.
  bool is_unchecked = false;
  /// In how many of its readings another tool saw a slowdown.
  std::uint8_t throttled_percent = 0;
  /// Whether its run's findings account for its outcome.
  bool is_in_findings = false;
  /// Whether its run looked for what is to blame, among groups or among the replicas of a model. No
  /// other run's results add to that.
  bool was_searched = false;
  /// Whether its run's judgement has compared it with its siblings.
  bool is_compared_in_run = false;
  /// Whether it is a row whose run had this judge, and so may have passed it under its own policy.
  bool states_codes = false;
  /// Whether its launches were so short that the host set their pace.
  bool is_rough = false;
  SharedWithGuests shared = SharedWithGuests::nothing;
  /// Whether it was its peers that made it `slow`, or `not_run` if its waiting explains that.
  bool trails_peers = false;
  /// That of its fault, if no finding of its run accounts for that.
  FindingStatus status = FindingStatus::open;

  /// Takes CaseFacts::cpu_lost.
  void set_waiting(double waited);
  [[nodiscard]] double unhindered() const { return unhindered_percent / 100.0; }
  /// Whether the rate says how fast the device is.
  [[nodiscard]] bool is_comparable() const;
};

/// What one run found within its host.
struct RunFinding {
  Finding finding;
  Id run = none;
  /// The results that it keeps from passing.
  std::vector<Measurement> results{};
  /// Whether those are of cases that can be run again. Those of an unusable GPU are not.
  bool is_of_cases = false;
};

/// A fault that was fixed, and has passed its retest.
struct ClosedFault {
  Finding finding;
  /// When the repair was recorded, or the new GPU was first seen.
  UtcTime mended{};
  /// At least one of these two is set.
  std::string note{};
  std::string new_serial{};
  /// The run by which all that failed had passed.
  Id retest = none;
};

/// A version or a size that like hardware should share.
struct Fact {
  Id host = none;
  /// `none` if it is the host's.
  Id device = none;
  Id run = none;
  /// `VBIOS of NVIDIA H100`.
  Id subject = none;
  Id value = none;
  /// In place of a value, for sizes that differ a little on like hardware.
  Bytes size{};
};

/// AnswerDigests, with the setup as a text.
struct Answers {
  Id setup = none;
  std::vector<std::uint64_t> digests{};
};

/// One quantity of one device over time.
struct Trace {
  Id device = none;
  /// The test whose time it is in; `none` for the run's.
  Id test = none;
  Id run = none;
  /// `rate`, `power_w` or `temperature_c`.
  Id quantity = none;
  /// Seconds and values.
  std::vector<std::pair<float, float>> points{};
};

class Fleet {
 public:
  std::vector<Host> hosts;
  std::vector<Device> devices;
  std::vector<Test> tests;
  std::deque<Measurement> measurements;
  std::vector<Run> runs;
  /// Those of `runs`, each once.
  std::vector<Policy> policies;
  std::vector<Repair> repairs;
  /// What `runs` found. The judge copies the open ones to `findings`.
  std::vector<RunFinding> run_findings;
  /// The same for their searches of the network, whose subjects can be on any host.
  std::vector<RunFinding> search_findings;
  /// Once judged, the faults that count no more, and their results.
  std::vector<ClosedFault> closed;
  std::deque<Measurement> closed_measurements;
  std::vector<Fact> facts;
  std::vector<Answers> answers;
  std::vector<Trace> traces;
  Texts texts;

  Policy policy;
  std::optional<Baseline> baseline;
  std::vector<std::string> expected_hosts;
  /// Whether devices are compared again even where one run has compared them all.
  bool compares_within_runs = false;

  /// Once judged, only those that blame no one host.
  std::vector<Finding> findings;
  /// What runs found in their cases across hosts. Other runs' results may put the blame elsewhere.
  std::vector<Finding> findings_between_hosts;
  std::vector<std::string> notes;
  Verdict verdict = Verdict::inconclusive;

  /// Each of these adds what it does not find.
  Id host_id(std::string_view name);
  /// An empty model or serial matches any.
  Id device_id(Id host, std::string_view name, std::string_view model, std::string_view serial);
  Id test_id(const KeyedTest& keyed);
  Id test_id(Test test) { return test_id(KeyedTest(std::move(test))); }

  [[nodiscard]] Id host_of(const Measurement& measured) const {
    return devices[measured.device].host;
  }
  /// Gives a result what a rule found: a warning, or an outcome unless it already has a worse one.
  void mark(Measurement& measured, const Rule& rule, std::string_view message);

  [[nodiscard]] Place place_of(Id device) const;
  [[nodiscard]] Place place_of_host(Id host) const;
  /// `node07 cuda:3`.
  [[nodiscard]] std::string full_name(Id device) const;
  /// Why it did not pass.
  [[nodiscard]] std::string reason_for(const Measurement& measured) const;
  /// Gives a finding about a result that did not pass the result's outcome, run and status.
  void state_outcome(const Measurement& measured, Finding& finding) const;
  /// What its rule says of such a result.
  [[nodiscard]] Finding finding_of(const Measurement& measured) const;
  /// The first and the last start of a run. Nothing if no run gives its time.
  [[nodiscard]] std::optional<std::pair<UtcTime, UtcTime>> period() const;
  /// Once judged: failures, then the inconclusive, then those with warnings, each the worst first.
  [[nodiscard]] std::vector<Id> worst_first() const;
  /// As a Slurm host list.
  [[nodiscard]] std::string hosts_with(Verdict wanted) const;
  [[nodiscard]] std::size_t count_with(Verdict wanted) const;
  /// Results that passed with no peer and no reference.
  [[nodiscard]] std::size_t count_unjudged() const;

 private:
  Texts host_names_;
  Texts test_keys_;
};

}  // namespace hotsoak::fleet
