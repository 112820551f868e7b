#include "results/read/torch_hammer_json.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <cmath>

#include "base/text.hpp"
#include "judge/rules/cases.hpp"
#include "judge/rules/injection.hpp"
#include "judge/rules/run.hpp"
#include "model/stored/json_fields.hpp"
#include "results/read/torch_hammer.hpp"

namespace hotsoak::fleet {
namespace {

/// A number, also as text; `unknown` for anything else.
double figure_at(const Json& json, const char* key) {
  const auto found = json.find(key);
  if (found == json.end() || found->is_null()) return unknown;
  if (!found->is_string()) return found->get<double>();
  const std::string text = lower_case(found->get<std::string>());
  return text.empty() || text == "n/a" || text == "nan" ? unknown : parse_real(text);
}

bool is_set(const Json& json, const char* key) {
  const auto found = json.find(key);
  return found != json.end() && (*found == true || (found->is_number() && *found > 0));
}

double throttled_share(const Json& benchmark, const Json& sensors) {
  if (is_set(benchmark, "throttled") || is_set(sensors, "throttled")) return 1;
  double throttled = 0;
  const Json& iterations = benchmark.value("iteration_telemetry", Json::array());
  for (const Json& iteration : iterations)
    throttled += is_set(iteration.value("telemetry", Json()), "throttled") ? 1 : 0;
  return std::fmax(throttled / static_cast<double>(std::max<std::size_t>(iterations.size(), 1)),
                   figure_at(sensors, "throttled_mean"));
}

/// What `hotsoak torch-hammer` adds to that tool's JSON, which has no place for a failure.
void read_failures(const Json& json, const Source& source, Collector& collector) {
  const std::string verdict = text_at(json.at("metadata"), "verdict");
  if (verdict.empty() || verdict == "pass") return;
  const Verdict stated = verdict == "fail" ? Verdict::fail : Verdict::inconclusive;
  bool is_explained = false;
  for (const Json& gpu : json.at("gpus")) {
    for (const Json& failure : gpu.value("failures", Json::array())) {
      const Outcome outcome = parse_outcome(text_at(failure, "outcome"));
      const std::string reason = text_at(failure, "reason");
      const auto codes = optional_at<std::vector<std::string>>(failure, "codes");
      const Rule* rule = codes && !codes->empty() ? find_rule(codes->front()) : nullptr;
      if (rule == nullptr || verdict_of(rule->severity) != verdict_of(outcome))
        rule = &rule_for(outcome);
      collector.builder().add_finding(
          *rule, rule == &inject_caught ? "" : source.host,
          fmt::format("GPU {:g} {} {}: {}", figure_at(gpu, "gpu_index"), text_at(failure, "name"),
                      name_of(outcome), reason));
      is_explained |= verdict_of(outcome) == stated;
    }
  }
  if (!is_explained)
    collector.builder().add_finding(
        stated == Verdict::fail ? rule_for(Outcome::unhealthy) : run_unfinished, source.host,
        fmt::format("the verdict of {} is {}", source.file, verdict));
}

}  // namespace

void read_torch_hammer_json(const Json& json, const Source& source, std::size_t line,
                            Collector& collector) {
  Source named = source;
  if (const std::string host = text_at(json.at("metadata"), "hostname"); !host.empty())
    named.host = host;
  const Id run = collector.fleet().texts.add(fmt::format("{}:{}", source.file, line));
  read_failures(json, named, collector);
  if (json.at("gpus").empty()) collector.lacks_results(named, "has no device");
  for (const Json& gpu : json.at("gpus")) {
    const std::string index = std::to_string(std::lround(figure_at(gpu, "gpu_index")));
    if (gpu.at("benchmarks").empty())
      collector.lacks_results(named, "has no result for GPU " + index);
    for (const Json& benchmark : gpu.at("benchmarks")) {
      const Fields params = benchmark.value("params", Json::object()).get<Fields>();
      const Json& sensors = benchmark.value("telemetry", Json::object());
      add_foreign({.host = named.host,
                   .device = index,
                   .model = text_at(gpu, "model"),
                   .serial = text_at(gpu, "serial"),
                   .benchmark = benchmark.at("name").get<std::string>(),
                   .dtype = params.text_or_empty("dtype"),
                   .params = params,
                   .unit = benchmark.at("unit").get<std::string>(),
                   .mean = figure_at(benchmark, "mean"),
                   .min = figure_at(benchmark, "min"),
                   .max = figure_at(benchmark, "max"),
                   .power_w = figure_at(sensors, "power_W_mean"),
                   .temperature_c = figure_at(sensors, "temp_gpu_C_max"),
                   .throttled_share = throttled_share(benchmark, sensors)},
                  run, collector);
    }
  }
}

}  // namespace hotsoak::fleet
