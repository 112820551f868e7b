#include "workloads/job.hpp"

#include "device/digest.hpp"
#include "workloads/stored.hpp"

#include <fmt/format.h>

namespace hotsoak {

Job::Job(JobContext context)
    : context_(std::move(context)), checker_(context_.info->cpus, context_.progress) {}

std::uint64_t Job::seed(std::uint64_t input) const { return derive_seed(context_.seed, input); }

View Job::allocate(std::size_t count, DType type) {
  const Scratch array = allocate_array(*context_.device, count, type);
  buffers_.push_back(array.buffer);
  allocated_.count += array.view.bytes();
  context_.progress();
  return array.view;
}

void Job::add_kernel(const problem::Problem& problem) {
  add_kernel(context_.device->prepare(problem));
}

void Job::add_kernel(Kernel kernel) {
  details_.merge(kernel.details);
  kernels_.push_back(std::move(kernel));
}

void Job::run_once(const problem::Problem& problem) const {
  context_.device->prepare(problem).launch();
}

void Job::fill(View target, const Pattern& pattern) const {
  run_once(problem::Fill{.out = target.parts(), .pattern = pattern});
}

void Job::zero(View target) const { context_.device->set_bytes(target, std::byte{0}); }

void Job::poison(View target) const { context_.device->set_bytes(target, std::byte{0xff}); }

void Job::store(View target, std::span<const double> values) const {
  std::vector<std::byte> bytes(target.bytes());
  encode(target.type, values, bytes);
  context_.device->upload(bytes, target);
}

Source Job::stored(View array) const { return stored_on(*context_.device, array); }

std::vector<std::uint64_t> Job::digests_of(View array) const { return digests_on(device(), array); }

std::vector<std::uint64_t> digests_on(Device& device, View array) {
  std::vector<std::uint64_t> digests(digest_blocks(array.bytes()));
  const Scratch on_device = allocate_array(device, digests.size(), DType::i64);
  device.prepare(problem::Digest{.in = array, .out = on_device.view}).launch();
  device.download(on_device.view, std::as_writable_bytes(std::span(digests)));
  return digests;
}

void flip_bit(Device& device, View element, std::size_t bit) {
  std::vector<std::byte> bytes(element.bytes());
  device.download(element, bytes);
  bytes.at(bit / 8) ^= std::byte{1} << (bit % 8);
  device.upload(bytes, element);
}

Source stored_on(Device& device, View array) {
  return [device = &device, parts = array.parts()](std::size_t first, std::span<double> values) {
    const View wanted = parts.slice(first, values.size());
    std::vector<std::byte> bytes(wanted.bytes());
    device->download(wanted, bytes);
    decode(wanted.type, bytes, values);
  };
}

bool Job::note_if_cached(Bytes arrays) {
  const bool fits = arrays.real() < 4 * context_.info->cache.real();
  if (fits) note("fits_cache", true);
  return fits;
}

void Job::warn_if_cached() {
  if (note_if_cached(allocated_))
    warn_of_rate(fmt::format(
        "its {} is under four times the {} of cache, so the rate partly measures the cache",
        format_bytes(allocated_), format_bytes(context_.info->cache)));
}

}  // namespace hotsoak
