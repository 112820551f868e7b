#include "run/worker/output_ring.hpp"

#include <fmt/format.h>

#include <algorithm>

#include "model/case_error.hpp"

namespace hotsoak {
namespace {

/// Each slot is aligned as a buffer is, which a library's choice of kernel relies on.
std::size_t slot_bytes(View output) {
  constexpr std::size_t alignment = 256;
  return (output.bytes() + alignment - 1) / alignment * alignment;
}

}  // namespace

std::size_t OutputRing::most_slots(Device& device, const Job& job) {
  if (job.launch_kind() != LaunchKind::overwrites || !job.launch_into()) return 0;
  // A ring would push the arrays out of the cache whose rate was asked for.
  if (job.details().flag("fits_cache")) return 0;
  const Bytes budget = std::min(mebibytes(512), Bytes{device.free_memory().count / 4});
  return std::max<std::size_t>(budget.count / slot_bytes(job.output()), 1);
}

OutputRing::OutputRing(Device& device, const Job& job, std::size_t slots)
    : device_(&device),
      verified_(job.output()),
      launch_into_(job.launch_into()),
      slots_(slots),
      stride_(slot_bytes(verified_) / size_of(verified_.type)),
      array_(allocate_array(device, slots * stride_, verified_.type)),
      golden_(device, {array_.view}, stride_ * parts_in(verified_.type)) {}

void OutputRing::launch() const {
  for (std::size_t index = 0; index < slots_; ++index) launch_into_(slot(index));
}

void OutputRing::adopt() {
  std::vector<std::byte> right(verified_.bytes());
  device_->download(verified_, right);
  std::vector<std::byte> found(right.size());
  for (std::size_t index = 0; index < slots_; ++index) {
    device_->download(slot(index), found);
    if (found != right) {
      throw CaseError(
          Outcome::wrong,
          fmt::format("launch {} of the graph's first sample differs from the verified result",
                      index + 1));
    }
  }
  golden_.adopt();
}

}  // namespace hotsoak
