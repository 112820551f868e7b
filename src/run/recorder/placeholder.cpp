#include "run/recorder/placeholder.hpp"

#include <condition_variable>
#include <mutex>

#include "base/errors.hpp"
#include "judge/judge.hpp"
#include "results/write/journal.hpp"
#include "run/recorder/live_outputs.hpp"

namespace hotsoak {

Placeholder::Placeholder(Plan plan)
    : waiter_([this, plan = std::move(plan)](const std::stop_token& stop) {
        std::mutex mutex;
        std::unique_lock lock(mutex);
        std::condition_variable_any().wait_for(lock, stop, std::chrono::seconds(1),
                                               [] { return false; });
        if (!stop.stop_requested()) write(plan);
      }) {}

Placeholder::~Placeholder() {
  waiter_.request_stop();
  waiter_.join();
  std::error_code ignored;
  if (!journal_.empty()) std::filesystem::remove(journal_, ignored);
}

void Placeholder::write(Plan plan) {
  std::error_code ignored;
  for (const char* key : result_file_settings) {
    // A pipe can be written only once, and a name that is new holds no earlier pass.
    if (!std::filesystem::is_regular_file(
            std::filesystem::symlink_status(plan.settings.text_or_empty(key), ignored)))
      plan.settings.erase(key);
  }
  RunResult result{.evidence = {.plan = std::move(plan)}};
  const Plan& stored = result.evidence.plan;
  result.judgement = judge(result.evidence, stored.policy);
  try {
    const LiveOutputs outputs(result);
    journal_ = Journal(stored.settings.text("results_dir"), stored, {}).path();
  } catch (const InputError&) {  // NOLINT(bugprone-empty-catch)
    // The run meets the same error when it opens its outputs, and reports it.
  }
}

}  // namespace hotsoak
