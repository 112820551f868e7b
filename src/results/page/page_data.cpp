#include <fmt/format.h>

#include <algorithm>
#include <cmath>
#include <map>
#include <ranges>
#include <set>

#include "judge/fleet/samples.hpp"
#include "model/host_list.hpp"
#include "model/stored/json_fields.hpp"
#include "results/write/fleet_json.hpp"
#include "results/write/sign_off_json.hpp"
#include "results/write/time_series.hpp"

namespace hotsoak::fleet {
namespace {

// What keeps the page small. `--json` has every host and every reason.
constexpr std::size_t most_tests = 1500;
constexpr std::size_t most_results = 4000;
constexpr std::size_t most_dots = 60'000;
constexpr std::size_t most_cells = 600'000;
constexpr std::size_t most_columns = 60;
constexpr std::size_t most_link_hosts = 64;
constexpr std::size_t most_link_matrices = 24;
constexpr std::size_t most_trace_points = 60'000;
constexpr std::size_t most_faults = 2000;
constexpr std::size_t most_gpus = 8192;
constexpr std::size_t most_shared_remarks = 500;
constexpr std::size_t room_for_remarks = 2'500'000;  // bytes
constexpr std::size_t longest_text = 400;

Json figure(double value) { return std::isfinite(value) ? Json(shortened(value)) : Json(); }

Json percent(double share) {
  return std::isfinite(share) ? Json(std::lround(100 * std::clamp(share, 0.0, 9.99))) : Json();
}

std::string clipped(const std::string& text, std::size_t length = longest_text) {
  return text.size() <= length ? text : text.substr(0, length) + "...";
}

Json remark_of(const Finding& finding, std::size_t length = longest_text) {
  return Json::array({name_of(verdict_of(finding.severity)), clipped(describe(finding), length)});
}

/// One cell of the heat map: the worst of its results.
struct Worst {
  float share = unknown;
  Verdict verdict = Verdict::pass;
  bool is_broken = false;
  bool is_filled = false;

  void add(const Measurement& measured) {
    is_filled = true;
    share = std::fmin(share, measured.share_of_expected);
    verdict = std::max(verdict, verdict_of(measured.outcome));
    is_broken |= verdict_of(measured.outcome) == Verdict::fail && measured.outcome != Outcome::slow;
  }

  /// A percentage, negated if it is slow; or F for another failure, ? for a doubt, = for unjudged.
  [[nodiscard]] Json code() const {
    if (!is_filled) return {};
    if (is_broken || (verdict == Verdict::fail && !(share >= 0.005))) return "F";
    if (verdict == Verdict::inconclusive) return "?";
    if (std::isnan(share)) return "=";
    return verdict == Verdict::fail ? Json(-percent(share).get<int>()) : percent(share);
  }
};

class PageData {
 public:
  explicit PageData(const Fleet& fleet)
      : fleet_(&fleet), order_(fleet.worst_first()), row_of_host_(fleet.hosts.size()) {
    for (Id row = 0; row < order_.size(); ++row) row_of_host_[order_[row]] = row;
    for (Id id = 0; id < fleet.tests.size(); ++id) {
      if (fleet.tests[id].found.devices > 0) shown_tests_.push_back(id);
    }
    test_count_ = shown_tests_.size();
    std::ranges::stable_partition(shown_tests_,
                                  [&](Id id) { return fleet.tests[id].found.slow > 0; });
    shown_tests_.resize(std::min(shown_tests_.size(), most_tests));
  }

  [[nodiscard]] std::size_t test_count() const { return test_count_; }

  /// Each is its name, verdict, location, model, GPUs, worst percentage, peak heat and remarks.
  [[nodiscard]] Json hosts() const {
    std::vector<float> shares(fleet_->hosts.size(), unknown);
    std::vector<float> heats(fleet_->hosts.size(), unknown);
    for (const Measurement& measured : fleet_->measurements) {
      const Id host = fleet_->host_of(measured);
      if (measured.far_device == none)
        shares[host] = std::fmin(shares[host], measured.share_of_expected);
      heats[host] = std::fmax(heats[host], measured.temperature_c);
    }
    Json rows = Json::array();
    std::size_t used = 0;
    for (const Id id : order_) {
      const Host& host = fleet_->hosts[id];
      // The worst hosts have all their remarks, and the rest the start of their first.
      const bool has_room = used < room_for_remarks;
      Json remarks = Json::array();
      const std::size_t most = has_room ? 24 : 1;
      const std::size_t length = has_room ? longest_text : room_for_remarks / order_.size();
      for (const Finding& finding : host.findings | std::views::take(most))
        remarks.push_back(remark_of(finding, length));
      for (const std::string& link : host.bad_links | std::views::take(most - remarks.size()))
        remarks.push_back(Json::array({name_of(Verdict::pass), clipped(link, length)}));
      for (const Json& remark : remarks)
        used += remark[1].get_ref<const std::string&>().size() + 24;
      std::string_view model;
      std::size_t gpus = 0;
      for (const Id device : host.devices) {
        const Device& own = fleet_->devices[device];

        if (own.model != none && (own.is_gpu() || gpus == 0)) model = fleet_->texts[own.model];
        if (own.is_gpu()) ++gpus;
      }
      rows.push_back(Json::array({host.name, name_of(host.verdict), host.location, model, gpus,
                                  percent(shares[id]), figure(heats[id]), std::move(remarks),
                                  host.findings.size() + host.bad_links.size()}));
    }
    return rows;
  }

