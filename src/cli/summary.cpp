#include "cli/summary.hpp"

#include <fmt/format.h>
#include <fmt/ranges.h>

#include <algorithm>
#include <map>
#include <set>

#include "core/text.hpp"
#include "runner/devices.hpp"
#include "workloads/workload.hpp"

namespace hotsoak {
namespace {

using Row = std::vector<Cell>;

Cell heading(std::string text, bool align_right = false) {
  return {.text = std::move(text), .tone = Tone::heading, .align_right = align_right};
}

Cell right(std::string text) { return {.text = std::move(text), .align_right = true}; }

std::string devices_text(const Plan& plan) {
  std::string text =
      fmt::format("hotsoak {} on {}, run {}\n", HOTSOAK_VERSION, printable(plan.host), plan.run_id);
  for (const DeviceInfo& device : plan.devices) {
    text += fmt::format("  {}: {}", device.name,
                        device.model.empty() ? "unknown GPU" : printable(device.model));
    if (!device.is_gpu()) {
      text += fmt::format(", {} on CPUs {}", counted(device.cores, "thread"),
                          format_cpu_list(device.cpus));
    }
    if (device.memory > Bytes{}) text += ", " + format_bytes(device.memory);
    if (device.identity.has("pci_address")) text += ", at " + device.identity.text("pci_address");
    if (device.identity.has("serial"))
      text += ", serial " + printable(device.identity.text("serial"));
    text += '\n';
  }
  return text + '\n';
}

Row case_headings() {
  return {heading("device"), heading("workload"), heading("type"), heading("case")};
}

Row case_cells(const auto& item, std::string_view type_mark = "") {
  return {{.text = item.device},
          {.text = item.workload},
          {.text = item.params.text_or_empty("dtype") + std::string(type_mark)},
          {.text = item.label + (item.repeat > 1 ? fmt::format(" #{}", item.repeat) : "")}};
}

Row operator+(Row row, const Row& more) {
  row.insert(row.end(), more.begin(), more.end());
  return row;
}

Row metric_cells(const Metric& metric) {
  return {right(format_figure(metric.summary.median)), {.text = metric.unit}};
}

bool is_widened(const Record& record) { return record.details.has("computed_in"); }

std::string results_table(std::span<const Record> results, Style style) {
  std::vector<Row> rows{case_headings() +
                        Row{heading("rate", true), {}, heading("+/-", true), heading("result")}};
  for (const Record& record : results) {
    const Metric* rate = record.rate();
    const auto spread = rate == nullptr ? std::nullopt : rate->summary.uncertainty();
    rows.push_back(case_cells(record, is_widened(record) ? "*" : "") +
                   (rate == nullptr ? Row{right("-"), {}} : metric_cells(*rate)) +
                   Row{right(spread ? fmt::format("{:.1f}%", 100 * *spread) : ""),
                       {.text = std::string(name_of(record.outcome)),
                        .tone = tone_of(verdict_of(record.outcome))}});
    for (const auto& [name, metric] : record.metrics) {
      if (name != "rate") rows.push_back(Row(case_headings().size()) + metric_cells(metric));
    }
  }
  const bool any_widened = std::ranges::any_of(results, is_widened);
  return render_table(rows, style) +
         (any_widened ? "* stored in this type and computed in fp32\n" : "") + '\n';
}

/// Says each thing once, with the first case that it is true of and how many others.
class Remarks {
 public:
  void add(std::string_view kind, const Record& record, const std::string& text) {
    const auto same = std::ranges::find_if(remarks_, [&](const Remark& other) {
      return other.kind == kind && other.text == text && other.first->device == record.device;
    });
    if (same == remarks_.end()) {
      remarks_.push_back({.kind = kind, .text = text, .first = &record});
    } else {
      ++same->others;
    }
  }

  [[nodiscard]] std::string text() const {
    std::string lines;
    for (const Remark& remark : remarks_) {
      const std::string others =
          remark.others == 0 ? "" : " and " + counted(remark.others, "more case");
      lines += wrap(fmt::format("{}: ", remark.kind),
                    fmt::format("{}{}: {}", title_of(*remark.first), others, remark.text));
    }
    return lines;
  }

