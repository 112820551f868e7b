#include "plan/output_names.hpp"

#include <fmt/format.h>

#include <algorithm>

#include "base/text.hpp"
#include "platform/files.hpp"

namespace hotsoak {
namespace {

void fill_in(std::string& name, std::string_view mark, std::string value) {
  std::ranges::replace(value, '/', '_');
  for (std::size_t at = 0; (at = name.find(mark, at)) != std::string::npos; at += value.size())
    name.replace(at, mark.size(), value);
}

bool has_mark(const std::string& name, std::string_view mark) {
  return name.find(mark) != std::string::npos;
}

}  // namespace

void name_outputs(const Launch& launch, Plan& plan) {
  const bool shares_host = launch.local_ranks > 1;
  const bool reports_for_all = std::ranges::all_of(plan.cases, &Case::spans_ranks);
  for (const std::string_view key :
       {"json", "csv", "prometheus", "junit", "log_file", "results_dir"}) {
    if (!plan.settings.has(key)) continue;
    std::string name = plan.settings.text(key);
    const bool is_own = has_mark(name, "{rank}") || (has_mark(name, "{host}") && !shares_host);
    fill_in(name, "{host}", plan.host);
    fill_in(name, "{rank}", std::to_string(launch.rank));
    fill_in(name, "{job}", job_id().value_or(plan.run_id));
    plan.settings.set(key, name);
    // Several ranks can safely share a log or a folder.
    if (is_own || launch.ranks == 1 || key == "log_file" || key == "results_dir") continue;
    if (plan.serves_rank_zero) {
      plan.settings.erase(key);
    } else if (!reports_for_all && !is_standard_output(name)) {
      plan.notes.push_back(fmt::format(
          "{} {} holds the results of one rank of {}; if they share the file, put {} in its name",
          flag_of(key), name, launch.ranks, shares_host ? "{rank}" : "{host}"));
    }
  }
}

}  // namespace hotsoak
