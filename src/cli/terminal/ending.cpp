#include "cli/terminal/ending.hpp"

#include <algorithm>
#include <thread>
#include "base/output_errors.hpp"
#include "base/text.hpp"
#include "cli/terminal/brief.hpp"
#include "cli/terminal/summary.hpp"
#include "platform/environment.hpp"
#include "platform/files.hpp"
#include "run/recorder/live_outputs.hpp"
#include "run/recorder/recorder.hpp"

namespace hotsoak {

bool standard_output_is_taken(const Fields& settings) {
  return std::ranges::any_of(result_file_settings, [&](const char* key) {
    return is_standard_output(settings.text_or_empty(key));
  });
}

void show(const Fields& settings, const std::function<std::string(Style)>& text_in_style) {
  if (standard_output_is_taken(settings)) {
    // Open MPI's launcher moves a half-forwarded line of one stream to the other if that speaks
    // next.
    if (environment_variable("OMPI_COMM_WORLD_SIZE")) std::this_thread::sleep_for(Seconds(0.3));
    write_standard_error(text_in_style(Style::of(stderr)));
  } else {
    write_standard_output(text_in_style(Style::of(stdout)));
  }
}

void show_result(const RunResult& result) {
  const Fields& settings = result.evidence.plan.settings;
  show(settings, [&](Style style) {
    if (settings.flag("brief")) return brief_line(result);
    return settings.flag("quiet") ? quiet_text(result, style) : summary_text(result, style);
  });
}

int conclude(const Conclusion& conclusion, const OutputErrors& more_errors) {
  std::vector<std::string> errors = conclusion.output_errors;
  errors.insert(errors.end(), more_errors.all().begin(), more_errors.all().end());
  for (const std::string& error : errors) complain(error);
  if (conclusion.signal) return exit_code::signal_base + *conclusion.signal;
  const Verdict verdict = conclusion.result.judgement.verdict;
  // A monitor takes exit code 2 for "unknown", and a full disk must not hide a fault from it.
  const bool is_monitored = conclusion.result.evidence.plan.look_back && verdict == Verdict::fail;
  return errors.empty() || is_monitored ? exit_code_of(verdict) : exit_code::bad_input;
}

void complain(std::string_view problem) {
  std::string text = "hotsoak: ";
  for (const std::string& line : split(problem, '\n')) text += printable(line) + "\n  ";
  text.resize(text.size() - 2);
  write_standard_error(text);
}

}  // namespace hotsoak
