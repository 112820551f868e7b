#pragma once

#include <array>
#include <cstddef>
#include <span>

namespace hotsoak {

/// SHA-256 straight from FIPS 180-4, as an answer that shares no code or instruction with the
/// library's.
std::array<std::byte, 32> plain_sha256(std::span<const std::byte> message);

}  // namespace hotsoak
