#include "cli/terminal/model_lines.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <numeric>

#include "base/text.hpp"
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
  if (record.workload == "train-cnn" && !record.params.has("data")) text += " on generated digits";
  if (details.has("test_accuracy"))
    text += fmt::format(", accuracy {:.1f}% on {} test images", 100 * details.real("test_accuracy"),
                        details.count("test_images"));
  if (details.has("latency_p99_ms"))
    text += fmt::format(", latency p50/p95/p99 {}/{}/{} ms over {} passes",
                        format_figure(details.real("latency_p50_ms")),
                        format_figure(details.real("latency_p95_ms")),
                        format_figure(details.real("latency_p99_ms")), record.samples);
  for (const auto& [metric, words] : {std::pair{"time_to_first_token", "to the first token"},
                                      {"time_between_tokens", "between tokens"}}) {
    if (const auto found = record.metrics.find(metric); found != record.metrics.end())
      text += fmt::format(", {} ms {}", format_figure(found->second.summary.median), words);
  }
  if (const auto share = record.share_of_peak()) {
    const char* of_what = details.has("last_loss") ? "model FLOPs utilisation" : "of peak compute";
    text += fmt::format(", {:.0f}% {}", 100 * *share,
                        record.metrics.contains("bandwidth") ? "of memory bandwidth" : of_what);
  }
  if (details.has("peak_memory_bytes"))
    text += ", peak memory " + format_bytes({details.count("peak_memory_bytes")});
  if (record.facts().is_cut_short.value_or(false))
    text += fmt::format("; it ran {} of the model's {} layers, so the whole model would be slower",
                        record.params.count("layers"), details.count("model_layers"));
  return text;
}

/// The ranks' times in a step. Of many ranks it shows the slowest.
std::string rank_lines(const Record& record) {
  constexpr std::size_t most_shown = 16;
  const auto median = [](const std::optional<Summary>& time) {
    return time.value_or(Summary{}).median;
  };
  std::vector<std::size_t> ranks(record.replicas.size());
  std::iota(ranks.begin(), ranks.end(), 0);
  std::ranges::sort(ranks, std::greater(),
                    [&](std::size_t rank) { return median(record.replicas[rank].computing_ms); });
  ranks.resize(std::min(ranks.size(), most_shown));
  std::ranges::sort(ranks);
  std::string text;
  for (const std::size_t rank : ranks) {
    const Replica& replica = record.replicas[rank];
    const bool was_preempted = median(replica.on_core_ms) < 0.95 * median(replica.computing_ms);
    text += fmt::format(
        "  rank {}, {} {}: computing {} ms{}, waiting {} ms\n", rank, printable(replica.host),
        printable(replica.device), format_figure(median(replica.computing_ms)),
        was_preempted ? fmt::format(" ({} on its cores)", format_figure(median(replica.on_core_ms)))
                      : "",
        format_figure(median(replica.waiting_ms)));
  }
  if (const std::size_t more = record.replicas.size() - ranks.size(); more > 0)
    text += fmt::format("  and {}, which --json lists\n", counted(more, "faster rank"));
  return text;
}

std::string case_words(const Record& example) {
  return fmt::format("{} {} {}", example.workload, example.params.text_or_empty("dtype"),
                     example.label);
}

}  // namespace

std::string model_lines(const RunResult& result) {
  std::string text;
  for (const CaseResult& record : result.judgement.results) {
    if (record.rate() != nullptr && record.details.has("parameters") && record.params.has("batch"))
      text += wrap("model: ", title_of(record) + ": " + facts_of(record)) + rank_lines(record);
  }
  for (const Total& total : totals_of(result.evidence.plan, result.judgement.results)) {
    const Record& example = *total.example;
    text += wrap("total: ",
                 fmt::format("{}: {} {} on {} devices", case_words(example),
                             format_figure(total.rate), example.rate()->unit, total.devices));
  }
  for (const TokenCost& cost : token_costs_of(result.evidence.plan, result.judgement.results))
    text += wrap("cost: ",
                 fmt::format("{}: {} for a million tokens, on {}", case_words(*cost.example),
                             format_figure(cost.per_million), counted(cost.devices, "device")));
  return text.empty() ? "" : text + '\n';
}

}  // namespace hotsoak
