#include "run/worker/span_queue.hpp"

#include <algorithm>
#include <array>

#include "device/digest.hpp"

namespace hotsoak {
namespace {

constexpr std::size_t most_kept = KeepMismatchedBlocks::most_kept;

std::size_t bytes_to_keep(View output) {
  return std::min(digest_blocks(output.bytes()), most_kept) *
         std::min(output.bytes(), digest_block_bytes);
}

}  // namespace

SpanQueue::SpanQueue(Device& device, RunsAhead& ahead, GoldenOutput& golden, std::size_t capacity)
    : device_(&device),
      golden_(&golden),
      golden_digests_(allocate_array(device, golden.adopted().size(), DType::i64)),
      log_(allocate_array(device, 1 + most_kept, DType::i64)),
      kept_(allocate_array(device, bytes_to_keep(golden.output()), DType::fp8)) {
  device.set_bytes(log_.view, std::byte{0});
  device.upload(std::as_bytes(golden.adopted()), golden_digests_.view);
  while (ring_.size() < capacity) ring_.push_back(ahead.make_queued_span(golden.digests().count));
}

void SpanQueue::push(std::size_t step, const std::function<void()>& launches,
                     const std::function<void()>& before_digest) {
  QueuedSpan& span = *ring_[pushed_++ % ring_.size()];
  span.enqueue_timed(launches);
  before_digest();
  golden_->enqueue_digest(step);
  const View digests = golden_->digests();
  span.enqueue_report({.output = golden_->output(step),
                       .digests = digests,
                       .golden = golden_digests_.view.slice(step * digests.count, digests.count),
                       .log = log_.view,
                       .kept = kept_.view});
}

Seconds SpanQueue::pop(std::size_t step, const GoldenOutput::Diagnosis& diagnosis) {
  QueuedSpan& span = *ring_[popped_++ % ring_.size()];
  const std::span found = span.await_digests();
  golden_->require_adopted(
      step, found, [&](auto /*listed*/) { return kept_blocks(found); }, diagnosis);
  return span.time();
}

GoldenOutput::Blocks SpanQueue::kept_blocks(std::span<const std::uint64_t> found) const {
  std::array<std::uint64_t, 1 + most_kept> log{};
  device_->download(log_.view, std::as_writable_bytes(std::span(log)));
  GoldenOutput::Blocks blocks;
  for (std::size_t place = 0; place < std::min<std::size_t>(log[0], most_kept); ++place) {
    const std::size_t block = log.at(1 + place);
    if (block >= found.size() || place >= found.size()) continue;
    std::vector<std::byte> bytes(
        std::min(digest_block_bytes, golden_->output().bytes() - (block * digest_block_bytes)));
    device_->download(kept_.view.slice(place * digest_block_bytes, bytes.size()), bytes);
    // If the digest differs, the saved block is from a later span.
    if (digest_on_host(bytes) == found[block]) blocks.emplace(block, std::move(bytes));
  }
  return blocks;
}

}  // namespace hotsoak
