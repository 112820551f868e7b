#include "base/units.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <array>
#include <charconv>
#include <cmath>
#include <limits>
#include <set>

#include "base/errors.hpp"
#include "base/text.hpp"

namespace hotsoak {
namespace {

struct Suffix {
  std::string_view text;
  double factor;
};

constexpr std::array<Suffix, 9> prefixes{{{"", 1},
                                          {"k", 1e3},
                                          {"m", 1e6},
                                          {"g", 1e9},
                                          {"t", 1e12},
                                          {"ki", 0x1p10},
                                          {"mi", 0x1p20},
                                          {"gi", 0x1p30},
                                          {"ti", 0x1p40}}};
constexpr std::array<Suffix, 8> time_units{{{"us", 1e-6},
                                            {"ms", 1e-3},
                                            {"s", 1},
                                            {"sec", 1},
                                            {"m", 60},
                                            {"min", 60},
                                            {"h", 3600},
                                            {"d", 86400}}};

/// Below this a double holds every whole number exactly.
constexpr double largest_count = 0x1p53;
constexpr int largest_cpu = 65535;

/// Removes a finite number from the front of `rest`.
std::optional<double> take_number(std::string_view& rest) {
  rest = trim(rest);
  if (rest.starts_with('+')) rest.remove_prefix(1);
  double number = 0;
  const auto [end, error] = std::from_chars(rest.begin(), rest.end(), number);
  if (error != std::errc{} || !std::isfinite(number)) return std::nullopt;
  rest = trim({end, rest.end()});
  return number;
}

std::optional<double> factor_of(std::string_view suffix, std::span<const Suffix> known) {
  const auto found = std::ranges::find(known, lower_case(suffix), &Suffix::text);
  return found == known.end() ? std::nullopt : std::optional(found->factor);
}

std::optional<double> prefixed_number(std::string_view text) {
  std::string digits(text);
  std::erase(digits, '_');
  std::string_view rest = digits;
  const auto number = take_number(rest);
  const auto factor = factor_of(rest, prefixes);
  if (!number || !factor) return std::nullopt;
  const double value = *number * *factor;
  if (std::abs(value) >= largest_count) {
    throw InputError(fmt::format("'{}' is too large; give a smaller number", text));
  }
  return value;
}

}  // namespace

Bytes Bytes::from(double count) {
  constexpr double largest = 0x1p63;
  return {static_cast<std::uint64_t>(std::clamp(count, 0.0, largest))};
}

double parse_real(std::string_view text) {
  std::string_view rest = text;
  const auto number = take_number(rest);
  if (!number || !rest.empty()) {
    throw InputError(fmt::format("'{}' is not a number; write it like 0.25 or 1e-3", text));
  }
  return *number;
}

std::int64_t parse_count(std::string_view text) {
  const auto value = prefixed_number(text);
  // The allowance is for decimal fractions such as 4.35k, which are not exact in binary.
  if (!value || std::abs(*value - std::round(*value)) > 1e-6) {
    throw InputError(fmt::format("'{}' is not a whole number; write it like 4096 or 1e6", text));
  }
  return std::llround(*value);
}

Bytes parse_bytes(std::string_view text) {
  std::string_view number = trim(text);
  if (number.ends_with('B') || number.ends_with('b')) number.remove_suffix(1);
  const auto value = prefixed_number(number);
  if (!value || *value < 0) {
    throw InputError(fmt::format("'{}' is not a size; write it like 4096, 64MiB or 1.5GB", text));
  }
  return Bytes::from(std::round(*value));
}

std::optional<double> parse_share(std::string_view text) {
  text = trim(text);
  if (!text.ends_with('%')) return std::nullopt;
  const double share = parse_real(text.substr(0, text.size() - 1)) / 100;
  if (share <= 0 || share > 1) {
    throw InputError(
        fmt::format("'{}' is out of range; give a share above 0% and up to 100%", text));
  }
  return share;
}

Seconds parse_duration(std::string_view text) {
  std::string_view rest = text;
  double total = 0;
  for (bool first = true; first || !rest.empty(); first = false) {
    const auto number = take_number(rest);
    const std::string_view unit = rest.substr(0, rest.find_first_of("0123456789. "));
    rest.remove_prefix(unit.size());
    const bool bare = first && unit.empty() && rest.empty();
    const auto factor = bare ? 1.0 : factor_of(unit, time_units);
    if (!number || !factor || *number < 0) {
      throw InputError(
          fmt::format("'{}' is not a duration; write it like 90s, 10m or 1h30m", text));
    }
    total += *number * *factor;
  }
  if (!std::isfinite(total))
    throw InputError(fmt::format("'{}' is too long; give a shorter duration", text));
  return Seconds(total);
}

CpuList parse_cpu_list(std::string_view text) {
  const auto refuse = [&] {
    return InputError(fmt::format("'{}' is not a list of CPUs; write it like 0-3,8", text));
  };
  const auto cpu_number = [&](std::string_view digits) {
    int cpu = 0;
    const auto [end, error] = std::from_chars(digits.begin(), digits.end(), cpu);
    if (error != std::errc{} || end != digits.end()) throw refuse();
    if (cpu > largest_cpu)
      throw InputError(
          fmt::format("CPU {} is over the limit of {}; write a list like 0-3,8", cpu, largest_cpu));
    return cpu;
  };
  std::set<std::pair<int, int>> ranges;
  for (const std::string& range : split(text, ',')) {
    const std::vector<std::string> ends = split(range, '-');
    const int first = cpu_number(ends.front());
    const int last = cpu_number(ends.back());
    if (ends.size() > 2 || last < first) throw refuse();
    ranges.emplace(first, last);
  }
  CpuList cpus;
  for (const auto& [first, last] : ranges) {
    for (int cpu = cpus.empty() ? first : std::max(first, cpus.back() + 1); cpu <= last; ++cpu)
      cpus.push_back(cpu);
  }
  return cpus;
}

std::string format_bytes(Bytes bytes) {
  constexpr std::array binary{"B", "KiB", "MiB", "GiB", "TiB"};
  constexpr std::array decimal{"B", "kB", "MB", "GB", "TB", "PB", "EB"};
  std::size_t power = 0;
  std::uint64_t whole = bytes.count;
  for (; whole >= 1024 && whole % 1024 == 0 && power + 1 < binary.size(); ++power) whole /= 1024;
  if (whole < 1024) return fmt::format("{}{}", whole, binary.at(power));
  double scaled = bytes.real();
  for (power = 0; scaled >= 999.5; ++power) scaled /= 1000;
  return fmt::format("{:.3g}{}", scaled, decimal.at(power));
}

std::string format_duration(Seconds duration) {
  const double seconds = duration.count();
  if (seconds < 59.5) return fmt::format("{:.2g}s", seconds);
  const long long whole = std::llround(seconds);
  if (whole < 3600) return fmt::format("{}m{:02}s", whole / 60, whole % 60);
  return fmt::format("{}h{:02}m", whole / 3600, whole / 60 % 60);
}

std::string format_cpu_list(std::span<const int> cpus) {
  std::string text;
  for (std::size_t first = 0; first < cpus.size();) {
    std::size_t last = first;
    while (last + 1 < cpus.size() && cpus[last + 1] == cpus[last] + 1) ++last;
    text += fmt::format("{}{}", text.empty() ? "" : ",", cpus[first]);
    if (last > first) text += fmt::format("-{}", cpus[last]);
    first = last + 1;
  }
  return text;
}

std::string format_figure(double value) {
  if (value == 0 || !std::isfinite(value)) return fmt::format("{}", value);
  // As it will be rounded, so that 0.0099999 has the digits of 0.01.
  const int whole_digits = static_cast<int>(std::floor(std::log10(std::abs(value) / 0.99995))) + 1;
  return fmt::format("{:.{}f}", value, std::clamp(4 - whole_digits, 0, 12));
}

}  // namespace hotsoak
