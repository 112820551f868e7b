#include "compat/local_time.hpp"
#include "compat/torch_hammer/results.hpp"
#include "compat/torch_hammer/sensors.hpp"
#include "model/stored/json_fields.hpp"

namespace hotsoak::compat::hammer {
namespace {

Json value_or_null(const Fields& fields, std::string_view key) {
  const Value* value = fields.find(key);
  return value == nullptr ? Json()
                          : std::visit([](const auto& held) { return Json(held); }, *value);
}

Json params_of(const Task& task, const Result& result) {
  Json params{{"dtype", result.wording.dtype}};
  for (const Parameter& parameter : task.benchmark->parameters) {
    if (!parameter.json.empty())
      params[parameter.json] = value_or_null(task.settings.values, parameter.flag.name);
  }
  const CaseResult& record = result.record;
  if (record.workload == "gemm") params["tf32"] = record.params.dtype() == DType::tf32;
  if (record.details.has("nonzeros")) params["nnz"] = record.details.count("nonzeros");
  return params;
}

Json benchmark_of(const Task& task, const Result& result, const Summary& figures) {
  Json iterations = Json::array();
  for (const Iteration& iteration : result.iterations) {
    iterations.push_back({{"iteration", iteration.number},
                          {"timestamp", iteration.timestamp},
                          {"performance", iteration.performance},
                          {"unit", result.wording.unit},
                          {"telemetry", iteration.telemetry}});
  }
  Json validation = Json::object();
  if (result.efficiency) validation["efficiency_pct"] = *result.efficiency;
  if (!result.passed()) validation["outcome"] = name_of(result.record.outcome);
  return {{"name", result.wording.benchmark},
          {"unit", result.wording.unit},
          {"min", figures.min},
          {"mean", figures.mean},
          {"max", figures.max},
          {"params", params_of(task, result)},
          {"telemetry", statistics_of(result.record.telemetry)},
          {"iteration_telemetry", iterations},
          {"validation", validation}};
}

Json gpu_of(const Results& results, const DeviceInfo& device) {
  Json benchmarks = Json::array();
  Json failures = Json::array();
  for (const auto& [id, result] : results.cases) {
    if (result.record.device != device.name) continue;
    if (result.figures)
      benchmarks.push_back(benchmark_of(results.translation->task_of(id), result, *result.figures));
    if (!result.passed())
      failures.push_back({{"name", result.wording.benchmark},
                          {"dtype", result.wording.dtype},
                          {"outcome", name_of(result.record.outcome)},
                          {"reason", result.record.reason},
                          {"codes", result.record.codes}});
  }
  Json gpu{{"gpu_index", device.is_gpu() ? or_null(device.id().index) : Json(0)},
           {"model", model_of(device)},
           {"serial", serial_of(device)},
           {"benchmarks", benchmarks},
           {"final_telemetry",
            telemetry_of(device, results.plan().host, results.latest_readings.at(device.name))},
           {"telemetry_stats", statistics_of(results.whole_run.at(device.name))}};
  if (!failures.empty()) gpu["failures"] = failures;
  return gpu;
}

}  // namespace

std::string json_document(const Results& results, const Fields& libraries) {
  const Plan& plan = results.plan();
  const Fields& values = results.translation->settings.values;
  Json metadata{{"timestamp", local_time("%FT%T", 6)},
                {"hostname", plan.host},
                {"torch_version", value_or_null(libraries, "libtorch")},
                {"cuda_available", plan.devices.front().is_gpu()},
                {"config_file", value_or_null(values, "config")}};
  if (plan.devices.front().is_gpu()) metadata["cuda_version"] = value_or_null(libraries, "cuda");
  metadata.update({{"hotsoak_version", HOTSOAK_VERSION},
                   {"run_id", plan.run_id},
                   {"legacy_counts", values.flag("legacy_counts")},
                   {"finished", results.verdict.has_value()},
                   {"verdict", name_of(results.verdict.value_or(Verdict::inconclusive))}});
  Json arguments = Json::object();
  for (const char* flag : {"duration", "min_iterations", "max_iterations", "warmup"})
    arguments[flag] = value_or_null(values, flag);
  arguments["verbose"] = results.translation->is_verbose();
  Json gpus = Json::array();
  for (const DeviceInfo& device : plan.devices) gpus.push_back(gpu_of(results, device));
  const Json document{{"metadata", metadata},
                      {"runtime_args", arguments},
                      {"gpus", gpus},
                      {"findings", results.findings}};
  return document.dump(2, ' ', true, Json::error_handler_t::replace) + '\n';
}

}  // namespace hotsoak::compat::hammer
