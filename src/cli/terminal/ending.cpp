#include "cli/terminal/ending.hpp"

#include "base/text.hpp"
#include "cli/terminal/output_errors.hpp"
#include "platform/files.hpp"
#include "run/recorder/recorder.hpp"

namespace hotsoak {

int conclude(const Conclusion& conclusion, const OutputErrors& more_errors) {
  std::vector<std::string> errors = conclusion.output_errors;
  errors.insert(errors.end(), more_errors.all().begin(), more_errors.all().end());
  for (const std::string& error : errors) complain(error);
  if (conclusion.signal) return exit_code::signal_base + *conclusion.signal;
  return errors.empty() ? exit_code_of(conclusion.result.judgement.verdict) : exit_code::bad_input;
}

void complain(std::string_view problem) {
  std::string text = "hotsoak: ";
  for (const std::string& line : split(problem, '\n')) text += printable(line) + "\n  ";
  text.resize(text.size() - 2);
  write_standard_error(text);
}

}  // namespace hotsoak
