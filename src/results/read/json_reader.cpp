#include "results/read/json_reader.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <cmath>

#include "base/text.hpp"
#include "judge/judge.hpp"
#include "model/stored/whole_numbers.hpp"
#include "results/read/own_results.hpp"
#include "results/read/torch_hammer.hpp"

namespace hotsoak::fleet {
namespace {

void require_known_version(const Json& json) {
  if (const int version = whole_at<int>(json, "schema_version"); version > schema_version)
    throw InputError(
        fmt::format("its format is version {}, and this hotsoak reads up to {}; upgrade", version,
                    schema_version));
}

Inventory inventory_from(const Json& json) {
  Inventory system{.facts = json.get<Fields>()};
  for (const char* name : {"rdma_ports", "network_links"}) {
    if (json.contains(name)) system.tables[name] = json[name].get<std::vector<Fields>>();
  }
  return system;
}

/// JSON has null for NaN.
Record record_from(Json& json) {
  for (Json& metric : json.at("metrics")) {
    for (const char* key : {"median", "mean", "min", "max"}) {
      if (metric.at(key).is_null()) metric[key] = double{unknown};
    }
  }
  Record record = json;
  const Metric* rate = record.rate();
  if (record.outcome == Outcome::passed && rate != nullptr && !(rate->summary.median > 0)) {
    record.outcome = Outcome::wrong;
    record.reason = fmt::format("its rate is {}", rate->summary.median);
    record.metrics.clear();
  }
  return record;
}

void read_own(Json& json, Intake& intake) {
  require_known_version(json);
  StoredRun run{
      .plan = {.run_id = json.at("run_id"), .host = json.at("host"), .devices = json.at("devices")},
      .system = inventory_from(json.at("system"))};
  if (!intake.is_news(run.plan.host, run.plan.run_id, Intake::Detail::json)) return;
  if (const auto price = optional_at<double>(json.at("score"), "price_per_hour"))
    run.plan.settings.set("price_per_hour", *price);
  for (const Json& warning : json.at("warnings"))
    run.plan.findings.push_back({.check = "", .text = warning});
  for (Json& result : json.at("results")) {
    Record& record = run.results.emplace_back(record_from(result));
    if (record.outcome == Outcome::passed && record.check.samples_checked < record.samples) {
      record.outcome = Outcome::not_run;
      record.reason = "it gave no verified figure";
    }
  }
  if (!json.at("finished").get<bool>()) run.unfinished = "was killed, or is still going";
  add_run(std::move(run), intake);
}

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

bool was_throttled(const Json& benchmark, const Json& sensors) {
  std::size_t throttled = 0;
  const Json& iterations = benchmark.value("iteration_telemetry", Json::array());
  for (const Json& iteration : iterations)
    throttled += is_set(iteration.value("telemetry", Json()), "throttled") ? 1U : 0U;
  // A slowdown can show for a moment when the clocks change.
  return 50 * throttled > iterations.size() || is_set(benchmark, "throttled") ||
         is_set(sensors, "throttled") || figure_at(sensors, "throttled_mean") > 0.02;
}

/// What `hotsoak torch-hammer` adds to that tool's JSON, which has no place for a failure.
void read_failures(const Json& json, const Source& source, Intake& intake) {
  const std::string verdict = text_at(json.at("metadata"), "verdict");
  if (verdict.empty() || verdict == "pass") return;
  std::vector<Remark> remarks;
  for (const Json& gpu : json.at("gpus")) {
    for (const Json& failure : gpu.value("failures", Json::array())) {
      const std::string outcome = text_at(failure, "outcome");
      remarks.push_back(
          {.verdict = verdict_of(parse_outcome(outcome)),
           .kind = outcome,
           .text = fmt::format("GPU {:g} {} {}: {}", figure_at(gpu, "gpu_index"),
                               text_at(failure, "name"), outcome, text_at(failure, "reason")),
           .rank = 0});
    }
  }
  const Verdict stated = verdict == "fail" ? Verdict::fail : Verdict::inconclusive;
  if (std::ranges::count(remarks, stated, &Remark::verdict) == 0)
    remarks.push_back({.verdict = stated,
                       .kind = "unfinished",
                       .text = fmt::format("the verdict of {} is {}", source.file, verdict)});
  const Id host = intake.fleet().host_id(source.host);
  std::ranges::move(remarks, std::back_inserter(intake.fleet().hosts[host].remarks));
}

void read_foreign(const Json& json, const Source& source, std::size_t line, Intake& intake) {
  Source named = source;
  if (const std::string host = text_at(json.at("metadata"), "hostname"); !host.empty())
    named.host = host;
  const Id run = intake.fleet().texts.add(fmt::format("{}:{}", source.file, line));
  read_failures(json, named, intake);
  if (json.at("gpus").empty()) intake.lacks_results(named, "has no device");
  for (const Json& gpu : json.at("gpus")) {
    const std::string index = std::to_string(std::lround(figure_at(gpu, "gpu_index")));
    if (gpu.at("benchmarks").empty()) intake.lacks_results(named, "has no result for GPU " + index);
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
                   .is_throttled = was_throttled(benchmark, sensors)},
                  run, intake);
    }
  }
}

/// The library's messages start with a code that means nothing to our users.
std::string_view message_of(const std::exception& error) {
  const std::string_view text = error.what();
  return text.starts_with("[json.") ? text.substr(text.find("] ") + 2) : text;
}

}  // namespace

