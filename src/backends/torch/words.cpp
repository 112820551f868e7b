// Seeded inputs, digests and memory tests, bit for bit, from ATen's integer operations. Those are
// signed, so products wrap as unsigned ones do but shifts need a mask.

#include <ATen/ops/arange.h>
#include <ATen/ops/full.h>
#include <ATen/ops/zeros.h>

#include <ATen/ops/empty.h>
#include <bit>

#include "backends/torch/torch_device.hpp"
#include "device/digest.hpp"

namespace hotsoak::aten {
namespace {

std::int32_t as_signed(std::uint32_t word) { return std::bit_cast<std::int32_t>(word); }
std::int64_t as_signed(std::uint64_t word) { return std::bit_cast<std::int64_t>(word); }

/// With zeros coming in at the top.
Tensor shifted_right(const Tensor& words, std::int64_t places) {
  const std::int64_t kept = (8 * words.element_size()) - places;
  return words.bitwise_right_shift(places).bitwise_and_(as_signed((std::uint64_t{1} << kept) - 1));
}

Tensor folded(const Tensor& words, std::int64_t places) {
  return words.bitwise_xor_(shifted_right(words, places));
}

/// The low halves of `count` indices from `first`, which lie within one multiple of 2^32.
Tensor low_indices(std::int64_t first, std::int64_t count, at::Device place) {
  return at::arange(count, at::TensorOptions(place).dtype(at::kInt))
      .add_(as_signed(static_cast<std::uint32_t>(first)));
}

/// random_bits at places with these low halves, and the high half of `first`.
Tensor random_words(std::uint64_t seed, std::int64_t first, const Tensor& low) {
  const Position start = position_of(static_cast<std::uint64_t>(first));
  const Tensor bits = low.add(as_signed(static_cast<std::uint32_t>(seed)));
  folded(bits, 16).mul_(as_signed(0x7feb352dU));
  bits.bitwise_xor_(
      as_signed(static_cast<std::uint32_t>(seed >> 32U) + (start.high * 0x9e3779b9U)));
  return folded(folded(bits, 15).mul_(as_signed(0x846ca68bU)), 16);
}

Tensor packed_values(const Pattern& pattern, std::int64_t first, const Tensor& low) {
  const std::int64_t width = 32U >> pattern.shift;
  const Tensor fields = random_words(pattern.seed, first, shifted_right(low, pattern.shift))
                            .bitwise_right_shift_(low.mul(width).bitwise_and_(31))
                            .bitwise_and_((1U << static_cast<unsigned>(width)) - 1);
  const Tensor values = fields.to(at::kFloat).mul_(2 * pattern.step).add_(pattern.step - 1);
  values.view(at::kInt).bitwise_and_(as_signed(pattern.mask));
  return values;
}

/// pattern_value.
Tensor pattern_values(const Pattern& pattern, std::int64_t first, std::int64_t count,
                      at::Device place) {
  const at::ScalarType real = pattern.wide ? at::kDouble : at::kFloat;
  const Tensor low = low_indices(first, count, place);
  if (pattern.shape == Shape::packed) return packed_values(pattern, first, low);
  const Tensor bits = random_words(pattern.seed, first, low);
  const Tensor sign = bits.bitwise_and(1).mul_(2).sub_(1).to(real);
  if (pattern.shape == Shape::integers) {
    const Tensor present = shifted_right(bits, 4).lt(as_signed(pattern.density));
    const Tensor size = shifted_right(bits, 1).bitwise_and_(as_signed(pattern.mask)).add_(1);
    return sign.mul_(pattern.step).mul_(size.mul_(present).to(real));
  }
  const int odd = pattern.shape == Shape::uniform ? 1 : 0;
  Tensor steps = shifted_right(bits, pattern.shift).bitwise_or_(pattern.wide ? 0 : odd).to(real);
  if (pattern.wide) {
    const Tensor more = shifted_right(random_words(~pattern.seed, first, low), 3);
    steps.add_(more.bitwise_or_(odd).to(real), 0x1p-29);
  }
  steps.mul_(pattern.step);
  if (pattern.shape == Shape::banded) return steps.add_(1.25).mul_(sign);
  steps.mul_(sign);
  if (!pattern.wide) steps.view(at::kInt).bitwise_and_(as_signed(pattern.mask));
  return steps;
}

/// MemoryPattern::word.
Tensor pattern_words(const MemoryPattern& pattern, std::int64_t first, std::int64_t count,
                     at::Device place) {
  using enum MemoryPattern::Kind;
  const auto options = at::TensorOptions(place).dtype(at::kLong);
  if (pattern.kind == solid)
    return at::full({1}, as_signed(pattern.word(0)), options).expand({count});
  Tensor words = at::arange(count, options).add_(first);
  if (pattern.kind == address) words.mul_(8);
  if (pattern.kind != address) words.add_(as_signed(pattern.seed));
  if (pattern.kind == walking)
    words = at::full({1}, 1, options).bitwise_left_shift(words.bitwise_and_(63));
  if (pattern.kind == random) {
    folded(words, 30).mul_(as_signed(std::uint64_t{0xbf58476d1ce4e5b9}));
    folded(folded(words, 27).mul_(as_signed(std::uint64_t{0x94d049bb133111eb})), 31);
  }
  return pattern.flipped == 0 ? words : words.bitwise_xor_(as_signed(pattern.flipped));
}

void log_errors(const Tensor& log, std::int64_t first, const Tensor& wrong_bits) {
  const Tensor places = wrong_bits.nonzero().flatten();
  const auto before = log[0].item<std::int64_t>();
  log[0].add_(places.numel());
  const std::int64_t room = std::min(extent(most_logged_errors) - before, places.numel());
  if (room <= 0) return;
  const Tensor entries = log.narrow(0, 1 + (2 * before), 2 * room).view({room, 2});
  entries.select(1, 0).copy_(places.narrow(0, 0, room) + first);
  entries.select(1, 1).copy_(wrong_bits.index_select(0, places.narrow(0, 0, room)));
}

/// Indices are made once and outside any timer, so the host's own code makes them.
template <class Index, class Make>
Kernel from_host(TorchDevice& device, View out, Make make) {
  return {.launch = [&device, out, make] {
    constexpr std::size_t piece = std::size_t{1} << 20U;
    for (std::size_t first = 0; first < out.count; first += piece) {
      std::vector<Index> indices(std::min(piece, out.count - first));
      for (std::size_t i = 0; i < indices.size(); ++i)
        indices[i] = static_cast<Index>(make(first + i));
      device.upload(std::as_bytes(std::span(indices)), out.slice(first, indices.size()));
    }
  }};
}

}  // namespace

Kernel prepare_fill(TorchDevice& device, const problem::Fill& fill) {
  return {
      .launch = [out = device.tensor(fill.out), pattern = fill.pattern, piece = device.piece()] {
        for (std::int64_t first = 0; first < out.numel(); first += piece) {
          const Tensor part = out.slice(0, first, first + piece);
          part.copy_(pattern_values(pattern, first, part.numel(), out.device()));
        }
      }};
}

Kernel prepare_permutation(TorchDevice& device, const problem::FillPermutation& fill) {
  return from_host<std::int64_t>(
      device, fill.out,
      [order = Permutation(fill.out.count, fill.seed)](std::size_t i) { return order.forward(i); });
}

Kernel prepare_bins(TorchDevice& device, const problem::FillBins& fill) {
  return from_host<std::int32_t>(
      device, fill.out, [pattern = fill.pattern](std::size_t i) { return pattern.bin(i); });
}

Tensor block_digests(const TorchDevice& device, const Tensor& bytes) {
  constexpr auto block = static_cast<std::int64_t>(digest_block_bytes);
  const Tensor out =
      at::empty({extent(digest_blocks(bytes.nbytes()))}, bytes.options().dtype(at::kLong));
  const Tensor offsets = at::arange(1, (block / 8) + 1, out.options())
                             .mul_(as_signed(std::uint64_t{0x9e3779b97f4a7c15}));
  // Sums each row of words. A row is one block.
  const auto sums_of = [&](const Tensor& words) {
    const Tensor terms = words + offsets.narrow(0, 0, words.size(1));
    return folded(folded(terms, 32).mul_(as_signed(std::uint64_t{0xd6e8feb86659fd93})), 32).sum(1);
  };
  const std::int64_t piece = 8 * device.piece() / block;
  const std::int64_t whole = bytes.numel() / block;
  for (std::int64_t first = 0; first < whole; first += piece) {
    const std::int64_t blocks = std::min(piece, whole - first);
    const Tensor part = bytes.narrow(0, first * block, blocks * block);
    out.narrow(0, first, blocks).copy_(sums_of(part.view(at::kLong).view({blocks, -1})));
  }
  if (const std::int64_t rest = bytes.numel() % block; rest > 0) {
    const Tensor padded = at::zeros({1, (rest + 7) / 8}, out.options());
    padded.view(-1).view(at::kByte).narrow(0, 0, rest).copy_(bytes.narrow(0, whole * block, rest));
    out.narrow(0, whole, 1).copy_(sums_of(padded));
  }
  return out;
}

Kernel prepare_digest(TorchDevice& device, const problem::Digest& digest) {
  return {.launch = [&device, in = device.bytes_of(digest.in), out = device.tensor(digest.out)] {
    out.copy_(block_digests(device, in));
  }};
}

Kernel prepare_march(TorchDevice& device, const problem::March& march) {
  return {.launch = [march, data = device.tensor(march.data), piece = device.piece(),
                     log = march.log.count > 0 ? device.tensor(march.log) : Tensor()] {
    const std::int64_t pieces = (data.numel() + piece - 1) / piece;
    for (std::int64_t i = 0; i < pieces; ++i) {
      const std::int64_t first = piece * (march.descending ? pieces - 1 - i : i);
      const Tensor part = data.slice(0, first, first + piece);
      if (march.expect.kind != MemoryPattern::Kind::none) {
        const Tensor wrong_bits =
            part.bitwise_xor(pattern_words(march.expect, first, part.numel(), data.device()));
        if (wrong_bits.count_nonzero().item<std::int64_t>() > 0) log_errors(log, first, wrong_bits);
      }
      if (march.write.kind != MemoryPattern::Kind::none)
        part.copy_(pattern_words(march.write, first, part.numel(), data.device()));
    }
  }};
}

}  // namespace hotsoak::aten