  /// Each with a histogram, and with dots for all its devices or, of many, its two ends.
  [[nodiscard]] Json tests() const {
    const std::vector<std::vector<Id>> lists = comparable_by_test(*fleet_);
    Json rows = Json::array();
    for (const Id id : shown_tests_) {
      const Test& test = fleet_->tests[id];
      std::vector<std::pair<double, Id>> rates;
      for (const Places own : by_device(*fleet_, lists[id]))
        rates.emplace_back(median_at(*fleet_, own, &Measurement::rate), own.front());
      std::ranges::sort(rates);
      Json row = fleet::json_of(test);

      row["link"] = test.reach != Reach::device;
      row["of_peak"] = figure(median_at(*fleet_, lists[id], &Measurement::share_of_peak));
      row["bins"] = bins_of(rates);
      row["dots"] = dots_of(rates);
      rows.push_back(std::move(row));
    }
    return rows;
  }

  /// Rows are hosts in the order of `hosts`, or a lone host's devices.
  [[nodiscard]] Json heat_map() const {
    const bool by_devices = fleet_->hosts.size() == 1;
    const std::size_t height = by_devices ? fleet_->devices.size() : fleet_->hosts.size();
    std::vector<std::string> titles;
    const std::vector<Id> column_of = columns(
        std::clamp<std::size_t>(most_cells / std::max<std::size_t>(height, 1), 2, most_columns),
        titles);
    std::vector<std::vector<Worst>> grid(height, std::vector<Worst>(titles.size()));
    for (const Measurement& measured : fleet_->measurements) {
      if (column_of[measured.test] == none) continue;
      const Id row = by_devices ? measured.device : row_of_host_[fleet_->host_of(measured)];
      grid[row][column_of[measured.test]].add(measured);
    }
    Json cells = Json::array();
    for (const std::vector<Worst>& row : grid) {
      Json& codes = cells.emplace_back(Json::array());
      for (const Worst& cell : row) codes.push_back(cell.code());
    }
    Json devices = Json::array();
    for (const Device& device : std::span(fleet_->devices).first(by_devices ? height : 0))
      devices.push_back(device.name);
    Json map{{"columns", titles}, {"devices", devices}};
    map["cells"] = std::move(cells);
    return map;
  }

  /// All of a few, or of many those that did not pass, the worst hosts' first.
  [[nodiscard]] Json results() const {
    std::vector<const Measurement*> chosen;
    for (const Measurement& measured : fleet_->measurements) {
      if (fleet_->measurements.size() <= most_results || measured.outcome != Outcome::passed)
        chosen.push_back(&measured);
    }
    std::ranges::stable_sort(chosen, {}, [&](const Measurement* measured) {
      return std::pair(measured->outcome == Outcome::passed,
                       row_of_host_[fleet_->host_of(*measured)]);
    });
    chosen.resize(std::min(chosen.size(), most_results));
    Json rows = Json::array();
    for (const Measurement* measured : chosen) {
      const Test& test = fleet_->tests[measured->test];
      const std::string far =
          measured->far_device == none ? "" : " to " + fleet_->full_name(measured->far_device);
      rows.push_back(Json::array(
          {row_of_host_[fleet_->host_of(*measured)], fleet_->devices[measured->device].name + far,
           clipped(test.title()), figure(measured->rate), test.unit,
           percent(measured->share_of_expected), percent(measured->share_of_peak),
           figure(measured->power_w), figure(measured->temperature_c), name_of(measured->outcome),
           name_of(verdict_of(measured->outcome)), clipped(fleet_->reason_for(*measured))}));
    }
    return rows;
  }