 private:
  struct Remark {
    std::string_view kind;
    std::string text;
    const Record* first;
    std::size_t others = 0;
  };

  std::vector<Remark> remarks_;
};

std::string remarks_text(std::span<const Record> results) {
  Remarks remarks;
  for (const Record& record : results) {
    for (const std::string& warning : record.warnings) remarks.add("warning", record, warning);
  }
  for (const Record& record : results) {
    if (record.outcome != Outcome::passed)
      remarks.add(name_of(record.outcome), record, record.reason);
  }
  return remarks.text();
}

std::string plan_remarks(const Plan& plan) {
  std::string text;
  for (const std::string& item : plan.left_out) text += wrap("left out: ", item);
  for (const std::string& note : plan.notes) {
    // The verdict's own line says that.
    if (note != no_gpu_note) text += wrap("note: ", note);
  }
  if (std::ranges::any_of(plan.cases,
                          [](const Case& planned) { return !planned.inject.empty(); })) {
    text += wrap("note: ", "faults were injected on purpose, so a failure here is not the node's");
  }
  return text;
}

std::string verdict_text(const RunResult& result, Style style) {
  const std::vector<Record>& results = result.judgement.results;
  std::map<Outcome, std::size_t> tally;
  for (const Record& record : results) ++tally[record.outcome];
  std::vector<std::string> counts;
  counts.reserve(tally.size());
  for (const auto& [outcome, count] : tally)
    counts.push_back(fmt::format("{} {}", count, name_of(outcome)));

  std::string text;
  const auto unjudged =
      static_cast<std::size_t>(std::ranges::count_if(results, [](const Record& record) {
        return record.outcome == Outcome::passed && !record.reference;
      }));
  if (unjudged > 0) {
    text += wrap("note: ", fmt::format("speed was not judged in {}, for lack of a reference",
                                       counted(unjudged, "case")));
  }
  text += fmt::format("journal: {}\n\n", printable(result.journal));

  std::string verdict(name_of(result.judgement.verdict));
  std::ranges::transform(verdict, verdict.begin(),
                         [](unsigned char letter) { return std::toupper(letter); });
  text += in_tone(verdict, tone_of(result.judgement.verdict), style) +
          fmt::format(": {}", fmt::join(counts, ", "));
  std::set<std::string> failed;
  for (const Record& record : results) {
    if (verdict_of(record.outcome) == Verdict::fail) failed.insert(record.device);
  }
  if (!failed.empty()) text += fmt::format(" - at fault: {}", fmt::join(failed, ", "));
  if (std::ranges::none_of(result.plan.devices, &DeviceInfo::is_gpu)) {
    text += " - " + in_tone(no_gpu_note, Tone::doubtful, style);
  }
  return text + '\n';
}

std::string length_text(const StopRule& stop) {
  if (stop.max_samples) return counted(*stop.max_samples, "sample");
  return (stop.min_time < stop.max_time ? format_duration(stop.min_time) + " to " : "") +
         format_duration(stop.max_time);
}

}  // namespace

std::string outcome_text(const Record& record) {
  const Metric* rate = record.rate();
  if (record.outcome != Outcome::passed || rate == nullptr) {
    return fmt::format("{}: {}", name_of(record.outcome), record.reason);
  }
  return fmt::format("verified, {} {}", format_figure(rate->summary.median), rate->unit);
}

std::string summary_text(const RunResult& result, Style style) {
  return devices_text(result.plan) + results_table(result.judgement.results, style) +
         remarks_text(result.judgement.results) + plan_remarks(result.plan) +
         verdict_text(result, style);
}

std::string plan_text(const Plan& plan, Style style) {
  std::vector<Row> rows{case_headings() + Row{heading("memory", true), heading("length")}};
  for (const Case& planned : plan.cases) {
    const Bytes memory = find_workload(planned.workload).footprint(planned.params);
    rows.push_back(case_cells(planned) +
                   Row{right(format_bytes(memory)), {.text = length_text(planned.stop)}});
  }
  return devices_text(plan) + render_table(rows, style) + '\n' + plan_remarks(plan) +
         fmt::format("Dry run: {} planned, nothing run.\n", counted(plan.cases.size(), "case"));
}

}  // namespace hotsoak
