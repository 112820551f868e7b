#include "judge/history/history.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <cmath>
#include <numeric>

#include "base/text.hpp"
#include "judge/fleet/replacements.hpp"
#include "judge/history/trends.hpp"
#include "judge/rules/injection.hpp"
#include "model/host_list.hpp"

namespace hotsoak::fleet {
namespace {

class Chronicle {
 public:
  explicit Chronicle(const Fleet& fleet) : fleet_(&fleet) {}

  void add_runs() {
    std::vector<Id> order(fleet_->runs.size());
    std::iota(order.begin(), order.end(), Id{0});
    std::ranges::stable_sort(order, {}, [&](Id run) { return fleet_->runs[run].started; });
    for (const Id run : order) {
      std::map<std::string, CounterReading> of_host = fleet_->runs[run].counters;
      for (const Sighting& sighting : fleet_->runs[run].sightings)
        add_sighting(run, sighting, of_host);
      const Subject host = fleet_->place_of_host(fleet_->runs[run].host).subject;
      add_counters(of_host, part_for(host), visit_of(host, run));
    }
  }

  void add_result(const Measurement& measured) {
    if (measured.dated_run == none || measured.is_injected ||
        fleet_->tests[measured.test].spans_hosts())
      return;
    const Subject subject = fleet_->place_of(measured.device).subject;
    Visit& visit = visit_of(subject, measured.dated_run);
    visit.temperature_c = std::fmax(visit.temperature_c, measured.temperature_c);
    visit.power_w = std::fmax(visit.power_w, measured.power_w);
    if (measured.rate > 0 && fleet_->tests[measured.test].measures_speed()) {
      const VisitRate rate{.rate = measured.rate,
                           .noise = measured.noise,
                           .temperature_c = measured.temperature_c,
                           .is_comparable = !measured.is_shared && measured.unhindered() >= 0.95 &&
                                            !measured.is_rough &&
                                            measured.shared == SharedWithGuests::nothing};
      VisitRate& kept = visit.rates.try_emplace(measured.test, rate).first->second;
      if (rate.rate < kept.rate) kept = rate;
    }
    if (measured.outcome != Outcome::passed && !measured.is_in_findings)
      visit.findings.push_back(fleet_->finding_of(measured));
  }

  void add_finding(const RunFinding& found) {
    if (found.finding.code == inject_caught.code) return;
    Subject subject = found.finding.subject;
    subject.host = fleet_->hosts[fleet_->runs[found.run].host].name;
    visit_of(subject, found.run).findings.push_back(found.finding);
  }

  std::vector<PartHistory> finish() && {
    for (const Device& old : fleet_->devices) {
      if (old.replaced_by == none) continue;
      const auto id = static_cast<Id>(&old - fleet_->devices.data());
      part_for(fleet_->place_of(id).subject).replaced_by = fleet_->devices[old.replaced_by].serial;
      part_for(fleet_->place_of(old.replaced_by).subject).replaced = old.serial;
    }
    for (PartHistory& part : parts_) {
      for (Visit& visit : part.visits) {
        visit.findings = merged(std::move(visit.findings));
        visit.verdict = verdict_of(visit.findings);
      }
      std::ranges::stable_sort(part.visits, {},
                               [&](const Visit& visit) { return fleet_->runs[visit.run].started; });
      part.trends = trends_in(*fleet_, part.visits);
    }
    return std::move(parts_);
  }

 private:
  static bool is_own_part(const Subject& subject) {
    return subject.kind == SubjectKind::gpu &&
           (!subject.serial.empty() || !subject.uuid.empty() || is_numbered_gpu(subject.device));
  }

  /// A GPU is known by its serial, or else by its UUID or its place.
  PartHistory& part_for(const Subject& subject) {
    std::string key = subject.host;
    if (is_own_part(subject)) {
      key = subject.serial.empty() ? subject.uuid : subject.serial;
      if (key.empty()) key = subject.host + ' ' + subject.device;
      key = '\n' + lower_case(key);
    }
    std::vector<std::size_t>& known = places_[key];
    for (const std::size_t place : known) {
      if (!is_other_gpu(gpu_of(parts_[place].subject), gpu_of(subject)) || !is_own_part(subject))
        return parts_[place];
    }
    known.push_back(parts_.size());
    return parts_.emplace_back(is_own_part(subject) ? subject : Subject{.host = subject.host});
  }

