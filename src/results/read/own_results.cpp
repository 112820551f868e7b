#include "results/read/own_results.hpp"

#include <fmt/format.h>
#include <fmt/ranges.h>

#include <algorithm>
#include <cmath>

#include "judge/speed.hpp"

namespace hotsoak::fleet {
namespace {

float narrow(double value) { return static_cast<float>(value); }

float gauge_of(const Record& record, const std::string& name, double Gauge::* which) {
  const auto gauge = record.telemetry.gauge(name);
  return gauge ? narrow(*gauge.*which) : unknown;
}

void add_host_facts(Fleet& fleet, Id host, const Inventory& system) {
  const Fields& facts = system.facts;
  const std::string product = facts.text_or_empty("product");
  const std::string kind = fmt::format("hosts with {}{}", facts.text_or_empty("cpu_model"),
                                       product.empty() ? "" : " (" + product + ')');
  const auto add = [&](std::string_view name, std::string_view among, const std::string& value) {
    if (value.empty()) return;
    fleet.facts.push_back({.host = host,
                           .subject = fleet.texts.add(fmt::format("the {} of {}", name, among)),
                           .value = fleet.texts.add(value)});
  };
  for (const auto& [key, name] : {std::pair{"bios_version", "BIOS"},
                                  {"microcode", "microcode"},
                                  {"kernel", "kernel"},
                                  {"governor", "clock governor"}})
    add(name, kind, facts.text_or_empty(key));
  if (facts.has("memory_bytes"))
    fleet.facts.push_back({.host = host,
                           .subject = fleet.texts.add("the memory of " + kind),
                           .size = Bytes::from(facts.real("memory_bytes"))});
  for (const Fields& port : system.table("rdma_ports"))
    add("firmware", "NIC " + port.text_or_empty("board"), port.text_or_empty("firmware"));
  // One driver serves several kinds of card, which only their place in a host tells apart.
  for (const Fields& link : system.table("network_links"))
    add("firmware",
        fmt::format("NIC {} ({}) on {}", link.text_or_empty("name"), link.text_or_empty("driver"),
                    kind),
        link.text_or_empty("firmware"));
}

void add_gpu_facts(Fleet& fleet, Id device, const DeviceInfo& info) {
  for (const auto& [key, name] : {std::pair{"driver", "driver"},
                                  {"vbios", "VBIOS"},
                                  {"power_limit_w", "power limit in W"},
                                  {"ecc", "ECC setting"},
                                  {"nvlinks_active", "count of active NVLinks"}})
    add_fact(fleet, device, name, info.identity.text_or_empty(key));
  if (info.memory > Bytes{})
    fleet.facts.push_back({.host = fleet.devices[device].host,
                           .device = device,
                           .subject = fleet.texts.add("the memory of " + info.model),
                           .size = info.memory});
}

/// Of each stretch it keeps the worst, so that no peak of heat and no dip in speed is lost.
void add_traces(Fleet& fleet, const Trace& of, std::span<const TimelinePoint> points) {
  constexpr std::size_t most_points = 96;
  const std::size_t stretch = (points.size() + most_points - 1) / most_points;
  for (const std::string quantity : {"rate", "power_w", "temperature_c"}) {
    Trace trace = of;
    std::size_t seen = 0;
    for (const TimelinePoint& point : points) {
      const auto found = point.values.find(quantity);
      if (found == point.values.end()) continue;
      const float value = narrow(found->second);
      if (seen++ % stretch == 0) trace.points.emplace_back(narrow(point.time.count()), value);
      float& kept = trace.points.back().second;
      kept = quantity == "rate" ? std::min(kept, value) : std::max(kept, value);
    }
    if (trace.points.size() < 2) continue;
    trace.quantity = fleet.texts.add(quantity);
    fleet.traces.push_back(std::move(trace));
  }
}

class RunAdder {
 public:
  RunAdder(StoredRun& run, Intake& intake)
      : run_(&run),
        intake_(&intake),
        fleet_(&intake.fleet()),
        host_(fleet_->host_id(run.plan.host)),
        run_id_(fleet_->texts.add(run.plan.run_id)) {}

