#pragma once

#include <cstdint>
#include <optional>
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

/// Where a device's digests first parted from others'.
struct Disagreement {
  /// How many devices gave its digest, itself included.
  std::size_t backers = 0;
  /// The most devices that agree on another.
  std::size_t opponents = 0;
};

/// For each vote of one setup. Nothing if its digests always had the most backers, and several.
std::vector<std::optional<Disagreement>> disagreements_in(std::span<const DigestVote> votes);

}  // namespace hotsoak
