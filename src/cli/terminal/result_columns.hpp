#pragma once

#include <optional>
#include <string>
#include <vector>

#include "model/judgement.hpp"

/// One result as the columns of torch-hammer's compact CSV, which are also the fields of syslog.
namespace hotsoak {

/// Names with their text; what is unknown is empty.
using Columns = std::vector<std::pair<std::string_view, std::string>>;

/// What a result is called, and the unit that its rate is given in.
struct Wording {
  std::string gpu{};
  std::string model{};
  std::string benchmark{};
  std::string dtype{};
  std::string unit{};
  /// How much of that unit a rate of one is.
  double per_rate = 1;
};

/// Fourteen, or nineteen if `verbose`.
Columns result_columns(const Plan& plan, const CaseResult& record, const Wording& wording,
                       bool verbose);

/// Null unless the case ran to its end and its answers were right.
const Metric* finished_rate(const CaseResult& record);

/// Empty for nothing.
std::string with_decimals(std::optional<double> value, int decimals);

}  // namespace hotsoak
