#pragma once

#include <chrono>
#include <compare>
#include <cstdint>
#include <optional>
#include <span>
#include <string>
#include <string_view>
#include <vector>

namespace hotsoak {

using Seconds = std::chrono::duration<double>;

struct Bytes {
  std::uint64_t count = 0;

  /// Stops at the largest value instead of overflowing, so a huge size never looks small.
  static Bytes from(double count);
  [[nodiscard]] constexpr double real() const { return static_cast<double>(count); }
  auto operator<=>(const Bytes&) const = default;
};

constexpr Bytes mebibytes(std::uint64_t count) { return {count << 20U}; }
constexpr Bytes gibibytes(std::uint64_t count) { return {count << 30U}; }

class Stopwatch {
 public:
  [[nodiscard]] Seconds elapsed() const { return std::chrono::steady_clock::now() - start_; }
  void restart() { start_ = std::chrono::steady_clock::now(); }

 private:
  std::chrono::steady_clock::time_point start_ = std::chrono::steady_clock::now();
};

/// Logical CPU numbers as the kernel counts them, ascending.
using CpuList = std::vector<int>;

// The parsers throw InputError, and ignore the locale. Each comment gives examples of the input.

/// `0.25`, `1e6`. Never NaN or infinite.
double parse_real(std::string_view text);
/// `4096`, `1e6`, `1_000_000`, `16Mi`, `10k`.
std::int64_t parse_count(std::string_view text);
/// `4096`, `64MiB`, `1.5GB`. Plain prefixes are SI.
Bytes parse_bytes(std::string_view text);
/// `80%` as 0.8; nothing if the text is not a percentage.
std::optional<double> parse_share(std::string_view text);
/// `90s`, `1.5m`, `2h`, `250ms`, `1h30m`; a bare number is seconds.
Seconds parse_duration(std::string_view text);
/// `0-3,8`.
CpuList parse_cpu_list(std::string_view text);

/// Binary prefixes where they are exact (`64MiB`), otherwise three digits in SI (`1.57GB`).
std::string format_bytes(Bytes bytes);
std::string format_duration(Seconds duration);
std::string format_cpu_list(std::span<const int> cpus);
/// About four significant digits and never an exponent.
std::string format_figure(double value);

}  // namespace hotsoak
