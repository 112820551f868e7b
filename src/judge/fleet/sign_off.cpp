#include "judge/fleet/sign_off.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <tuple>

#include "base/text.hpp"
#include "judge/fleet/replacements.hpp"
#include "judge/fleet/retests.hpp"
#include "judge/rules/injection.hpp"
#include "judge/rules/run.hpp"
#include "model/host_list.hpp"

namespace hotsoak::fleet {
namespace {

/// A repair or a replacement.
struct Mending {
  /// Runs that start after this are of the fixed part.
  UtcTime since{};
  UtcTime time{};
  std::string note{};
  std::string new_serial{};
};

bool needs_review(const Measurement& measured) {
  return measured.outcome != Outcome::passed && !measured.is_injected && measured.dated_run != none;
}

std::set<Id> hosts_to_review(const Fleet& fleet) {
  std::set<Id> hosts;
  for (const RunFinding& found : fleet.run_findings) hosts.insert(fleet.runs[found.run].host);
  for (const Measurement& measured : fleet.measurements) {
    if (needs_review(measured)) hosts.insert(fleet.host_of(measured));
  }
  return hosts;
}

class SignOff {
 public:
  explicit SignOff(Fleet& fleet) : fleet_(&fleet), retests_(fleet, hosts_to_review(fleet)) {
    for (const Repair& repair : fleet.repairs)
      repairs_of_host_[host_key(repair.host)].push_back(&repair);
  }

  void review(RunFinding& found) {
    Finding& finding = found.finding;
    if (finding.code == inject_caught.code) return;
    const auto retest = [&](UtcTime since) { return retests_.of_finding(found, since); };
    settle(finding, found.run, parts_behind(finding.subject, found.run), retest);
    note_status(found);
  }

  /// A later run must pass its cases, with the hosts that it blames taking part.
  void review_search(RunFinding& found) {
    if (found.results.empty()) return;
    const Subject& subject = found.finding.subject;
    std::vector<Subject> parts;
    if (!subject.host.empty()) parts.push_back(subject);
    for (const LinkEnd& end : subject.ends)
      parts.push_back({.host = end.host, .device = end.device});
    const std::vector<Subject> blamed = parts;
    const auto has_them = [&](Id run) {
      return std::ranges::all_of(blamed, [&](const Subject& part) {
        const Id host = fleet_->host_id(part.host);
        return fleet_->hosts[host].member_of.contains(fleet_->runs[run].name);
      });
    };
    const auto retest = [&](UtcTime since) {
      std::optional<Id> run;
      for (const Measurement& failed : found.results) {
        run = retests_.of_case(failed, since);
        while (run && !has_them(*run)) run = retests_.of_case(failed, fleet_->runs[*run].started);
        if (!run) break;
      }
      return run;
    };
    settle(found.finding, found.run, parts.empty() ? all_repaired_hosts() : parts, retest);
    note_status(found);
  }

  /// Returns whether the result leaves the fleet.
  bool review(Measurement& measured) {
    if (!needs_review(measured)) return false;
    if (const auto found = is_closed_.find(key_of(measured)); found != is_closed_.end())
      return found->second;
    Finding finding = fleet_->finding_of(measured);
    std::vector<Subject> parts{finding.subject};
    if (measured.far_device != none) parts.push_back(fleet_->place_of(measured.far_device).subject);
    // Any rank can be the cause of a sum that fails.
    if (fleet_->tests[measured.test].reach == Reach::cluster)
      std::ranges::move(all_repaired_hosts(), std::back_inserter(parts));
    settle(finding, measured.dated_run, parts,
           [&](UtcTime since) { return retests_.of_case(measured, since); });
    measured.status = finding.status;
    return finding.status == FindingStatus::closed;
  }

 private:
  using Key = std::tuple<Id, Id, Id>;

  static Key key_of(const Measurement& one) { return {one.dated_run, one.test, one.device}; }

  void note_status(const RunFinding& found) {
    if (found.finding.severity <= Severity::warning) return;
    for (const Measurement& result : found.results) {
      bool& is_closed = is_closed_.try_emplace(key_of(result), true).first->second;
      is_closed = is_closed && found.finding.status == FindingStatus::closed;
    }
  }

  [[nodiscard]] std::vector<Subject> all_repaired_hosts() const {
    std::vector<Subject> hosts;
    for (const Repair& repair : fleet_->repairs) hosts.push_back({.host = repair.host});
    return hosts;
  }

