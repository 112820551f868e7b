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

GoldenOutput::GoldenOutput(Device& device, View output)
    : device_(&device),
      output_(output.parts()),
      digests_(allocate_array(device, digest_blocks(output.bytes()), DType::i64)),
      kernel_(device.prepare(problem::Digest{.in = output, .out = digests_.view})) {}

void GoldenOutput::adopt() {
  golden_ = digest();
  // Check the digest kernel on two blocks. If it did nothing, every sample would look correct.
  for (const std::size_t block : {std::size_t{0}, golden_.size() - 1}) {
    if (golden_[block] != digest_on_host(download_block(block))) {
      throw CaseError(
          Outcome::wrong,
          fmt::format("the device's digest of block {} differs from the host's", block));
    }
  }
}

void GoldenOutput::require_repeat(const std::function<std::string()>& sample_name,
                                  const std::function<void()>& recompute) {
  const auto download = [&](std::span<const std::size_t> listed) {
    Blocks bad;
    for (const std::size_t block : listed) bad.emplace(block, download_block(block));
    return bad;
  };
  require_adopted(digest(), sample_name, download, recompute);
}

void GoldenOutput::require_adopted(std::span<const std::uint64_t> found,
                                   const std::function<std::string()>& sample_name,
                                   const FetchBlocks& fetch_bad,
                                   const std::function<void()>& recompute) {
  if (std::ranges::equal(found, golden_)) return;
  std::vector<std::size_t> blocks;
  for (std::size_t block = 0; block < found.size(); ++block) {
    if (found[block] != golden_[block]) blocks.push_back(block);
  }
  const auto listed = std::span(blocks).first(std::min(blocks.size(), most_listed));
  std::string where;
  try {
    where = locate(fetch_bad(listed), recompute);
  } catch (const std::exception& error) {
    // The first answer was wrong, so the outcome stays `wrong` even if recomputing fails.
    where = fmt::format("recomputing failed: {}", error.what());
  }
  throw CaseError(
      Outcome::wrong,
      fmt::format("{} differs from the verified result in {} of {} (block {}{}); {}", sample_name(),
                  blocks.size(), counted(found.size(), "block"), fmt::join(listed, ", "),
                  listed.size() < blocks.size() ? "..." : "", where));
}

void GoldenOutput::enqueue_digest() {
  device_->set_bytes(digests_.view, std::byte{0xff});
  kernel_.launch();
}

std::vector<std::uint64_t> GoldenOutput::digest() {
  std::vector<std::uint64_t> digests(digests_.view.count);
  enqueue_digest();
  device_->download(digests_.view, std::as_writable_bytes(std::span(digests)));
  return digests;
}

std::vector<std::byte> GoldenOutput::download_block(std::size_t block) {
  const std::size_t per_block = digest_block_bytes / size_of(output_.type);
  const std::size_t first = block * per_block;
  const View part = output_.slice(first, std::min(per_block, output_.count - first));
  std::vector<std::byte> bytes(part.bytes());
  device_->download(part, bytes);
  return bytes;
}

std::string GoldenOutput::locate(const Blocks& bad, const std::function<void()>& recompute) {
  recompute();

  const std::size_t size = size_of(output_.type);
  std::vector<std::string> flips;
  for (const auto& [block, bytes] : bad) {
    const std::vector<std::byte> good = download_block(block);
    if (digest_on_host(good) != golden_[block]) continue;
    for (std::size_t at = 0; at < good.size() && flips.size() < most_listed; at += size) {
      if (const std::uint64_t bits = word_at(good, at, size) ^ word_at(bytes, at, size)) {
        flips.push_back(
            fmt::format("element {} bits {:#x}", ((block * digest_block_bytes) + at) / size, bits));
      }
    }
  }
  if (flips.empty()) return "recomputing did not show which elements";
  return fmt::format("wrong: {}{}", fmt::join(flips, ", "),
                     flips.size() == most_listed ? "..." : "");
}

}  // namespace hotsoak