  void add() {
    const Plan& plan = run_->plan;
    add_host_facts(*fleet_, host_, run_->system);
    for (const DeviceInfo& info : plan.devices) {
      if (info.is_gpu()) add_gpu_facts(*fleet_, device_named(info.name), info);
    }
    for (Record& record : run_->results) add_record(record);
    for (const auto& [name, points] : run_->sensors)
      add_traces(*fleet_, {.device = device_named(name), .run = run_id_}, points);

    Host& host = fleet_->hosts[host_];
    if (plan.settings.has("price_per_hour"))
      host.price_per_hour = plan.settings.real("price_per_hour");
    for (const Finding& finding : plan.findings) {
      // Those on the run's baseline are not about the host.
      if (!finding.is_fault && finding.check != "baseline")
        host.remarks.push_back(
            {.kind = "warning",
             .text = finding.subject + (finding.subject.empty() ? "" : ": ") + finding.text});
    }
    if (run_->unfinished.empty()) return;
    // Any rank can have been what stopped a run that had only cases across hosts left.
    (has_own_gap_ || !has_shared_gap_ ? host.remarks : fleet_->remarks)
        .push_back({.verdict = Verdict::inconclusive,
                    .kind = "unfinished",
                    .text = fmt::format("unfinished: run {} {}", plan.run_id, run_->unfinished),
                    .rank = 0.1});
  }

 private:
  Id device_named(const std::string& name) {
    const DeviceInfo* info = run_->plan.find_device(name);
    // Ranks that are each granted one GPU all call theirs cuda:0.
    const char* mark = info != nullptr && info->identity.has("serial") ? "serial" : "uuid";
    const Id id = info == nullptr ? fleet_->device_id(host_, name, "", "")
                                  : fleet_->device_id(host_, name, info->model,
                                                      info->identity.text_or_empty(mark));
    fleet_->devices[id].is_planned = true;
    return id;
  }

  void add_record(Record& record) {
    const Plan& plan = run_->plan;
    const DeviceInfo* info = plan.find_device(record.device);
    if (info != nullptr && intake_->baseline() != nullptr)
      intake_->baseline()->apply(*info, record);
    const Case* planned =
        record.case_id < plan.cases.size() ? &plan.cases[record.case_id] : nullptr;
    Test test = test_of(record, info == nullptr || info->is_gpu() ? 0 : info->cores,
                        planned != nullptr && planned->spans_ranks());
    const Fields& details = record.details;
    // Only the sensors of the host that holds the Record can have said so.
    if (test.spans_hosts() && record.outcome == Outcome::unhealthy &&
        (!details.has("near_host") ||
         (details.text_or_empty("near_host") == plan.host && record.telemetry.readings > 0)))
      test.reach = Reach::link_in_host;
    if (record.outcome == Outcome::not_run)
      (test.spans_hosts() ? has_shared_gap_ : has_own_gap_) = true;
    if (details.has("link") && !test.spans_hosts())
      record.reason = fmt::format("on {}, {}", details.text_or_empty("link"), record.reason);

    Measurement measured = measurement_of(record);
    measured.is_shared = info != nullptr && info->identity.has("other_processes");
    if (record.samples > 0 && test.reach == Reach::device) {
      Device& device = fleet_->devices[measured.device];
      device.pcie_width = std::fmax(device.pcie_width, gauge_of(record, "pcie_width", &Gauge::max));
      device.nvlinks = std::fmax(device.nvlinks, gauge_of(record, "nvlinks_active", &Gauge::max));
    }
    if (test.reach == Reach::link_between_hosts)
      place_ends(details.text_or_empty("near_host"), details.text_or_empty("near_device"),
                 details.text_or_empty("far_host"), details.text_or_empty("far_device"), *fleet_,
                 measured);
    measured.test = fleet_->test_id(std::move(test));
    intake_->add(measured);
    if (intake_->wants_traces())
      add_traces(*fleet_, {.device = measured.device, .test = measured.test, .run = run_id_},
                 record.timeline);
  }