  /// For each case between hosts, the worst rate of each pair of the worst hosts, or 0 if it has
  /// none, and whether the pair failed.
  [[nodiscard]] Json links() const {
    std::set<Id> rows;
    for (const Measurement& measured : fleet_->measurements) {
      if (measured.far_device != none)
        rows.insert({row_of(measured.device), row_of(measured.far_device)});
    }
    const Id last =
        rows.size() > most_link_hosts ? *std::next(rows.begin(), most_link_hosts - 1) : none;
    std::map<std::string, std::map<std::pair<Id, Id>, std::pair<double, bool>>> matrices;
    for (const Measurement& measured : fleet_->measurements) {
      if (measured.far_device == none || verdict_of(measured.outcome) == Verdict::inconclusive)
        continue;
      const std::pair ends(row_of(measured.device), row_of(measured.far_device));
      if (std::max(ends.first, ends.second) > last) continue;
      const Test& test = fleet_->tests[measured.test];
      const double rate = measured.rate > 0 ? measured.rate : 0;
      auto& [worst, failed] =
          matrices[test.family() + ' ' + test.label].try_emplace(ends, rate, false).first->second;
      worst = std::min(worst, rate);
      failed |= measured.outcome != Outcome::passed;
    }
    Json all = Json::array();
    for (const auto& [title, pairs] : matrices) {
      if (all.size() == most_link_matrices) break;
      Json cells = Json::array();
      for (const auto& [ends, worst] : pairs)
        cells.push_back(Json::array({ends.first, ends.second, figure(worst.first), worst.second}));
      all.push_back({{"title", title}, {"cells", cells}, {"is_whole", last == none}});
    }
    return all;
  }

  /// The faults, the repairs, and the GPUs of the worst hosts.
  [[nodiscard]] Json sign_off() const {
    Json faults = Json::array();
    std::size_t fault_count = 0;
    const auto add = [&](const Finding& finding, const Json& more = Json::object()) {
      if (finding.severity <= Severity::warning || ++fault_count > most_faults) return;
      const Subject& part = finding.subject;
      faults.push_back({{"host", part.host},
                        {"part", clipped(name_of(part))},
                        {"serial", part.serial},
                        {"pci_address", part.pci_address},
                        {"time", finding.time},
                        {"code", finding.code},
                        {"action", name_of(finding.action)},
                        {"status", name_of(finding.status)},
                        {"verdict", name_of(verdict_of(finding.severity))}});
      faults.back().update(more);
    };
    for (const Finding& finding : fleet_->findings) add(finding);
    Json gpus = Json::array();
    std::size_t gpu_count = 0;
    for (const Id id : order_) {
      for (const Finding& finding : fleet_->hosts[id].findings) add(finding);
      for (const Json& gpu : gpus_json(*fleet_, fleet_->hosts[id])) {
        if (++gpu_count > most_gpus) continue;
        gpus.push_back(
            Json::array({row_of_host_[id], gpu["device"], gpu["model"],
                         gpu[gpu["serial"].is_null() ? "uuid" : "serial"], gpu["pci_address"],
                         gpu["part_number"], gpu["driver"], gpu["vbios"], gpu["replaced_by"]}));
      }
    }
    for (const ClosedFault& fault : fleet_->closed)
      add(fault.finding, {{"mending", clipped(mending_text(fault))},
                          {"mended", utc_text(fault.mended)},
                          {"retested", utc_text(fleet_->runs[fault.retest].started)}});
    const auto period = fleet_->period();
    return {{"period",
             period ? Json::array({utc_text(period->first), utc_text(period->second)}) : Json()},
            {"faults", std::move(faults)},
            {"fault_count", fault_count},
            {"repairs", repairs_json(*fleet_)},
            {"gpus", std::move(gpus)},
            {"gpu_count", gpu_count}};
  }

  /// Those of the worst hosts, as many as fit.
  [[nodiscard]] Json traces() const {
    std::vector<const Trace*> sorted;
    for (const Trace& trace : fleet_->traces) sorted.push_back(&trace);
    std::ranges::stable_sort(sorted, {}, [&](const Trace* trace) { return row_of(trace->device); });
    Json rows = Json::array();
    std::size_t points = 0;
    for (const Trace* trace : sorted) {
      const bool starts_a_host = rows.empty() || rows.back()["host"] != row_of(trace->device);
      if (points > (starts_a_host ? 1 : 3) * most_trace_points) break;
      points += trace->points.size() + 10;
      Json seconds = Json::array();
      Json values = Json::array();
      for (const auto& [time, value] : trace->points) {
        seconds.push_back(figure(time));
        values.push_back(figure(value));
      }
      const Test* test = trace->test == none ? nullptr : &fleet_->tests[trace->test];
      rows.push_back(
          {{"host", row_of(trace->device)},
           {"device", fleet_->devices[trace->device].name},
           {"of", fmt::format("{} of run {}", test == nullptr ? "the whole" : test->title(),
                              fleet_->texts[trace->run])},
           {"quantity", fleet_->texts[trace->quantity]},
           {"unit", test == nullptr ? "" : test->unit},
           {"seconds", seconds},
           {"values", values}});
    }
    return rows;
  }

