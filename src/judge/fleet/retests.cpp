#include "judge/fleet/retests.hpp"

#include <algorithm>
#include <cmath>

#include "judge/fleet/replacements.hpp"
#include "judge/rules/speed.hpp"
#include "model/record.hpp"

namespace hotsoak::fleet {
namespace {

/// A case that failed has no unit, and a size can be a share of the memory that was free.
std::string work_key_of(Test test) {
  test.unit.clear();
  if (test.reach == Reach::device) test.params.erase("size");
  if (test.spans_hosts()) test.reach = Reach::cluster;
  // The numbers of a link's ends depend on which GPUs a run was granted.
  test.start.clear();
  test.params.erase("dst_gpu");
  return test.case_key();
}

double size_of(const Test& test) { return number_named(test.params, "size").value_or(0); }

std::size_t usable_gpus(const Fleet& fleet, const Run& run) {
  return static_cast<std::size_t>(std::ranges::count_if(run.sightings, [&](const Sighting& one) {
    return one.is_usable && fleet.devices[one.device].is_gpu();
  }));
}

bool is_of_same_part(const Subject& one, const Subject& other) {
  if (!one.pci_address.empty() && one.kind != SubjectKind::port && !other.pci_address.empty())
    return one.pci_address == other.pci_address;
  return name_of(one) == name_of(other);
}

}  // namespace

Retests::Retests(const Fleet& fleet, const std::set<Id>& hosts) : fleet_(&fleet) {
  Texts keys;
  for (const Test& test : fleet.tests) work_of_test_.push_back(keys.add(work_key_of(test)));
  for (const Measurement& measured : fleet.measurements) {
    if (measured.outcome == Outcome::passed && !measured.is_injected &&
        measured.dated_run != none && hosts.contains(fleet.host_of(measured)))
      passes_[{fleet.host_of(measured), work_of_test_[measured.test]}].push_back(measured);
  }
  for (auto& [key, passes] : passes_)
    std::ranges::stable_sort(
        passes, {}, [&](const Measurement& one) { return fleet.runs[one.dated_run].started; });
  for (const RunFinding& found : fleet.run_findings) {
    if (hosts.contains(fleet.runs[found.run].host))
      findings_of_run_.emplace(found.run, &found.finding);
  }
}

bool Retests::stands_for(Id later, Id earlier) const {
  if (later == earlier) return true;
  if (later == none || earlier == none) return false;
  const Device& one = fleet_->devices[later];
  const Device& other = fleet_->devices[earlier];
  const DeviceId now = one.id.value_or(DeviceId{});
  const DeviceId before = other.id.value_or(DeviceId{});
  if (one.host != other.host) return false;
  if (is_same_gpu(now, before)) return true;
  if (is_other_gpu(now, before) && other.replaced_by == none) return false;
  return now.pci_address.empty() || before.pci_address.empty()
             ? one.name == other.name
             : now.pci_address == before.pci_address;
}

std::array<Id, 2> Retests::ends_of(const Measurement& copy) const {
  const Test& test = fleet_->tests[copy.test];
  const std::string far =
      device_name_of(kind_named(test.start), test.params.text_or_empty("dst_gpu"));
  std::array ends{none, none};
  for (const Sighting& sighting : fleet_->runs[copy.dated_run].sightings) {
    const std::string& name = fleet_->devices[sighting.device].name;
    if (name == test.start) ends[0] = sighting.device;
    if (name == far) ends[1] = sighting.device;
  }
  return ends;
}

bool Retests::repeats(const Measurement& later, const Measurement& failed) const {
  const Test& test = fleet_->tests[failed.test];
  const auto places_of = [&](const Measurement& one) {
    // The result of a copy may stand under either end.
    return test.reach == Reach::link_in_host ? ends_of(one)
                                             : std::array{one.device, one.far_device};
  };
  const bool is_same_place =
      test.reach == Reach::cluster ||
      std::ranges::equal(places_of(later), places_of(failed),
                         [&](Id now, Id before) { return stands_for(now, before); });
  const bool is_slow = failed.outcome == Outcome::slow || failed.rule == &speed_unconfirmed;
  const bool is_judged =
      later.was_searched || (!std::isnan(later.share_of_expected) && !later.is_shared);
  // A case that stops once it is stable takes up to 5 s, and a slow device takes longer over a
  // fixed number of samples.
  const double is_long_from = is_slow ? long_case.count() : 6;
  // The retest may be a quarter smaller, because a size can follow the free memory. After a long
  // case, it must run for at least half as long. After slowness, it must have a reference.
  return is_same_place && (!is_slow || is_judged) &&
         size_of(fleet_->tests[later.test]) >= 0.75 * size_of(test) &&
         (failed.seconds < is_long_from || later.seconds >= failed.seconds / 2);
}

std::optional<Id> Retests::of_case(const Measurement& failed, UtcTime since) const {
  const auto passes = passes_.find({fleet_->host_of(failed), work_of_test_[failed.test]});
  if (passes == passes_.end()) return std::nullopt;
  const auto found = std::ranges::find_if(passes->second, [&](const Measurement& later) {
    return fleet_->runs[later.dated_run].started > since && repeats(later, failed);
  });
  return found == passes->second.end() ? std::nullopt : std::optional(found->dated_run);
}

/// At any severity, since a waiver or another policy fixes nothing.
bool Retests::shows(Id run, const Finding& finding) const {
  const auto [first, last] = findings_of_run_.equal_range(run);
  return std::any_of(first, last, [&](const auto& own) {
    return own.second->code == finding.code &&
           is_of_same_part(own.second->subject, finding.subject);
  });
}

/// Of that GPU, or of the one in its slot.
const Sighting* Retests::sighting_of(const Run& run, const Subject& gpu) const {
  const auto found = std::ranges::find_if(run.sightings, [&](const Sighting& sighting) {
    const Device& device = fleet_->devices[sighting.device];
    const DeviceId seen = device.id.value_or(DeviceId{});
    if (gpu.kind != SubjectKind::gpu) return device.name == gpu.device;
    return is_same_gpu(seen, gpu_of(gpu)) ||
           (!seen.pci_address.empty() && seen.pci_address == gpu.pci_address);
  });
  return found == run.sightings.end() ? nullptr : &*found;
}

bool Retests::is_as_strict(const Run& run, const RunFinding& found) const {
  const Run& first = fleet_->runs[found.run];
  const Policy& now = fleet_->policies[run.policy];
  const Policy& before = fleet_->policies[first.policy];
  const Rule& rule = *find_rule(found.finding.code);
  if (rule.code.starts_with("expect."))
    return run.expected_gpus >= first.expected_gpus && now.expect_memory >= before.expect_memory &&
           now.expect_model == before.expect_model && now.expect == before.expect;
  return chosen_threshold(now, rule) == chosen_threshold(before, rule);
}

/// For a finding that no case's own answer or speed showed.
bool Retests::could_show(const Run& run, const RunFinding& found) const {
  const Run& first = fleet_->runs[found.run];
  const Finding& finding = found.finding;
  const Subject& subject = finding.subject;
  const bool needs_load = finding.check.empty() && !first.is_health_check;
  if (!run.is_conclusive || (needs_load && run.is_health_check) ||
      (finding.check == "kernel-log" && !run.has_kernel_log) ||
      (finding.needs_state && !run.has_state))
    return false;

  const Sighting* now = sighting_of(run, subject);
  const Sighting* before = sighting_of(first, subject);
  if (now != nullptr && before != nullptr && finding.is_of_sensor &&
      (now->unseen_sensors & ~before->unseen_sensors) != 0)
    return false;
  // Links are judged against siblings, and heat needs the whole node under load.
  const std::size_t gpus = usable_gpus(*fleet_, run);
  const std::size_t gpus_before = usable_gpus(*fleet_, first);
  if (subject.kind == SubjectKind::node || subject.kind == SubjectKind::link) {
    const bool has_gpus = fleet_->hosts[run.host].hardware.gpus > 0.0 && !first.tests_cpu_alone;
    return gpus >= std::max<std::size_t>(gpus_before, has_gpus ? 1 : 0);
  }
  if (subject.kind != SubjectKind::gpu) return true;
  // Nothing may be known of a GPU that was missing, except that there were too few.
  if (subject.pci_address.empty() && subject.uuid.empty()) return gpus > gpus_before;
  return now != nullptr && now->is_usable && gpus >= gpus_before;
}

std::optional<Id> Retests::of_finding(const RunFinding& found, UtcTime since) const {
  if (!found.is_of_cases) {
    const std::vector<Id>& runs = fleet_->hosts[fleet_->runs[found.run].host].runs;
    const auto clean = std::ranges::find_if(runs, [&](Id run) {
      return fleet_->runs[run].started > since && is_as_strict(fleet_->runs[run], found) &&
             could_show(fleet_->runs[run], found) && !shows(run, found.finding);
    });
    return clean == runs.end() ? std::nullopt : std::optional(*clean);
  }
  const auto clears = [&](Id run) {
    const Run& own = fleet_->runs[run];
    return !shows(run, found.finding) && is_as_strict(own, found) &&
           (!found.finding.is_of_sensor || could_show(own, found));
  };
  std::optional<Id> last;
  for (const Measurement& failed : found.results) {
    std::optional<Id> run = of_case(failed, since);
    while (run && !clears(*run)) run = of_case(failed, fleet_->runs[*run].started);
    if (!run) return std::nullopt;
    if (!last || fleet_->runs[*run].started > fleet_->runs[*last].started) last = run;
  }
  return last;
}

}  // namespace hotsoak::fleet