  Measurement measurement_of(const Record& record) {
    Measurement measured{
        .device = device_named(record.device),
        .run = run_id_,
        .reason = fleet_->texts.add_if_any(record.reason),
        .warning = fleet_->texts.add_if_any(fmt::format("{}", fmt::join(record.warnings, " | "))),
        .power_w = gauge_of(record, "power_w", &Gauge::mean),
        .temperature_c = gauge_of(record, "temperature_c", &Gauge::max),
        .share_of_peak = narrow(record.share_of_peak().value_or(unknown)),
        .outcome = record.outcome,
        .is_injected = !record.injected.empty(),
        .is_suspect = is_suspect(record),
        .is_rough = is_paced_by_host(record)};
    if (record.details.has("cpu_waited")) measured.set_waiting(record.details.real("cpu_waited"));
    if (const Metric* rate = record.rate()) {
      const Summary& found = rate->summary;
      measured.rate = found.median;
      measured.at_most = narrow(found.interval ? found.interval->high : found.max);
      measured.noise = narrow(found.uncertainty().value_or(
          record.samples > 1 ? (found.max - found.min) / 2 / found.median : unknown));
    }
    if (const Reference* reference = record.strictest_reference())
      measured.share_of_expected =
          narrow(record.metric_in(reference->unit)->summary.median / reference->expected);
    return measured;
  }

  StoredRun* run_;
  Intake* intake_;
  Fleet* fleet_;
  Id host_;
  Id run_id_;
  bool has_own_gap_ = false;
  bool has_shared_gap_ = false;
};

}  // namespace

void add_run(StoredRun run, Intake& intake) { RunAdder(run, intake).add(); }

Test test_of(const Record& record, std::size_t threads, bool spans_ranks) {
  const Fields& details = record.details;
  Test test{.workload = record.workload,
            .model = record.model,
            .backend = record.backend,
            .params = record.params,
            .computed_in = details.text_or_empty("computed_in"),
            .unit = record.rate() == nullptr ? "" : record.rate()->unit,
            .setting = threads == 0 ? "" : fmt::format("{} threads", threads),
            .label = record.label};
  // The share of free memory in a label is one host's.
  if (test.label.ends_with("%)"))
    test.label.erase(std::min(test.label.rfind(" ("), test.label.size()));
  if (details.has("near_host") && details.has("far_host")) {
    test.reach = Reach::link_between_hosts;
    test.start = details.text_or_empty("near_device");
    const bool is_loop = details.text_or_empty("near_host") == details.text_or_empty("far_host");
    test.setting = is_loop ? "within a host" : "";
  } else if (spans_ranks || details.has("same_host") || record.workload.starts_with("remote-") ||
             record.params.text_or_empty("over") == "ranks") {
    // JSON and CSV have no plan to say so.
    test.reach = Reach::cluster;
  } else if (record.params.has("direction")) {
    test.reach = Reach::link_in_host;
    test.start =
        details.has("measured_from") ? details.text_or_empty("measured_from") : record.device;
  }
  return test;
}

void place_ends(std::string_view near_host, std::string_view near_device, std::string_view far_host,
                std::string_view far_device, Fleet& fleet, Measurement& measured) {
  const std::string holder = fleet.devices[measured.device].name;
  const auto end = [&](std::string_view host, std::string_view device) {
    return fleet.device_id(fleet.host_id(host), device.empty() ? holder : device, "", "");
  };
  measured.device = end(near_host, near_device);
  measured.far_device = end(far_host, far_device);
  measured.power_w = measured.temperature_c = unknown;
}

void add_fact(Fleet& fleet, Id device, std::string_view name, std::string_view value) {
  if (value.empty()) return;
  const Device& holder = fleet.devices[device];
  fleet.facts.push_back(
      {.host = holder.host,
       .device = device,
       .subject = fleet.texts.add(fmt::format("the {} of {}", name, fleet.texts[holder.model])),
       .value = fleet.texts.add(value)});
}

}  // namespace hotsoak::fleet