 private:
  [[nodiscard]] Id row_of(Id device) const { return row_of_host_[fleet_->devices[device].host]; }

  /// Equal bins from the lowest rate to the highest.
  static std::vector<std::size_t> bins_of(std::span<const std::pair<double, Id>> rates) {
    constexpr std::size_t count = 60;
    const double width = (rates.back().first - rates.front().first) / count;
    if (rates.size() < 8 || width <= 0) return {};
    std::vector<std::size_t> bins(count);
    for (const auto& [rate, place] : rates)
      ++bins[std::min(count - 1, static_cast<std::size_t>((rate - rates.front().first) / width))];
    return bins;
  }

  /// Each is a rate, a host, a device and whether it is slow. Of too many, half are the lowest and
  /// the others are spread evenly over the rest.
  [[nodiscard]] Json dots_of(std::span<const std::pair<double, Id>> rates) const {
    const std::size_t half = std::clamp<std::size_t>(most_dots / shown_tests_.size(), 16, 800) / 2;
    const std::size_t step = rates.size() <= 2 * half ? 1 : (rates.size() - 1) / half;
    Json dots = Json::array();
    for (std::size_t at = 0; at < rates.size(); at += at < half ? 1 : step) {
      const Measurement& measured = fleet_->measurements[rates[at].second];
      dots.push_back(Json::array({figure(rates[at].first), row_of(measured.device),
                                  fleet_->devices[measured.device].name,
                                  measured.outcome == Outcome::slow ? 1 : 0}));
    }
    return dots;
  }

  /// Each test's column. They are by case if those fit, else by family, and the last takes the
  /// rest.
  std::vector<Id> columns(std::size_t most, std::vector<std::string>& titles) const {
    const auto title_of = [](const Test& test, bool in_full) {
      if (test.reach != Reach::device) return test.workload;
      return in_full ? test.title() : test.family();
    };
    std::set<std::string> cases;
    for (const Test& test : fleet_->tests) cases.insert(title_of(test, true));
    std::vector<Id> column_of;
    Texts known;
    for (const Test& test : fleet_->tests) {
      if (test.spans_hosts()) {
        column_of.push_back(none);
        continue;
      }
      const std::string title = title_of(test, cases.size() <= most);
      const Id id = known.add(title);
      if (id == titles.size() && id < most) titles.push_back(title);
      if (id >= most) titles.back() = "all others";
      column_of.push_back(std::min(id, static_cast<Id>(most - 1)));
    }
    return column_of;
  }

  const Fleet* fleet_;
  std::vector<Id> order_;
  std::vector<Id> row_of_host_;
  std::vector<Id> shown_tests_;
  std::size_t test_count_ = 0;
};

}  // namespace

std::string page_data(const Report& report) {
  const Fleet& fleet = report.fleet;
  const PageData page(fleet);
  Json remarks = Json::array();
  for (const Finding& finding : fleet.findings | std::views::take(most_shared_remarks))
    remarks.push_back(remark_of(finding));
  std::optional<Changes> changes = report.changes;
  if (changes && changes->rates.size() > most_tests) changes->rates.resize(most_tests);
  if (changes && changes->devices.size() > most_tests) changes->devices.resize(most_tests);
  // Each part becomes text before the next is made, to save memory.
  std::string text = dump({{"version", HOTSOAK_VERSION},
                           {"system_name", report.system_name},
                           {"job_name", report.job_name},
                           {"dot_plot", report.dot_plot},
                           {"verdict", name_of(fleet.verdict)},
                           {"summary", heading_of(fleet.verdict) + ": " + tally_text(fleet)},
                           {"failed", fleet.hosts_with(Verdict::fail)},
                           {"inconclusive", fleet.hosts_with(Verdict::inconclusive)},
                           {"result_count", fleet.measurements.size()},
                           {"test_count", page.test_count()},
                           {"remarks", remarks},
                           {"remark_count", fleet.findings.size()},
                           {"notes", fleet.notes},
                           {"comparison", changes ? json_of(*changes) : Json()}});
  text.pop_back();
  for (const auto& [name, part] : {std::pair{"hosts", &PageData::hosts},
                                   {"tests", &PageData::tests},
                                   {"heat_map", &PageData::heat_map},
                                   {"results", &PageData::results},
                                   {"links", &PageData::links},
                                   {"sign_off", &PageData::sign_off},
                                   {"traces", &PageData::traces}})
    text += fmt::format(",\"{}\":{}", name, dump((page.*part)()));
  return text + '}';
}

}  // namespace hotsoak::fleet
