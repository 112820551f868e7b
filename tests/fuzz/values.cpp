// The harnesses of what fits in a flag or a cell.

#include <algorithm>
#include <cmath>
#include <set>

#include "base/units.hpp"
#include "fuzz/harness.hpp"
#include "model/host_list.hpp"
#include "results/read/cells.hpp"

namespace hotsoak::test::fuzz {

bool take_size(std::string_view input, const ScratchFolder& /*folder*/) {
  if (const auto real = unless_refused([&] { return parse_real(input); }))
    require(std::isfinite(*real), "a number is finite");
  if (const auto share = unless_refused([&] { return parse_share(input); }); share && *share)
    require(**share > 0 && **share <= 1, "a share is above 0 and at most 1");
  const auto count = unless_refused([&] { return parse_count(input); });
  if (count) require(parse_count(std::to_string(*count)) == *count, "a count reads back");
  const auto size = unless_refused([&] { return parse_bytes(input); });
  if (!size) return false;
  require(!count || static_cast<double>(*count) == size->real(), "a count is that many bytes");
  if (size->real() < 999e12)
    require(
        std::abs(parse_bytes(format_bytes(*size)).real() - size->real()) <= 0.005 * size->real(),
        "a size reads back to three digits");
  return true;
}

bool take_duration(std::string_view input, const ScratchFolder& /*folder*/) {
  const auto duration = unless_refused([&] { return parse_duration(input); });
  if (!duration) return false;
  const double seconds = duration->count();
  require(std::isfinite(seconds) && seconds >= 0, "a duration is finite and not negative");
  if (seconds > 1e-9 && seconds < 1e9)
    require(
        std::abs(parse_duration(format_duration(*duration)).count() - seconds) <= 0.05 * seconds,
        "a duration reads back to two digits");
  return true;
}

bool take_cpu_list(std::string_view input, const ScratchFolder& /*folder*/) {
  const auto cpus = unless_refused([&] { return parse_cpu_list(input); });
  if (!cpus) return false;
  require(!cpus->empty() && cpus->front() >= 0 &&
              std::ranges::adjacent_find(*cpus, std::greater_equal()) == cpus->end(),
          "the CPUs ascend from 0");
  require(parse_cpu_list(format_cpu_list(*cpus)) == *cpus, "a list of CPUs reads back");
  return true;
}

bool take_host_list(std::string_view input, const ScratchFolder& /*folder*/) {
  const auto names = unless_refused([&] { return expand_host_list(input); });
  if (!names) return false;
  require(!names->empty() && names->size() <= most_listed_hosts, "it keeps to its limit");
  // More would show nothing new, and slowly.
  const std::set<std::string> some(
      names->begin(), names->begin() + std::min<std::ptrdiff_t>(std::ssize(*names), 200));
  std::vector<std::string> again = expand_host_list(host_list_of({some.begin(), some.end()}));
  std::ranges::sort(again);
  require(std::ranges::equal(again, some), "a folded list names the same hosts, each once");
  return true;
}

bool take_cells(std::string_view input, const ScratchFolder& /*folder*/) {
  using fleet::DecimalMark;
  fleet::Cells cells;
  if (!cells.split(input, ';')) return false;
  std::string quoted;
  for (const std::string_view cell : cells.all()) {
    quoted += quoted.empty() ? "\"" : ";\"";
    for (const char letter : cell) quoted.append(letter == '"' ? 2 : 1, letter);
    quoted += '"';
    if (const auto sure = fleet::number_in(cell, DecimalMark::unsure); sure && !std::isnan(*sure))
      require(fleet::number_in(cell, DecimalMark::point) == sure &&
                  fleet::number_in(cell, DecimalMark::comma) == sure,
              "a number that is read without a decimal mark means the same with either");
  }
  fleet::Cells again;
  require(again.split(quoted, ';') && std::ranges::equal(again.all(), cells.all()),
          "quotes around every cell change none");
  return true;
}

}  // namespace hotsoak::test::fuzz
