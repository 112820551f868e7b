#pragma once

#include <cstddef>
#include <cstdint>
#include <span>

#include "device/portable.hpp"

namespace hotsoak {

/// Memory is digested in blocks of this many bytes, each to one 64-bit word.
inline constexpr std::size_t digest_block_bytes = std::size_t{256} << 10U;

constexpr std::size_t digest_blocks(std::size_t bytes) {
  return (bytes + digest_block_bytes - 1) / digest_block_bytes;
}

/// A block's digest is the sum of this over its 64-bit words, the last padded with zeros. The sum
/// can be taken in any order. Each term is a bijection of its word, so any change that is confined
/// to one word changes the digest; other changes escape only by chance.
HOTSOAK_PORTABLE std::uint64_t digest_term(std::uint64_t word, std::uint64_t index_in_block) {
  word += (index_in_block + 1) * 0x9e3779b97f4a7c15ULL;
  word = (word ^ (word >> 32U)) * 0xd6e8feb86659fd93ULL;
  return word ^ (word >> 32U);
}

/// One word for the digests of many blocks.
inline std::uint64_t joined_digest(std::span<const std::uint64_t> digests) {
  std::uint64_t sum = 0;
  for (std::size_t i = 0; i < digests.size(); ++i) sum += digest_term(digests[i], i);
  return sum;
}

}  // namespace hotsoak
