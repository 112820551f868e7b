#include "run/worker/golden_output.hpp"

#include <fmt/format.h>
#include <fmt/ranges.h>

#include <algorithm>
#include <cstring>

#include "base/text.hpp"
#include "device/digest.hpp"
#include "model/case_error.hpp"

namespace hotsoak {
namespace {

/// How many blocks, and how many elements, a reason lists.
constexpr std::size_t most_listed = 4;

std::uint64_t word_at(std::span<const std::byte> bytes, std::size_t offset, std::size_t size) {
  std::uint64_t word = 0;
  std::memcpy(&word, &bytes[offset], std::min(size, bytes.size() - offset));
  return word;
}

}  // namespace

std::uint64_t digest_on_host(std::span<const std::byte> block) {
  constexpr std::size_t word = sizeof(std::uint64_t);
  std::uint64_t sum = 0;
  for (std::size_t at = 0; at < block.size(); at += word) {
    sum += digest_term(word_at(block, at, word), at / word);
  }
  return sum;
}

GoldenOutput::GoldenOutput(Device& device, std::vector<View> outputs, std::size_t period)
    : device_(&device),
      outputs_(std::move(outputs)),
      period_(period),
      digests_(allocate_array(device, digest_blocks(output().bytes()), DType::i64)),
      golden_(steps() * digests_.view.count) {
  for (const View& array : outputs_) {
    if (!kernels_.contains(array.address))
      kernels_[array.address] = device.prepare(problem::Digest{.in = array, .out = digests_.view});
  }
}

void GoldenOutput::adopt(std::size_t step) {
  const std::span golden = golden_of(step);
  std::ranges::copy(digest(step), golden.begin());
  if (step + 1 < steps()) return;
  // Check the digest kernel on two blocks. If it did nothing, every sample would look correct.
  for (const std::size_t block : {std::size_t{0}, golden.size() - 1}) {
    if (golden[block] != digest_on_host(download_block(step, block))) {
      throw CaseError(
          Outcome::wrong,
          fmt::format("the device's digest of block {} differs from the host's", block));
    }
  }
}

void GoldenOutput::require_repeat(std::size_t step, const Diagnosis& diagnosis) {
  const auto download = [&](std::span<const std::size_t> listed) {
    Blocks bad;
    for (const std::size_t block : listed) bad.emplace(block, download_block(step, block));
    return bad;
  };
  require_adopted(step, digest(step), download, diagnosis);
}

void GoldenOutput::require_adopted(std::size_t step, std::span<const std::uint64_t> found,
                                   const FetchBlocks& fetch_bad, const Diagnosis& diagnosis) {
  const std::span golden = golden_of(step);
  if (std::ranges::equal(found, golden)) return;
  std::vector<std::size_t> blocks;
  for (std::size_t block = 0; block < found.size(); ++block) {
    if (found[block] != golden[block]) blocks.push_back(block);
  }
  const auto listed = std::span(blocks).first(std::min(blocks.size(), most_listed));
  std::string where;
  Fields details;
  try {
    where = locate(step, fetch_bad(listed), diagnosis, details);
  } catch (const std::exception& error) {
    // The first answer was wrong, so the outcome stays `wrong` even if recomputing fails.
    where = fmt::format("recomputing failed: {}", error.what());
  }
  throw CaseError(
      fmt::format("{} differs from the verified result in {} of {} (block {}{}); {}",
                  diagnosis.name(), blocks.size(), counted(found.size(), "block"),
                  fmt::join(listed, ", "), listed.size() < blocks.size() ? "..." : "", where),
      details);
}

void GoldenOutput::enqueue_digest(std::size_t step) {
  device_->set_bytes(digests_.view, std::byte{0xff});
  kernels_.at(output(step).address).launch();
}

std::span<std::uint64_t> GoldenOutput::golden_of(std::size_t step) {
  return std::span(golden_).subspan(step * digests_.view.count, digests_.view.count);
}

std::vector<std::uint64_t> GoldenOutput::digest(std::size_t step) {
  std::vector<std::uint64_t> digests(digests_.view.count);
  enqueue_digest(step);
  device_->download(digests_.view, std::as_writable_bytes(std::span(digests)));
  return digests;
}

std::vector<std::byte> GoldenOutput::download_block(std::size_t step, std::size_t block) {
  const View array = output(step);
  const std::size_t per_block = digest_block_bytes / size_of(array.type);
  const std::size_t first = block * per_block;
  const View part = array.slice(first, std::min(per_block, array.count - first));
  std::vector<std::byte> bytes(part.bytes());
  device_->download(part, bytes);
  return bytes;
}

std::vector<GoldenOutput::WrongElement> GoldenOutput::wrong_elements(std::size_t step,
                                                                     const Blocks& bad) {
  const std::size_t size = size_of(output().type);
  std::vector<WrongElement> wrong;
  for (const auto& [block, bytes] : bad) {
    const std::vector<std::byte> good = download_block(step, block);
    if (digest_on_host(good) != golden_of(step)[block]) continue;
    for (std::size_t at = 0; at < good.size() && wrong.size() < most_listed; at += size) {
      if (const std::uint64_t bits = word_at(good, at, size) ^ word_at(bytes, at, size))
        wrong.push_back({.index = ((block * digest_block_bytes) + at) / size, .bits = bits});
    }
  }
  return wrong;
}

std::string GoldenOutput::locate(std::size_t step, const Blocks& bad, const Diagnosis& diagnosis,
                                 Fields& details) {
  diagnosis.recompute();
  const std::vector<WrongElement> wrong = wrong_elements(step, bad);
  if (wrong.empty()) return "recomputing did not show which elements";
  std::vector<std::string> flips;
  for (const auto& [index, bits] : wrong)
    flips.push_back(fmt::format("element {} bits {:#x}", index % period_, bits));
  std::string text = fmt::format("flipped: {}{}", fmt::join(flips, ", "),
                                 flips.size() == most_listed ? "..." : "");
  if (!diagnosis.author_of) return text;
  if (const auto cpu = diagnosis.author_of(output(step).slice(wrong.front().index, 1))) {
    details = {wrong_unit(*cpu)};
    text += fmt::format("; CPU {} computed {}", *cpu, wrong.size() == 1 ? "it" : "the first");
  }
  return text;
}

}  // namespace hotsoak
