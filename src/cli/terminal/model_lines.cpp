#include "cli/terminal/model_lines.hpp"

#include <fmt/format.h>

#include "cli/terminal/summary.hpp"
#include "cli/terminal/terminal.hpp"
#include "judge/totals.hpp"

namespace hotsoak {
namespace {

std::string facts_of(const CaseResult& record) {
  const Fields& details = record.details;
  std::string text = fmt::format("{} parameters", details.count("parameters"));
  if (details.has("last_loss"))
    text += fmt::format(", loss {:.4f} to {:.4f} in {} steps", details.real("first_loss"),
                        details.real("last_loss"), details.count("steps"));
  if (details.has("test_accuracy"))
    text += fmt::format(", accuracy {:.1f}% on {} test images", 100 * details.real("test_accuracy"),
                        details.count("test_images"));
  if (details.has("latency_p99_ms"))
    text += fmt::format(", latency p50/p95/p99 {}/{}/{} ms over {} passes",
                        format_figure(details.real("latency_p50_ms")),
                        format_figure(details.real("latency_p95_ms")),
                        format_figure(details.real("latency_p99_ms")), record.samples);
  if (details.has("peak_memory_bytes"))
    text += ", peak memory " + format_bytes({details.count("peak_memory_bytes")});
  return text;
}

}  // namespace

std::string model_lines(const RunResult& result) {
  std::string text;
  for (const CaseResult& record : result.judgement.results) {
    if (record.rate() != nullptr && record.details.has("parameters") && record.params.has("batch"))
      text += wrap("model: ", title_of(record) + ": " + facts_of(record));
  }
  for (const Total& total : totals_of(result.evidence.plan, result.judgement.results)) {
    const Record& example = *total.example;
    text += wrap("total: ",
                 fmt::format("{} {} {}: {} {} on {} devices", example.workload,
                             example.params.text_or_empty("dtype"), example.label,
                             format_figure(total.rate), example.rate()->unit, total.devices));
  }
  return text.empty() ? "" : text + '\n';
}

}  // namespace hotsoak
