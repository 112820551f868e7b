#pragma once

#include <cstdint>
#include <span>
#include <string>
#include <vector>

#include "model/record.hpp"

/// Comparing the answers that a library gave on like devices.
namespace hotsoak {

/// One run of one case.
struct AnswerDigests {
  /// Equal for runs that must give the same bits.
  std::string setup;
  /// Of the answers to the first 1, 2, 4... sets of data.
  std::vector<std::uint64_t> digests;
};

/// No digests if the record is not one to compare.
AnswerDigests answer_digests_of(const Record& record, const DeviceInfo& device);

struct DigestVote {
  /// Equal for the runs of one device.
  std::size_t device;
  std::span<const std::uint64_t> digests;
};

/// For each vote of one setup. Nothing if another device gave the same digests, or none can be
/// compared with it. Otherwise the most other devices that agree among themselves.
///
/// Two devices do not err in the same bits by chance, so groups that differ are never blamed.
std::vector<std::optional<std::size_t>> devices_against(std::span<const DigestVote> votes);

}  // namespace hotsoak
