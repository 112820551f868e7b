#include "cli/commands/health.hpp"

#include "base/errors.hpp"
#include "base/output_errors.hpp"
#include "cli/terminal/ending.hpp"
#include "plan/health_plan.hpp"
#include "plan/planner.hpp"
#include "plan/settings.hpp"
#include "results/health_memory.hpp"
#include "run/recorder/health_record.hpp"
#include "sensors/inventory.hpp"
#include "sensors/log/kernel_log.hpp"

namespace hotsoak {

Option forget_option() {
  return switch_flag("forget",
                     "Clear the state saved in --state, after a repair or a planned change");
}

HealthCheck check_health(const Request& request) {
  // First, so that a bad policy or name is refused before anything is touched.
  const Plan outline = plan_without_cases(request);
  const Fields& settings = outline.settings;
  const bool forgets =
      resolve_settings(std::array{forget_option()}, std::array{&request.flags}).flag("forget");
  if (forgets && !settings.has("state"))
    throw InputError("--forget needs --state DIR, the folder whose state to clear");
  HealthMemory memory(settings.text_or_empty("state"), outline.host, forgets);
  const UtcTime now = utc_now();
  HealthSurvey survey = survey_health(host_cpu(), memory.note_question(boot_id_of(SystemFiles())),
                                      settings.duration("driver_timeout"), Deadline(settings));

  const GpuInventory gpus = gpus_of_node(survey.gpus);
  Evidence evidence{.plan = plan_health(request, gpus, survey), .finished = true};
  Plan& plan = evidence.plan;
  LookBack past;
  if (survey.system) {
    evidence.system = std::move(*survey.system);
    list_gpus_in(evidence.system, gpus.granted);
    past = look_back_from(memory.add(evidence.system, now), plan, gpus);
  } else {
    KernelLog(SystemFiles()).read_into(evidence.system);
    evidence.host_windows.push_back({.silent = true});
  }
  if (!survey.is_complete) past.driver_silence = memory.driver_silence();
  name_absent_gpus(past, plan);
  plan.look_back = std::move(past);
  for (const std::string& note : memory.notes()) complain(note);
  list_gpus_in(evidence.system, plan.devices);
  for (SensorWindow& window : survey.readings) {
    if (plan.find_device(window.device) != nullptr) evidence.windows.push_back(std::move(window));
  }
  return {std::move(evidence), memory.errors(), gpus.driver_keeper};
}

int finish_health(HealthCheck check) {
  const Conclusion conclusion = record_health(std::move(check.evidence));
  check.errors.attempt([&] { show_result(conclusion.result); });
  return conclude(conclusion, check.errors);
}

}  // namespace hotsoak