class JsonReader::OpenJournal {
 public:
  OpenJournal(const Json& plan, std::size_t line) : line_(line) {
    require_known_version(plan);
    run_.plan = plan;
    run_.plan.score_terms.clear();
    run_.unfinished = "has no end in its journal: it was killed, or is still going";
    for (std::size_t id = 0; id < run_.plan.cases.size(); ++id) {
      if (run_.plan.cases[id].id != id) throw InputError("the plan's cases are out of order");
    }
  }

  void take(const std::string& type, Json& json, bool wants_traces) {
    if (type == "system") run_.system = inventory_from(json);
    if (type == "end") run_.unfinished.clear();
    if (type == "partial") begun_.insert(whole_at(json, "case"));
    if (type == "record") {
      const Record& record = records_.emplace_back(record_from(json));
      if (record.case_id >= run_.plan.cases.size() ||
          run_.plan.find_device(record.device) == nullptr)
        throw InputError("the record is of no case of the plan");
    }
    if (type != "telemetry" || !wants_traces) return;
    TimelinePoint& point =
        run_.sensors[json.at("device")].emplace_back(seconds_at(json, "seconds"));
    for (const char* name : {"power_w", "temperature_c"}) {
      if (const auto value = optional_at<double>(json, name)) point.values[name] = *value;
    }
  }

  void add_to(Intake& intake) {
    intake.is_news(run_.plan.host, run_.plan.run_id, Intake::Detail::journal);
    run_.results = judge(run_.plan, records_).results;
    for (const Record& record : records_) begun_.erase(record.case_id);
    for (const std::size_t id : begun_) run_.results.at(id).reason = "the run ended during it";
    add_run(std::move(run_), intake);
  }

  [[nodiscard]] std::size_t line() const { return line_; }

 private:
  std::size_t line_;
  StoredRun run_;
  std::vector<Record> records_;
  std::set<std::size_t> begun_;
};

JsonReader::JsonReader(const Source& source, Intake& intake) : source_(&source), intake_(&intake) {}

JsonReader::~JsonReader() = default;

bool JsonReader::wants(std::string_view line) const {
  if (document_.is_open() || journal_) return true;
  const std::size_t first = line.find_first_not_of(" \t");
  if (first == std::string_view::npos || line[first] != '{') return false;
  const std::string_view rest = trim(line.substr(first + 1));
  return rest.empty() || rest.starts_with('"') || rest.starts_with('}');
}

void JsonReader::take(const Line& line) {
  const std::string_view text = trim(line.text);
  const bool is_first = !document_.is_open();
  if (is_first && text.empty()) return;
  constexpr std::string_view opening = R"({"type":"plan")";
  const bool starts_a_journal =
      text.starts_with(opening) || (is_first && !line.is_ended && opening.starts_with(text));
  if (cut_line_ && !starts_a_journal)
    throw source_->error_at(*cut_line_, "the line is not whole, and not the journal's last");
  cut_line_.reset();
  if (is_first) {
    document_.clear();
    first_line_ = line.number;
  }
  if (journal_ && !intake_->wants_traces() && text.starts_with(R"({"type":"telemetry")")) return;
  try {
    document_.add(text);
  } catch (const InputError& error) {
    throw source_->error_at(first_line_, error.what());
  }
  if ((journal_ || starts_a_journal) && (document_.is_open() || !text.starts_with('{'))) {
    cut_line_ = line.number;
    document_.clear();
  } else if (!document_.is_open()) {
    read_document();
  }
}

void JsonReader::read_document() {
  std::string type;
  Json json;
  try {
    json = Json::parse(document_.text(), nullptr, true, true);
    if (json.contains("type") && json["type"].is_string()) type = json["type"];
  } catch (const Json::exception& error) {
    const auto* syntax = dynamic_cast<const Json::parse_error*>(&error);
    const auto before =
        std::string_view(document_.text()).substr(0, syntax == nullptr ? 0 : syntax->byte - 1);
    const std::string_view why = message_of(error);
    throw source_->error_at(
        first_line_ + static_cast<std::size_t>(std::ranges::count(before, '\n')),
        fmt::format("not valid JSON: {:.200}", trim(why.substr(why.find(": ") + 1))));
  }
  if (type == "plan") close_journal();
  try {
    if (type == "plan") {
      journal_ = std::make_unique<OpenJournal>(json, first_line_);
    } else if (journal_) {
      journal_->take(type, json, intake_->wants_traces());
    } else if (type == "record" || type == "system" || type == "end") {
      throw InputError("it belongs to a journal whose first line, the plan, is missing");
    } else if (json.contains("results") || json.contains("finished")) {
      read_own(json, *intake_);
    } else if (json.contains("metadata") && json.contains("gpus")) {
      read_foreign(json, *source_, first_line_, *intake_);
    } else {
      saw_other_kind_ = true;
      return;
    }
  } catch (const std::exception& error) {
    throw source_->error_at(first_line_, message_of(error));
  }
  has_results_ = true;
  if (type == "end") close_journal();
}

void JsonReader::close_journal() {
  const std::unique_ptr<OpenJournal> journal = std::move(journal_);
  if (!journal) return;
  try {
    journal->add_to(*intake_);
  } catch (const std::exception& error) {
    throw source_->error_at(journal->line(), message_of(error));
  }
}

bool JsonReader::finish() {
  if (document_.is_open())
    throw source_->error_at(first_line_, "the JSON that starts here is cut short");
  close_journal();
  return has_results_;
}

}  // namespace hotsoak::fleet
