#include "results/read/table_rows.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <charconv>
#include <cmath>

#include "base/text.hpp"
#include "judge/fleet/attribution.hpp"
#include "judge/fleet/inventory_facts.hpp"
#include "judge/fleet/runs.hpp"
#include "results/read/torch_hammer.hpp"
#include "results/read/version1.hpp"

namespace hotsoak::fleet {
namespace {

using enum Column;

/// Without the mark that kept a spreadsheet from running it.
std::string_view text_in(const Row& row, Column column) {
  const std::string_view cell = row[column];
  return cell.size() > 1 && cell[0] == '\'' && cell.find_first_of("=+-@") == 1 ? cell.substr(1)
                                                                               : cell;
}

std::string_view required_at(const Row& row, Column column, std::string_view name) {
  if (row[column].empty()) throw InputError(fmt::format("the row has no {}; fill it in", name));
  return text_in(row, column);
}

/// Any name or unit is taken, since a later release may have more. But a stray mark would silently
/// part the row from its peers.
bool is_plain(std::string_view cell, std::string_view other_marks = {}) {
  return std::ranges::all_of(cell, [&](char one) {
    return std::isalnum(static_cast<unsigned char>(one)) != 0 || one == '-' || one == '_' ||
           other_marks.find(one) != std::string_view::npos;
  });
}

std::string name_in(std::string_view cell, std::string_view kind) {
  std::string name = lower_case(cell);
  if (!is_plain(name))
    throw InputError(fmt::format("'{}' is not the name of a {}; fix the row", cell, kind));
  return name;
}

double number_at(const Row& row, Column column) {
  const std::string_view cell = row[column];
  if (is_blank(cell)) return unknown;
  if (const auto number = number_in(cell, row.mark)) return *number;
  if (is_ambiguous(cell))
    throw InputError(
        fmt::format("'{}' is ambiguous: its separator could mark decimals or thousands; save the "
                    "file with four decimals and no thousands separators",
                    cell));
  throw InputError(fmt::format("'{}' in column {} is not a number; fix the row", cell,
                               row.header->place_of(column) + 1));
}

float small_at(const Row& row, Column column) { return static_cast<float>(number_at(row, column)); }

/// A number where the unit belongs means that the cells have slipped.
std::string_view unit_at(const Row& row) {
  const std::string_view text = row[unit];
  if (!text.empty() && std::isalpha(static_cast<unsigned char>(text.front())) == 0)
    throw InputError(fmt::format("'{}' is not a unit; the row has lost or gained a cell", text));
  if (is_plain(text, " /")) return text;
  // If torch-hammer has no such benchmark, the user added it, and its unit may be any text.
  if (!row.header->is_ours && foreign_unit_of(row[benchmark]).empty()) return text;
  throw InputError(fmt::format("'{}' is not a unit; fix the row", text));
}

/// `3` from `3.0` and `3,00`, which spreadsheets make of it.
std::string_view whole_at(const Row& row, Column column) {
  const std::string_view cell = row[column];
  const std::size_t mark = cell.find_first_not_of("0123456789");
  const bool has_zeros = mark != std::string_view::npos && mark > 0 &&
                         (cell[mark] == '.' || cell[mark] == ',') &&
                         cell.find_first_not_of('0', mark + 1) == std::string_view::npos;
  return has_zeros ? cell.substr(0, mark) : cell;
}

Value value_of(std::string_view text) {
  const auto reads = [&](auto& number) {
    const auto [end, error] = std::from_chars(text.data(), text.data() + text.size(), number);
    return error == std::errc{} && end == text.data() + text.size();
  };
  if (std::int64_t whole = 0; reads(whole)) return whole;
  if (double real = 0; reads(real) && std::isfinite(real)) return real;
  if (text == "true" || text == "false") return text == "true";
  return std::string(text);
}

/// `m=8192 path=/my disk`.
Fields params_in(std::string_view text) {
  std::vector<std::pair<std::string, std::string>> pairs;
  for (const std::string& word : split(text, ' ')) {
    if (const std::size_t sign = word.find('='); sign != std::string::npos) {
      pairs.emplace_back(word.substr(0, sign), word.substr(sign + 1));
    } else if (!word.empty() && pairs.empty()) {
      throw InputError(fmt::format("'{}' is not a list of parameters; fix the row", text));
    } else if (!word.empty()) {
      pairs.back().second += ' ' + word;
    }
  }
  Fields fields;
  for (const auto& [key, value] : pairs) fields.set(key, value_of(value));
  return fields;
}

Test test_in(const Row& row) {
  Record record{.workload = name_in(required_at(row, workload, "workload"), "workload"),
                .device = lower_case(row[device]),
                .model = std::string(text_in(row, model)),
                .backend = is_blank(row[backend]) ? "" : name_in(row[backend], "back end"),
                .params = params_in(row[params]),
                .label = std::string(text_in(row, label))};
  if (row.header->place_of(label) == TableHeader::absent) {
    Fields rest = record.params;
    rest.erase("dtype");
    record.label = to_text(rest);
  }
  const std::string type =
      record.params.has("dtype") ? record.params.text_or_empty("dtype") : std::string(row[dtype]);
  if (!is_blank(type)) record.params.set("dtype", name_in(type, "type"));
  if (!is_blank(row[computed_in]))
    record.details.set("computed_in", name_in(row[computed_in], "type"));
  if (!unit_at(row).empty()) record.metrics["rate"] = {.unit = std::string(row[unit])};
  for (const auto& [key, column] : {std::pair{"near_host", near_host},
                                    {"near_device", near_device},
                                    {"far_host", far_host},
                                    {"measured_from", measured_from}}) {
    if (!is_blank(row[column])) record.details.set(key, std::string(row[column]));
  }
  if (!is_blank(row[revision]))
    record.details.set("revision", parse_count(whole_at(row, revision)));
  const std::string_view count = whole_at(row, threads);
  return test_of(record, is_blank(count) ? 0 : static_cast<std::size_t>(parse_count(count)), false);
}

/// A row has `host_cores` only if its CPU was not granted them all.
double granted_in(const Row& row) {
  if (is_blank(row[host_cores])) return 1;
  const double share = number_at(row, threads) / number_at(row, host_cores);
  return share > 0 && share < 1 ? share : 1;
}

Outcome outcome_at(const Row& row) {
  return row[outcome] == "passed" ? Outcome::passed
                                  : parse_outcome(column_key(required_at(row, outcome, "outcome")));
}

std::vector<std::string> codes_at(const Row& row, Outcome stated) {
  if (row.header->place_of(codes) == TableHeader::absent)
    return version1::codes_of(stated, row[reason], row[warnings]);
  return split(lower_case(row[codes]), ' ');
}

void take_link_counts(const Row& row, Device& gpu) {
  const bool has_columns = row.header->place_of(pcie_width) != TableHeader::absent &&
                           row.header->place_of(nvlinks) != TableHeader::absent;
  gpu.stated_links =
      std::max(gpu.stated_links, has_columns ? StatedLinks::given : StatedLinks::lacking);
  if (has_columns) gpu.add_link_counts(small_at(row, pcie_width), small_at(row, nvlinks));
}

}  // namespace

void RowAdder::add(const Row& row) {
  if (row.header->is_ours) {
    add_own(row);
  } else {
    add_foreign_row(row);
  }
}

bool RowAdder::enter_device(const Row& row) {
  Fleet& fleet = collector_->fleet();
  key_.assign(required_at(row, host, "host")).append(1, '\n').append(row[run_id]);
  if (key_ != run_key_) {
    run_key_ = key_;
    use_ = collector_->use_of_rows(text_in(row, host), row[run_id]);
    run_ = fleet.texts.add(row[run_id].empty() ? std::string_view(source_->file) : row[run_id]);
    host_ = fleet.host_id(text_in(row, host));
    described_.clear();
    // A spreadsheet may have rewritten the time, and the rows then have none.
    dated_run_ = use_ != Collector::Use::all
                     ? none
                     : add_dated_run(fleet, host_,
                                     {.plan = {.run_id = std::string(fleet.texts[run_]),
                                               .started = std::string(row[started])}});
  }
  if (use_ == Collector::Use::nothing ||
      (use_ == Collector::Use::faults_only && verdict_of(outcome_at(row)) != Verdict::fail))
    return false;
  device_ = fleet.device_id(host_, lower_case(required_at(row, device, "device")),
                            text_in(row, model), is_blank(row[serial]) ? "" : row[serial]);
  if (std::ranges::count(described_, device_) == 0) {
    described_.push_back(device_);
    if (dated_run_ != none) add_sighting(fleet, dated_run_, device_, nullptr);
    if (!is_blank(row[driver])) add_fact(fleet, device_, run_, "driver", row[driver]);
    if (!is_blank(row[vbios])) add_fact(fleet, device_, run_, "VBIOS", row[vbios]);
  }
  return true;
}

void RowAdder::add_own(const Row& row) {
  if (!enter_device(row)) return;
  Fleet& fleet = collector_->fleet();
  key_.clear();
  for (const Column column : {workload, device, model, backend, dtype, params, unit, computed_in,
                              revision, threads, near_device, measured_from})
    key_.append(row[column]).push_back('\n');
  if (!is_blank(row[near_host])) key_ += row[near_host] == row[far_host] ? "loop" : "link";
  const auto remark = [&](Column column) {
    return is_blank(row[column]) ? "" : text_in(row, column);
  };
  Measurement measured{
      .test = collector_->test_id(key_, [&] { return test_in(row); }),
      .device = device_,
      .run = run_,
      .dated_run = dated_run_,
      .reason = fleet.texts.add_if_any(remark(reason)),
      .warning = fleet.texts.add_if_any(remark(warnings)),
      .rate = number_at(row, median),
      .at_most = small_at(row, is_blank(row[ci_high]) ? max : ci_high),
      .seconds = std::fmax(small_at(row, seconds), 0.0F),
      .power_w = small_at(row, power_w),
      .temperature_c = small_at(row, temperature_c),
      .share_of_peak = small_at(row, share_of_peak),
      .share_of_expected = small_at(row, share_of_reference),
      .outcome = outcome_at(row),
      .is_injected = !is_blank(row[injected]),
      .states_codes = row.header->place_of(codes) != TableHeader::absent,
      .is_rough = !row[paced_by_host].empty() && truth_in(row[paced_by_host]).value_or(false),
      .shared = find_named<SharedWithGuests>(lower_case(row[guests]))
                    .value_or(SharedWithGuests::nothing)};
  measured.set_waiting(number_at(row, cpu_waited));
  measured.noise =
      static_cast<float>((measured.at_most - number_at(row, is_blank(row[ci_low]) ? min : ci_low)) /
                         2 / measured.rate);
  // An empty cell is a gap in the file, and says nothing about the device.
  measured.is_unchecked =
      is_blank(row[median]) || number_at(row, samples_checked) < number_at(row, samples);
  if (measured.outcome != Outcome::passed || measured.warning != none)
    take_codes(codes_at(row, measured.outcome), measured);
  if (fleet.tests[measured.test].spans_hosts()) {
    Test test = fleet.tests[measured.test];
    keep_sensor_fault_on_host(measured, test);
    if (!test.spans_hosts()) measured.test = fleet.test_id(std::move(test));
  }
  const Reach reach = fleet.tests[measured.test].reach;
  if (reach == Reach::device) take_link_counts(row, fleet.devices[device_]);
  if (reach == Reach::link_between_hosts)
    place_ends({std::string(text_in(row, near_host)), std::string(row[near_device])},
               {std::string(text_in(row, far_host)), std::string(row[far_device])}, fleet,
               measured);
  collector_->builder().add_row(measured,
                                {.stays_slow = row[reference] == name_of(ReferenceKind::siblings),
                                 .granted = granted_in(row)});
}

void RowAdder::add_foreign_row(const Row& row) {
  const auto is_throttled = truth_in(row[throttled]);
  if (!is_throttled)
    throw InputError(fmt::format("throttled is '{}', not true or false", row[throttled]));
  const std::string said = lower_case(row[status]);
  if (!said.empty() && said != "pass" && said != "fail" && said != "warn")
    throw InputError(fmt::format("the status is '{}', not PASS or FAIL", row[status]));
  required_at(row, device, "gpu");
  required_at(row, unit, "unit");
  if (run_ == none) run_ = collector_->fleet().texts.add(source_->file + '\n' + source_->part);
  const bool names_hosts = row.header->place_of(host) != TableHeader::absent;
  const std::string why = said == "fail" ? fmt::format("its status is FAIL: {}", row[reason]) : "";
  add_foreign({.host = names_hosts ? required_at(row, host, "hostname") : source_->host,
               .device = whole_at(row, device),
               .model = text_in(row, model),
               .serial = row[serial],
               .benchmark = required_at(row, benchmark, "benchmark"),
               .dtype = row[dtype],
               .unit = unit_at(row),
               .mean = number_at(row, mean),
               .min = number_at(row, min),
               .max = number_at(row, max),
               .power_w = number_at(row, power_w),
               .temperature_c = number_at(row, temperature_c),
               .throttled_share = *is_throttled ? 1.0 : 0.0,
               .outcome = said == "fail" ? Outcome::slow : Outcome::passed,
               .reason = why},
              run_, *collector_);
}

}  // namespace hotsoak::fleet