  Visit& visit_of(const Subject& subject, Id run) {
    PartHistory& part = part_for(subject);
    const auto [known, is_new] = visits_.try_emplace(
        {static_cast<std::size_t>(&part - parts_.data()), run}, part.visits.size());
    if (is_new) {
      Visit& visit = part.visits.emplace_back(Visit{.run = run});
      if (is_own_part(subject)) {
        visit.device = subject.device;
        visit.pci_address = subject.pci_address;
      }
    }
    return part.visits[known->second];
  }

  void add_sighting(Id run, const Sighting& sighting,
                    std::map<std::string, CounterReading>& of_host) {
    const Subject subject = fleet_->place_of(sighting.device).subject;
    Visit& visit = visit_of(subject, run);
    visit.temperature_c = std::fmax(visit.temperature_c, sighting.temperature_c);
    if (!is_own_part(subject)) {
      // The host's memory controllers have the CPU's counts of ECC errors.
      if (const auto heat = sighting.counters.find("thermal_throttles");
          heat != sighting.counters.end())
        of_host.insert(*heat);
      return;
    }
    PartHistory& part = part_for(subject);
    part.subject = subject;
    add_counters(sighting.counters, part, visit);
  }

  /// `visit` is the part's latest.
  static void add_counters(const std::map<std::string, CounterReading>& counters, PartHistory& part,
                           Visit& visit) {
    const Visit* before = part.visits.size() > 1 ? &part.visits[part.visits.size() - 2] : nullptr;
    for (const auto& [name, counter] : counters) {
      double rise = counter.rise;
      if (counter.at_start) {
        visit.totals[name] = *counter.at_start + counter.rise;
        // The host's parts list a counter only once it is above zero. One that has fallen was
        // reset.
        if (before != nullptr && (before->totals.contains(name) || visit.device.empty()))
          rise += std::max(
              *counter.at_start - (before->totals.contains(name) ? before->totals.at(name) : 0),
              0.0);
      }
      if (rise > 0) visit.new_errors[name] = rise;
    }
  }

  const Fleet* fleet_;
  std::vector<PartHistory> parts_;
  std::map<std::string, std::vector<std::size_t>> places_;
  /// By part and run.
  std::map<std::pair<std::size_t, Id>, std::size_t> visits_;
};

}  // namespace

std::span<const std::string_view> names_of(Trend::Kind /*any*/) {
  static constexpr std::array<std::string_view, 4> names{"keeps-failing", "slower", "hotter",
                                                         "errors-rising"};
  return names;
}

std::string PartHistory::name() const {
  if (!subject.serial.empty()) return subject.serial;
  if (!subject.uuid.empty()) return subject.uuid;
  return subject.device.empty() ? subject.host : subject.host + '/' + subject.device;
}

std::vector<PartHistory> histories_of(const Fleet& fleet) {
  Chronicle chronicle(fleet);
  chronicle.add_runs();
  for (const auto* results : {&fleet.measurements, &fleet.closed_measurements}) {
    for (const Measurement& measured : *results) chronicle.add_result(measured);
  }
  for (const RunFinding& found : fleet.run_findings) chronicle.add_finding(found);
  return std::move(chronicle).finish();
}

bool answers_to(const Fleet& fleet, const PartHistory& part, std::string_view wanted) {
  const std::string word = lower_case(trim(wanted));
  if (word == lower_case(part.subject.serial) ||
      (word.size() > 4 && lower_case(part.subject.uuid).starts_with(word)))
    return !word.empty();
  return std::ranges::any_of(part.visits, [&](const Visit& visit) {
    const std::string host = host_key(fleet.hosts[fleet.runs[visit.run].host].name);
    return word == host || word == host + '/' + visit.device;
  });
}

}  // namespace hotsoak::fleet
