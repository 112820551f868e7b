#include "results/read/log_reader.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <cmath>

#include "base/ascii.hpp"
#include "base/text.hpp"
#include "results/read/torch_hammer.hpp"

namespace hotsoak::fleet {
namespace {

/// After `repeat, iter, test, dtype`.
constexpr std::size_t rate_column = 4;

}  // namespace

std::optional<std::string_view> log_message(std::string_view line) {
  // 2026-01-01T00:00:00 INFO
  constexpr std::size_t time_length = 19;
  if (line.size() <= time_length || line[4] != '-' || line[7] != '-' || line[13] != ':' ||
      line[time_length] != ' ' || !std::ranges::all_of(line.substr(0, 4), is_digit))
    return std::nullopt;
  const std::string_view rest = trim(line.substr(time_length));
  return trim(rest.substr(std::min(rest.find(' '), rest.size())));
}

void LogReader::take(const Line& message) {
  source_->require_short(message);
  const std::string_view text = message.text;
  const std::size_t after_number = text.find_first_not_of("0123456789");
  if (after_number > 0 && after_number != std::string_view::npos &&
      separators.find(text[after_number]) != std::string_view::npos) {
    take_row(message);
  } else if (!take_header(text)) {
    take_statement(message);
  }
}

bool LogReader::take_header(std::string_view text) {
  constexpr std::string_view first = "repeat";
  if (text.size() <= first.size() || lower_case(text.substr(0, first.size())) != first ||
      separators.find(text[first.size()]) == std::string_view::npos)
    return false;
  separator_ = text[first.size()];
  cells_.split(text, separator_);
  columns_.clear();
  for (const std::string_view heading : cells_.all()) columns_.push_back(column_key(heading));
  while (!columns_.empty() && columns_.back().empty()) columns_.pop_back();
  return true;
}

std::string_view LogReader::cell(std::string_view column) const {
  const auto found = std::ranges::find(columns_, column);
  return found == columns_.end() ? "" : cells_[static_cast<std::size_t>(found - columns_.begin())];
}

double LogReader::number(std::string_view text, std::size_t line) const {
  if (is_blank(text)) return unknown;
  const auto value = number_in(text, separator_ == ',' ? DecimalMark::point : DecimalMark::unsure);
  if (!value) throw source_->error_at(line, fmt::format("'{}' is not plainly a number", text));
  return *value;
}

void LogReader::take_row(const Line& row) {
  if (columns_.size() <= rate_column)
    throw source_->error_at(row.number, "a row comes before any header; keep the whole log");
  cells_.split(row.text, separator_);
  if (cells_.all().size() < columns_.size() || cells_.count_filled() > columns_.size())
    throw source_->error_at(row.number,
                            fmt::format("the row has {} and its header {}; fix or remove it",
                                        counted(cells_.all().size(), "cell"), columns_.size()));
  const double iteration = number(cell("iter"), row.number);
  const auto [place, is_new] = open_.try_emplace(
      fmt::format("{} {} {} {}", cell("hostname"), cell("device_id"), cell("test"), cell("dtype")));
  if (is_new || iteration <= results_[place->second].last_iteration) {
    place->second = results_.size();
    // With several workers, the latest header may be another's.
    const std::string_view unit = foreign_unit_of(cell("test"));
    results_.push_back({.device = std::string(cell("device_id").empty() ? "0" : cell("device_id")),
                        .benchmark = std::string(cell("test")),
                        .dtype = std::string(cell("dtype")),
                        .unit = unit.empty() ? columns_[rate_column] : std::string(unit),
                        .host = std::string(cell("hostname")),
                        .model = std::string(cell("model")),
                        .serial = std::string(cell("serial"))});
  }
  Result& result = results_[place->second];
  const double rate = number(cells_[rate_column], row.number);
  result.last_iteration = iteration;
  ++result.iterations;
  result.total += rate;
  result.min = std::fmin(result.min, rate);
  result.max = std::fmax(result.max, rate);
  result.temperature_c = std::fmax(result.temperature_c, number(cell("temp_gpu_c"), row.number));
  if (const double watts = number(cell("power_w"), row.number); watts > 0) {
    result.watts += watts;
    ++result.power_readings;
  }
  const auto throttled = truth_in(cell("throttled"));
  if (!throttled)
    throw source_->error_at(row.number,
                            fmt::format("throttled is '{}', not true or false", cell("throttled")));
  if (*throttled) ++result.throttled;
}

void LogReader::take_statement(const Line& message) {
  const std::string_view text = message.text;
  if (constexpr std::string_view lead = "Device: "; text.starts_with(lead) && text.ends_with(')'))
    model_ = text.substr(lead.size(), text.rfind(" (") - lead.size());
  if (text.starts_with("Using device")) ++running_;
  if (text.starts_with("[OK] Benchmark run finished") || text.starts_with("[FAIL]")) --running_;
  says_fail_ |= text.starts_with("[FAIL]");
  // [GPU0 Batched GEMM] Performance: 1.00 / 2.00 / 3.00 GFLOP/s (min/mean/max)
  const std::size_t gap = text.find(' ');
  const std::size_t close = text.find("] ");
  if (!text.starts_with('[') || close == std::string_view::npos || gap > close) return;
  const std::string_view said = text.substr(close + 2);
  Result result{.device = text.starts_with("[GPU") ? std::string(text.substr(4, gap - 4)) : "",
                .benchmark = std::string(text.substr(gap + 1, close - gap - 1))};
  if (said.starts_with("Performance:")) {
    const std::vector<std::string> words = split(said, ' ');
    if (words.size() < 7) throw source_->error_at(message.number, "the figures are cut short");
    has_summaries_ = true;
    result.min = number(words[1], message.number);
    result.total = number(words[3], message.number);
    result.max = number(words[5], message.number);
    result.unit = words[6];
    result.iterations = 1;
    result.throttled = said.find("[THROTTLED") == std::string_view::npos ? 0 : 1;
  } else if (said.starts_with("Failed:") || said.starts_with("NOT SETTLED")) {
    const std::string words = lower_case(said);
    const bool never_ran = words.starts_with("failed: not run") ||
                           words.find("out of memory") != std::string_view::npos ||
                           words.find("not implemented") != std::string_view::npos ||
                           words.find("unsupported") != std::string_view::npos ||
                           words.find("not supported") != std::string_view::npos;
    result.outcome = said.starts_with("NOT") ? Outcome::slow : Outcome::crashed;
    if (never_ran) result.outcome = Outcome::not_run;
    result.reason = said;
  } else {
    return;
  }
  results_.push_back(std::move(result));
}

bool LogReader::finish() {
  if (results_.empty()) return false;
  const Id run = collector_->fleet().texts.add(source_->file + '\n' + source_->part);
  // Statements say less than rows do of where they are from.
  const auto row =
      std::ranges::find_if(results_, [](const Result& one) { return !one.model.empty(); });
  const Result usual = row == results_.end() ? Result{.device = "0", .model = model_} : *row;
  Source named = *source_;
  if (!usual.host.empty()) named.host = usual.host;
  for (const Result& result : results_) {
    add_foreign(
        {.host = result.host.empty() ? named.host : result.host,
         .device = result.device.empty() ? usual.device : result.device,
         .model = result.model.empty() ? usual.model : result.model,
         .serial = result.serial,
         .benchmark = result.benchmark,
         .dtype = result.dtype,
         .unit = result.unit,
         .mean = result.iterations > 0 ? result.total / result.iterations : unknown,
         .min = result.min,
         .max = result.max,
         .power_w = result.power_readings > 0 ? result.watts / result.power_readings : unknown,
         .temperature_c = result.temperature_c,
         .throttled_share = result.throttled / std::max(result.iterations, 1.0),
         .outcome = result.outcome,
         .reason = result.reason},
        run, *collector_);
  }
  // As after a signal between two benchmarks.
  if (says_fail_ &&
      std::ranges::count(results_, Outcome::passed, &Result::outcome) == std::ssize(results_))
    collector_->lacks_results(named, "says [FAIL] and names no benchmark that failed");
  // A verbose log has no last line.
  if (has_summaries_ && running_ > 0) collector_->lacks_results(named, "stops before its run ends");
  return true;
}

}  // namespace hotsoak::fleet
