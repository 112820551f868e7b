#include "judge/node.hpp"

#include <algorithm>
#include <cmath>
#include <map>
#include <ranges>
#include <set>
#include <stdexcept>

#include "judge/references.hpp"

namespace hotsoak {
namespace {

Place place_of_device(const Plan& plan, const DeviceInfo& device) {
  const DeviceId id = device.id();
  return {.subject = {.kind = device.is_gpu() ? SubjectKind::gpu : SubjectKind::cpu,
                      .host = plan.host,
                      .device = device.name,
                      .model = device.model,
                      .serial = id.serial,
                      .uuid = id.uuid,
                      .pci_address = id.pci_address},
          .kind = id.kind};
}

Place place_of_case(const NodeCase& one) {
  const Case& planned = *one.planned;
  Place place = one.device->place;
  place.case_id = planned.id;
  // An unusable GPU never began the case.
  if (one.device->info->fault) return place;
  place.during = one.record.title();
  place.is_on_link = planned.data_path && (one.device->info->is_gpu() || planned.spans_ranks());
  if (const Port* port = one.port()) {
    place.subject = {.kind = SubjectKind::port,
                     .host = place.subject.host,
                     .device = port->name,
                     .pci_address = port->pci_address};
    place.is_on_link = true;
  }
  // The rank that holds such a record may have had no part in it.
  if (planned.spans_ranks()) place.subject = {.kind = SubjectKind::link};
  if (!planned.data_path && one.facts.path)
    place.subject = {.kind = SubjectKind::disk,
                     .host = place.subject.host,
                     .device = planned.device,
                     .path = *one.facts.path};
  return place;
}

}  // namespace

double NodeReadings::highest(const std::string& gauge) const {
  return seen->gauge(gauge).value_or(Gauge{.max = NAN}).max;
}

bool NodeCase::is_verified() const {
  const Metric* rate = record.rate();
  return record.outcome == Outcome::passed && rate != nullptr &&
         std::isfinite(rate->summary.median) && rate->summary.median > 0 && record.samples > 0 &&
         record.check.samples_checked >= record.samples;
}

const Port* NodeCase::port() const {
  if (!planned->data_path || planned->spans_ranks()) return nullptr;
  return device->info->find_port(planned->data_path->port);
}

bool NodeCase::is_paced_by_host() const { return hotsoak::is_paced_by_host(record, facts); }

bool is_paced_by_host(const Record& record, const CaseFacts& facts) {
  constexpr double longest_paced_launch = 100e-6;  // seconds
  return facts.paced_by_host ||
         (facts.timed_seconds &&
          *facts.timed_seconds <
              longest_paced_launch * static_cast<double>(record.check.launches_run));
}

Node::Node(const Evidence& evidence, const Policy& policy) : evidence_(&evidence) {
  add_devices();
  cases_.reserve(plan().cases.size());
  for (const Case& planned : plan().cases) add_case(planned);
  take(evidence.records, evidence.windows);
  for (const auto& [device, open] : evidence.open_windows)
    add_readings(device, open.telemetry, std::nullopt, open.until);
  measure_stretches();
  attach_references(*this, policy, cases_);
}

Node::Node(const Evidence& evidence, const Policy& policy, std::span<const Record> records,
           std::span<const SensorWindow> windows)
    : evidence_(&evidence) {
  add_devices();
  std::set<std::size_t> ids;
  for (const Record& record : records) ids.insert(record.case_id);
  for (const std::size_t id : ids) add_case(plan().cases.at(id));
  take(records, windows);
  measure_stretches();
  attach_references(*this, policy, cases_);
}

void Node::add_devices() {
  const Inventory& system = evidence_->system;
  host_ = facts_in<HostFacts>(system.facts);
  for (const Fields& row : system.table("pci_devices"))
    pci_devices_.push_back(facts_in<PciFacts>(row));
  for (const Fields& row : system.table("rdma_ports")) {
    if (auto port = facts_in<PortFacts>(row);
        !port.virtual_function && !port.switched_off && !port.state.empty())
      ports_.push_back(std::move(port));
  }
  for (const DeviceInfo& device : plan().devices)
    devices_.push_back(
        {.info = &device, .facts = device.facts(), .place = place_of_device(plan(), device)});
}

void Node::add_case(const Case& planned) {
  const NodeDevice& device = device_named(planned.device);
  Record record = blank_record(planned, *device.info, Outcome::not_run, "the run ended before it");
  if (const auto partial = evidence_->partials.find(planned.id);
      partial != evidence_->partials.end()) {
    record = partial->second;
    record.outcome = Outcome::not_run;
    record.reason = "the run ended during it";
  }
  cases_.push_back({.planned = &planned, .device = &device, .record = std::move(record)});
}

void Node::take(std::span<const Record> records, std::span<const SensorWindow> windows) {
  for (const Record& record : records) {
    NodeCase& one = cases_.at(position_of(record.case_id));
    // A background load is there for another case's sake, so only its failure is news.
    const bool is_news = !record.as_background_load || verdict_of(record.outcome) == Verdict::fail;
    // A failure stands even if the case is run again.
    if (is_news && verdict_of(one.record.outcome) != Verdict::fail) one.record = record;
    if (is_news && record.outcome == Outcome::passed) ++one.measurements;
  }
  for (NodeCase& one : cases_) {
    one.facts = one.record.facts();
    one.place = place_of_case(one);
  }
  readings_.reserve(records.size() + windows.size());
  for (const Record& record : records) {
    if (!record.ended_at) continue;
    NodeReadings& own =
        add_readings(record.device, record.telemetry, record.case_id, *record.ended_at);
    own.under_load = record.samples > 0;
    own.length = record.seconds;
  }
  for (const SensorWindow& window : windows)
    add_readings(window.device, window.telemetry, window.case_id, window.until);
}

/// Each stretch begins where its device's last one ended, whether this Node holds that or not.
void Node::measure_stretches() {
  if (std::ranges::all_of(readings_,
                          [](const NodeReadings& one) { return one.seen->errors().empty(); }))
    return;
  std::map<std::string_view, std::set<Seconds>> ends;
  for (const Record& record : evidence_->records)
    ends[record.device].insert(record.ended_at.value_or(Seconds{}));
  for (const SensorWindow& window : evidence_->windows) ends[window.device].insert(window.until);
  for (NodeReadings& one : readings_) {
    std::set<Seconds>& own = ends[one.device->info->name];
    const auto next = own.lower_bound(one.until);
    one.length =
        std::max(one.length, one.until - (next == own.begin() ? Seconds{} : *std::prev(next)));
  }
}

NodeReadings& Node::add_readings(std::string_view device, const Telemetry& seen,
                                 std::optional<std::size_t> case_id, Seconds until) {
  const NodeDevice& watched = device_named(device);
  Place place = watched.place;
  place.is_of_sensor = true;
  if (case_id && position_of(*case_id) < cases_.size()) {
    place.case_id = case_id;
    place.during = case_with(*case_id).place.during;
  }
  return readings_.emplace_back(
      NodeReadings{.device = &watched, .seen = &seen, .place = std::move(place), .until = until});
}

std::vector<HostPart> Node::states_of(std::string_view part) const {
  std::vector<HostPart> states;
  for (const HostWindow& window : evidence_->host_windows) {
    if (const auto found = std::ranges::find(window.parts, part, &HostPart::name);
        found != window.parts.end())
      states.push_back(*found);
  }
  return states;
}

bool Node::has_vanished(const std::string& pci_address) const {
  return !std::ranges::all_of(states_of(pci_address), &HostPart::is_up);
}

const NodeDevice* Node::find_device_at(std::string_view pci_address) const {
  const auto found = std::ranges::find_if(devices_, [&](const NodeDevice& device) {
    return !pci_address.empty() && device.place.subject.pci_address == pci_address;
  });
  return found == devices_.end() ? nullptr : &*found;
}

const NodeDevice* Node::find_device(std::string_view name) const {
  const auto found = std::ranges::find_if(
      devices_, [&](const NodeDevice& device) { return device.info->name == name; });
  return found == devices_.end() ? nullptr : &*found;
}

const NodeDevice& Node::device_named(std::string_view name) const {
  const NodeDevice* device = find_device(name);
  if (device == nullptr) throw std::out_of_range("the plan has no device " + std::string(name));
  return *device;
}

/// The number of cases if none has the id.
std::size_t Node::position_of(std::size_t case_id) const {
  const auto id_of = [](const NodeCase& one) { return one.planned->id; };
  const auto found = std::ranges::lower_bound(cases_, case_id, {}, id_of);
  return found != cases_.end() && id_of(*found) == case_id
             ? static_cast<std::size_t>(found - cases_.begin())
             : cases_.size();
}

const NodeCase& Node::case_with(std::size_t id) const { return cases_.at(position_of(id)); }

DeviceKind Node::gpu_kind() const {
  for (const DeviceInfo& device : plan().devices) {
    if (device.is_gpu()) return device.id().kind;
  }
  // The table has the makers in the order in which a run prefers them.
  for (const VendorTraits& vendor : gpu_vendors()) {
    if (std::ranges::any_of(pci_devices_, [&](const PciFacts& device) {
          return device.is_gpu() && kind_with_pci_id(device.id) == vendor.kind;
        }))
      return vendor.kind;
  }
  return usual_gpu;
}

Place Node::place(SubjectKind kind, std::string name) const {
  return {.subject = {.kind = kind, .host = plan().host, .device = std::move(name)}};
}

Place Node::place_of(const PortFacts& port) const {
  Place found = place(SubjectKind::port, port.name);
  found.subject.pci_address = port.pci_address;
  return found;
}

Place Node::place_on_bus(const std::string& pci_address, std::string kind) const {
  if (const NodeDevice* gpu = find_device_at(pci_address)) return gpu->place;
  const auto row = std::ranges::find(pci_devices_, pci_address, &PciFacts::pci_address);
  if (row != pci_devices_.end()) kind = row->kind;
  Place found = place(SubjectKind::node, "PCI device " + pci_address);
  if (kind == "network") found = place(SubjectKind::port, "adapter " + pci_address);
  if (kind == "storage") found = place(SubjectKind::disk, "drive " + pci_address);
  if (kind == "nvswitch") found = place(SubjectKind::node, "nvswitch " + pci_address);
  found.subject.pci_address = pci_address;
  return found;
}

double siblings_reach(const Node& node, const NodeDevice& gpu,
                      const std::function<std::optional<double>(const NodeDevice&)>& value_of) {
  std::vector<double> values;
  for (const NodeDevice& other : node.devices()) {
    if (&other == &gpu || other.info->model != gpu.info->model) continue;
    if (const std::optional<double> value = value_of(other)) values.push_back(*value);
  }
  std::ranges::sort(values);
  return values.empty() ? 0 : values[values.size() / 2];
}

}  // namespace hotsoak