  /// A link's fault can be of the GPU at either end.
  [[nodiscard]] std::vector<Subject> parts_behind(const Subject& subject, Id run) const {
    std::vector<Subject> parts{subject};
    parts.front().host = fleet_->hosts[fleet_->runs[run].host].name;
    for (const Sighting& sighting : fleet_->runs[run].sightings) {
      if (std::ranges::count(subject.ends, fleet_->devices[sighting.device].name,
                             &LinkEnd::device) > 0)
        parts.push_back(fleet_->place_of(sighting.device).subject);
    }
    return parts;
  }

  /// The latest first, since that is the one that worked.
  std::vector<Mending> mendings_of(std::span<const Subject> parts, UtcTime found_at) {
    std::vector<Mending> mendings;
    for (const Subject& part : parts) {
      for (const Repair* repair : repairs_of_host_[host_key(part.host)]) {
        if (repair->time > found_at && repair->is_about(part))
          mendings.push_back({.since = repair->time, .time = repair->time, .note = repair->note});
      }
      if (part.kind != SubjectKind::gpu) continue;
      if (const auto next =
              replacement_of(*fleet_, fleet_->host_id(part.host), gpu_of(part), found_at))
        mendings.push_back({.since = next->seen - Seconds(1e-6),
                            .time = next->seen,
                            .new_serial = fleet_->devices[next->device].serial});
    }
    std::ranges::stable_sort(mendings, std::greater(), &Mending::since);
    return mendings;
  }

  void settle(Finding& finding, Id run, std::span<const Subject> parts, const auto& retest) {
    const UtcTime found_at = fleet_->runs[run].started;
    // What was only unknown needs no repair. But a run may have ended because its node crashed.
    if (finding.severity == Severity::unknown && finding.code != run_unfinished.code &&
        retest(found_at)) {
      finding.status = FindingStatus::closed;
      return;
    }
    const std::vector<Mending> mendings = mendings_of(parts, found_at);
    for (const Mending& mending : mendings) {
      const std::optional<Id> passed = retest(mending.since);
      if (!passed) continue;
      finding.status = FindingStatus::closed;
      if (finding.severity > Severity::warning) close(finding, mending, mendings, *passed);
      return;
    }
    if (finding.severity <= Severity::warning) return;
    if (!mendings.empty()) {
      finding.status = FindingStatus::awaiting_retest;
    } else if (retest(found_at)) {
      finding.status = FindingStatus::intermittent;
    }
  }

  void close(const Finding& finding, const Mending& mending, std::span<const Mending> all,
             Id passed) {
    std::vector<ClosedFault>& closed = fleet_->closed;
    const auto [known, is_new] =
        places_.try_emplace({finding.run_id, finding.code, finding.subject}, closed.size());
    if (!is_new) {
      closed[known->second].finding.count += finding.count;
      return;
    }
    ClosedFault& fault = closed.emplace_back(
        ClosedFault{.finding = finding, .mended = mending.time, .retest = passed});
    // An operator who swaps a GPU may record that too.
    for (const Mending& other : all) {
      if (other.since > mending.since) continue;
      if (fault.note.empty()) fault.note = other.note;
      if (fault.new_serial.empty()) fault.new_serial = other.new_serial;
    }
  }

  Fleet* fleet_;
  Retests retests_;
  std::map<std::string, std::vector<const Repair*>> repairs_of_host_;
  /// The results that runs' findings account for.
  std::map<Key, bool> is_closed_;
  std::map<std::tuple<std::string, std::string, Subject>, std::size_t> places_;
};

}  // namespace

bool has_history(const Fleet& fleet) {
  return !fleet.repairs.empty() ||
         std::ranges::any_of(fleet.hosts, [](const Host& host) { return host.runs.size() > 1; });
}

void close_mended_faults(Fleet& fleet) {
  SignOff sign_off(fleet);
  for (RunFinding& found : fleet.run_findings) sign_off.review(found);
  for (RunFinding& found : fleet.search_findings) sign_off.review_search(found);
  std::set<std::string_view> runs_with_closed_links;
  std::erase_if(fleet.measurements, [&](Measurement& measured) {
    if (!sign_off.review(measured)) return false;
    fleet.closed_measurements.push_back(measured);
    if (fleet.tests[measured.test].spans_hosts())
      runs_with_closed_links.insert(fleet.texts[measured.run]);
    return true;
  });
  // What is still open of those runs is found again from their results.
  std::erase_if(fleet.findings_between_hosts, [&](const Finding& finding) {
    return runs_with_closed_links.contains(finding.run_id);
  });
  std::ranges::stable_sort(fleet.closed, {}, &ClosedFault::mended);
}

}  // namespace hotsoak::fleet
