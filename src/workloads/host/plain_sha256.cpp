#include "workloads/host/plain_sha256.hpp"

#include <algorithm>
#include <bit>
#include <cmath>
#include <cstdint>
#include <vector>

namespace hotsoak {
namespace {

using Word = std::uint32_t;
using State = std::array<Word, 8>;
constexpr std::size_t block_bytes = 64;

/// The first 32 bits of the fractions of these roots of the first primes.
template <std::size_t Count>
std::array<Word, Count> root_fractions(double (*root)(double)) {
  std::array<Word, Count> fractions{};
  std::vector<int> primes;
  for (int candidate = 2; primes.size() < Count; ++candidate) {
    if (std::ranges::any_of(primes, [&](int prime) { return candidate % prime == 0; })) continue;
    fractions.at(primes.size()) = static_cast<Word>(std::ldexp(std::fmod(root(candidate), 1), 32));
    primes.push_back(candidate);
  }
  return fractions;
}

Word rotations(Word word, int first, int second) {
  return std::rotr(word, first) ^ std::rotr(word, second);
}

void absorb(State& state, std::span<const std::byte> block) {
  static const auto constants = root_fractions<64>([](double prime) { return std::cbrt(prime); });
  std::array<Word, 64> w{};
  for (std::size_t i = 0; i < block_bytes; ++i)
    w[i / 4] = (w[i / 4] << 8U) | static_cast<Word>(block[i]);
  for (std::size_t t = 16; t < w.size(); ++t) {
    w[t] = (rotations(w[t - 2], 17, 19) ^ (w[t - 2] >> 10U)) + w[t - 7] +
           (rotations(w[t - 15], 7, 18) ^ (w[t - 15] >> 3U)) + w[t - 16];
  }
  State v = state;
  for (std::size_t t = 0; t < w.size(); ++t) {
    const auto [a, b, c, d, e, f, g, h] = v;
    const Word first =
        h + (rotations(e, 6, 11) ^ std::rotr(e, 25)) + ((e & f) ^ (~e & g)) + constants[t] + w[t];
    const Word second = (rotations(a, 2, 13) ^ std::rotr(a, 22)) + ((a & b) ^ (a & c) ^ (b & c));
    v = {first + second, a, b, c, d + first, e, f, g};
  }
  for (std::size_t i = 0; i < state.size(); ++i) state[i] += v[i];
}

}  // namespace

std::array<std::byte, 32> plain_sha256(std::span<const std::byte> message) {
  State state = root_fractions<8>([](double prime) { return std::sqrt(prime); });
  const std::size_t whole = message.size() / block_bytes * block_bytes;
  const auto rest = message.subspan(whole);
  std::vector<std::byte> tail(rest.begin(), rest.end());
  tail.push_back(std::byte{0x80});
  while (tail.size() % block_bytes != block_bytes - 8) tail.push_back(std::byte{0});
  for (std::size_t i = 8; i-- > 0;)
    tail.push_back(static_cast<std::byte>((message.size() * 8) >> (8 * i)));
  for (const auto part : {message.first(whole), std::span<const std::byte>(tail)}) {
    for (std::size_t at = 0; at < part.size(); at += block_bytes)
      absorb(state, part.subspan(at, block_bytes));
  }
  std::array<std::byte, 32> hash{};
  for (std::size_t i = 0; i < hash.size(); ++i)
    hash[i] = static_cast<std::byte>(state[i / 4] >> (24 - (8 * (i % 4))));
  return hash;
}

}  // namespace hotsoak
