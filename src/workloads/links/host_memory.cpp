#include "workloads/links/host_memory.hpp"

#include <fmt/format.h>
#include <fmt/ranges.h>

#include <algorithm>
#include <thread>

#include "model/case_error.hpp"
#include "platform/limits.hpp"
#include "platform/pages.hpp"
#include "platform/topology.hpp"

namespace hotsoak::links {

HostMemory place_on_host(Device& device, const DeviceInfo& info, Bytes size, int node,
                         bool pinned) {
  const auto place = std::ranges::find(info.numa_nodes, node, &NumaNode::number);
  if (place == info.numa_nodes.end() || place->memory == Bytes{})
    throw CaseError(Outcome::unsupported,
                    fmt::format("no NUMA node {} has memory for this process", node));
  if (const auto budget = memory_budget(SystemFiles())) require_memory(size, budget->free);
  struct Owner {
    explicit Owner(Bytes bytes) : pages(bytes) {}
    Pages pages;
    // Declared after the pages, so that they are unpinned before they are freed.
    Buffer pin;
  };
  const auto owner = std::make_shared<Owner>(size);
  const std::span<std::byte> bytes = owner->pages.bytes();
  const bool is_bound = owner->pages.bind_to(node);
  std::jthread([&] {
    // If memory cannot be bound, bind the thread: a page lands on the node of the CPU that first
    // touches it.
    if (!is_bound) bind_thread(place->cpus);
    std::ranges::fill(bytes, std::byte{0});
  }).join();
  if (pinned) owner->pin = device.paths().pin(bytes);

  const auto nodes = owner->pages.nodes();
  if (nodes && *nodes != std::set{node}) {
    throw CaseError(Outcome::not_run,
                    fmt::format("pages that were meant for NUMA node {} landed on {}; free some of "
                                "its memory, or allow this process to bind memory",
                                node, fmt::join(*nodes, " and ")));
  }
  const View words{
      .address = bytes.data(), .count = size.count / size_of(DType::i64), .type = DType::i64};
  View for_device = words;
  if (pinned) for_device.address = owner->pin.get();
  return {.on_host = words,
          .for_device = for_device,
          .confirmed = nodes.has_value() || info.numa_nodes.size() == 1,
          .owner = owner};
}

}  // namespace hotsoak::links
