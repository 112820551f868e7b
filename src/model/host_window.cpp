#include "model/host_window.hpp"

#include <algorithm>
#include <array>

#include "model/facts.hpp"

namespace hotsoak {
namespace {

bool is_uneventful(const HostWindow& window) {
  return window.parts.empty() && window.logged_gpu_errors.empty() &&
         window.logged_host_errors.empty();
}

/// Virtual functions come and go with the jobs that use them.
std::vector<HostPart> parts_in(const Inventory& system) {
  using enum HostPart::Kind;
  std::vector<HostPart> parts;
  for (const Fields& row : system.table("rdma_ports")) {
    if (const auto one = facts_in<PortFacts>(row); !one.virtual_function)
      parts.push_back(
          {port, one.name, one.is_up(), one.is_up() ? one.rate_gbps : 0, counts_in(one.errors)});
  }
  for (const Fields& row : system.table("pci_devices")) {
    // An idle GPU narrows its link to save power, and its own sensors watch it.
    if (const auto one = facts_in<PciFacts>(row); !one.virtual_function)
      parts.push_back({pci_device, one.pci_address, !one.unreachable,
                       one.is_gpu() ? 0 : one.link_width.value_or(0), counts_in(one.errors)});
  }
  for (const Fields& row : system.table("memory_controllers")) {
    const auto one = facts_in<MemoryControllerFacts>(row);
    parts.push_back({memory_controller, one.name, true, 0, counts_in(one.errors)});
  }
  return parts;
}

}  // namespace

std::span<const std::string_view> names_of(HostPart::Kind /*any*/) {
  static constexpr std::array<std::string_view, 3> names{"port", "pci_device", "memory_controller"};
  return names;
}

HostChanges::HostChanges(const Inventory& at_start) {
  for (const HostPart& part : parts_in(at_start)) latest_[{part.kind, part.name}] = part;
}

std::optional<HostWindow> HostChanges::add(const Inventory& seen, Seconds now) {
  if (is_uneventful(open_)) start_ = open_.until;
  open_.until = now;
  // A reading of the kernel log alone says nothing about the parts.
  if (seen.tables.contains("rdma_ports")) {
    std::map<Key, HostPart> present;
    for (const HostPart& part : parts_in(seen)) present[{part.kind, part.name}] = part;
    for (auto& [key, last] : latest_) {
      const auto found = present.find(key);
      add_part(found != present.end() ? found->second : HostPart{key.first, key.second, false},
               last);
    }
  }
  for (const auto& [table, rows] : {std::pair{"logged_gpu_errors", &open_.logged_gpu_errors},
                                    {"logged_host_errors", &open_.logged_host_errors}}) {
    for (const Fields& row : seen.table(table)) {
      const auto message = facts_in<KernelMessage>(row);
      note(message.key());
      const auto same = std::ranges::find(*rows, message.key(), [](const Fields& other) {
        return facts_in<KernelMessage>(other).key();
      });
      if (same == rows->end()) {
        rows->push_back(row);
      } else {
        same->set("count", static_cast<std::int64_t>(same->real("count") + message.count));
      }
    }
  }
  constexpr Seconds longest{30};
  return has_news_ || now - start_ >= longest ? take() : std::nullopt;
}

void HostChanges::add_part(HostPart now, HostPart& last) {
  std::map<std::string, double> rises;
  for (const auto& [counter, total] : now.errors) {
    // A total that falls was reset, which tells nothing.
    if (total > last.errors[counter]) rises[counter] = total - last.errors[counter];
    last.errors[counter] = total;
  }
  const bool has_changed = now.is_up != last.is_up || now.capacity != last.capacity;
  if (!has_changed && rises.empty()) return;
  last.is_up = now.is_up;
  last.capacity = now.capacity;
  has_news_ |= has_changed;
  const auto earlier = std::ranges::find(open_.parts, now.name, &HostPart::name);
  now.errors.clear();
  if (earlier != open_.parts.end()) {
    now.errors = earlier->errors;
    open_.parts.erase(earlier);
  }
  for (const auto& [counter, rise] : rises) {
    now.errors[counter] += rise;
    note(now.name + ' ' + counter);
  }
  open_.parts.push_back(std::move(now));
}

void HostChanges::note(std::string event) {
  has_news_ |= known_events_.insert(std::move(event)).second;
}

std::optional<HostWindow> HostChanges::take() {
  has_news_ = false;
  if (is_uneventful(open_)) return std::nullopt;
  open_.length = open_.until - start_;
  return std::exchange(open_, {.until = open_.until});
}

}  // namespace hotsoak
