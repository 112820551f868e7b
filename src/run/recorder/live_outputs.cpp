#include "run/recorder/live_outputs.hpp"

#include "base/errors.hpp"
#include "results/write/junit_writer.hpp"
#include "results/write/prometheus_writer.hpp"

namespace hotsoak {

LiveOutputs::LiveOutputs(const RunResult& result)
    : has_few_cases_(result.evidence.plan.cases.size() <= 500) {
  const Fields& settings = result.evidence.plan.settings;
  // The files may be meant to go in this folder. If it cannot be made, the journal says so.
  std::error_code ignored;
  std::filesystem::create_directories(settings.text("results_dir"), ignored);
  for (const auto& [key, format] : {std::pair{"json", &json_text},
                                    {"csv", &csv_text},
                                    {"prometheus", &prometheus_text},
                                    {"junit", &junit_text}}) {
    if (settings.has(key)) files_.emplace_back(settings.text(key), format);
  }
  for (ResultFile& file : files_) file.update(result);
}

bool LiveOutputs::is_due() const {
  return is_behind_ && (has_few_cases_ || since_update_.elapsed() > 20 * update_time_);
}

std::vector<std::string> LiveOutputs::update(const std::function<const RunResult&()>& judged) {
  since_update_.restart();
  const RunResult& result = judged();
  std::vector<std::string> problems;
  for (ResultFile& file : files_) {
    try {
      file.update(result);
    } catch (const InputError& error) {
      problems.emplace_back(error.what());
    }
  }
  is_behind_ = false;
  update_time_ = since_update_.elapsed();
  return problems;
}

}  // namespace hotsoak
