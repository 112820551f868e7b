#include "sensors/amd/amd_throttling.hpp"

#include <array>
#include <cstring>
#include <fstream>
#include <span>
#include <utility>

namespace hotsoak {
namespace {

// Offsets and bits are those of the kernel's kgd_pp_interface.h and amdgpu_smu.h.

template <class Word>
Word word_at(std::span<const char> table, std::size_t offset) {
  Word word = 0;
  std::memcpy(&word, table.subspan(offset).data(), sizeof word);
  return word;
}

/// Version 1.3, of the MI100 and MI200. The driver leaves all ones in what it does not know.
std::optional<std::set<std::string>> from_bits(std::uint64_t bits) {
  if (bits == UINT64_MAX) return std::nullopt;
  constexpr std::array<std::pair<std::uint64_t, const char*>, 3> groups{
      {{0x0000'0000'00ff'00ff, "power_cap"},
       {0x0000'0fff'0000'0000, "sw_thermal"},
       {0x0000'f000'0000'0000, "hw_slowdown"}}};
  std::set<std::string> reasons;
  for (const auto& [mask, reason] : groups) {
    if ((bits & mask) != 0) reasons.insert(reason);
  }
  return reasons;
}

}  // namespace

std::optional<std::set<std::string>> AmdThrottling::read(const std::filesystem::path& table) {
  std::array<char, 120> bytes{};
  if (!std::ifstream(table, std::ios::binary).read(bytes.data(), bytes.size()) || bytes[2] != 1)
    return std::nullopt;
  const char version = bytes[3];
  if (version == 3) return from_bits(word_at<std::uint64_t>(bytes, 112));
  if (version < 6 || version > 8) return std::nullopt;

  // The MI300's tables count the time spent under each limit. The first counter's offset differs by
  // eight bytes between versions.
  constexpr std::array limits{"hw_slowdown", "power_cap", "sw_thermal", "sw_thermal", "sw_thermal"};
  const std::size_t first = version == 6 ? 36 : 44;
  std::vector<std::uint32_t> now;
  for (std::size_t i = 0; i < limits.size(); ++i)
    now.push_back(word_at<std::uint32_t>(bytes, first + (4 * i)));
  const std::vector<std::uint32_t> before = std::exchange(residencies_, now);
  if (before.empty()) return std::nullopt;
  std::set<std::string> reasons;
  for (std::size_t i = 0; i < limits.size(); ++i) {
    if (now[i] > before[i]) reasons.insert(limits.at(i));
  }
  return reasons;
}

}  // namespace hotsoak
