#include "model/health_state.hpp"

#include <algorithm>
#include <ranges>

#include "model/facts.hpp"

namespace hotsoak {
namespace {

std::vector<KnownPart> working_parts(const Inventory& system, UtcTime now) {
  using enum KnownPart::Kind;
  std::vector<KnownPart> parts;
  for (const Fields& row : system.table("gpus")) {
    if (row.has("fault")) continue;
    parts.push_back({gpu, row.text_or_empty("name"), row.text_or_empty("model"),
                     row.text_or_empty("serial"), row.text_or_empty("uuid"),
                     row.text_or_empty("pci_address"),
                     facts_in<DeviceFacts>(row).nvlinks_active.value_or(0)});
  }
  for (const Fields& row : system.table("rdma_ports")) {
    if (const auto one = facts_in<PortFacts>(row); one.is_up() && !one.virtual_function)
      parts.push_back({port, one.name, one.board, "", "", one.pci_address, one.rate_gbps});
  }
  for (const Fields& row : system.table("pci_devices")) {
    if (const auto one = facts_in<PciFacts>(row); one.is_needed() && !one.unreachable)
      parts.push_back(
          {pci_device, one.kind, one.id, "", "", one.pci_address, one.link_width.value_or(0)});
  }
  for (KnownPart& part : parts) part.seen = utc_text(now);
  return parts;
}

/// A GPU's name is a number that shifts when another GPU is lost.
bool is_in_same_place(const KnownPart& one, const KnownPart& other) {
  if (one.kind != other.kind) return false;
  if (one.kind == KnownPart::Kind::port) return one.name == other.name;
  return (!one.uuid.empty() && one.uuid == other.uuid) ||
         (!one.pci_address.empty() && one.pci_address == other.pci_address);
}

/// The best that each place has had.
std::vector<KnownPart> best_known(const HealthState& state) {
  std::vector<KnownPart> known = state.lacking;
  for (const KnownPart& part : state.parts) {
    const auto is_it = [&](const KnownPart& other) { return is_in_same_place(part, other); };
    if (std::ranges::none_of(state.lacking, is_it)) known.push_back(part);
  }
  return known;
}

std::vector<KnownPart> lacking_from(std::span<const KnownPart> present,
                                    std::span<const KnownPart> known) {
  std::vector<KnownPart> lacking;
  for (const KnownPart& part : known) {
    const auto found = std::ranges::find_if(
        present, [&](const KnownPart& other) { return is_in_same_place(part, other); });
    const auto is_alike = [&](const KnownPart& other) {
      return other.kind == part.kind && other.model == part.model;
    };
    // A card can get another address at boot, and a cable can move to another port.
    const bool is_lacking =
        found == present.end()
            ? std::ranges::count_if(present, is_alike) < std::ranges::count_if(known, is_alike)
            : is_alike(*found) && found->capacity < part.capacity;
    if (is_lacking) lacking.push_back(part);
  }
  return lacking;
}

/// Joins stretches that are short, so that frequent checks keep a bounded number.
void remember(PastErrors latest, std::vector<PastErrors>& errors) {
  constexpr Seconds shortest{15};
  const auto newest_first = std::views::reverse(errors);
  const auto last = std::ranges::find(newest_first, latest.part, &PastErrors::part);
  if (last != newest_first.end() && last->ago + last->length < shortest) {
    latest.length = last->ago + last->length;
    for (const auto& [counter, count] : last->counts) latest.counts[counter] += count;
    errors.erase(std::prev(last.base()));
  }
  errors.push_back(std::move(latest));
}

double count_in(const std::map<std::string, double>& counts, const std::string& counter) {
  return counts.contains(counter) ? counts.at(counter) : 0;
}

/// Ports and PCI devices list only the counters that are above zero.
void count_errors(const std::string& part, CounterTotals now, bool lists_zeros,
                  HealthState& state) {
  const auto [known, is_new] = state.totals.try_emplace(part, now);
  if (is_new) return;
  const CounterTotals& before = known->second;
  PastErrors latest{.part = part, .length = before.ago};
  for (const auto& [counter, total] : now.counts) {
    const bool has_other_links = now.links != before.links && counter.starts_with("nvlink");
    if (has_other_links || (lists_zeros && !before.counts.contains(counter))) continue;
    // A total falls when it is reset, and when a reading fails. After the latter it comes back,
    // which must not look like new errors.
    const double earlier = count_in(before.before_fall, counter);
    const double start = std::max(count_in(before.counts, counter), total >= earlier ? earlier : 0);
    if (total > start) latest.counts[counter] = total - start;
  }
  for (const auto& [counter, total] : before.counts) {
    if (count_in(now.counts, counter) < total) now.before_fall[counter] = total;
  }
  known->second = std::move(now);
  if (!latest.counts.empty()) remember(std::move(latest), state.errors);
}

void grow_older(HealthState& state, UtcTime now) {
  // A clock that was set back must not make errors younger.
  const Seconds passed = std::max(now - std::exchange(state.time, now), Seconds{});
  for (auto& [part, totals] : state.totals) totals.ago += passed;
  for (PastErrors& past : state.errors) past.ago += passed;
  std::erase_if(state.errors, [](const PastErrors& past) { return past.ago > error_memory; });
}

}  // namespace

std::span<const std::string_view> names_of(KnownPart::Kind /*any*/) {
  static constexpr std::array<std::string_view, 3> names{"gpu", "port", "pci_device"};
  return names;
}

std::map<std::string, CounterTotals> counter_totals(const Inventory& system) {
  std::map<std::string, CounterTotals> totals;
  for (const Fields& row : system.table("gpus")) {
    if (const auto gpu = facts_in<DeviceFacts>(row); !gpu.errors.empty() && row.has("uuid"))
      totals[row.text_or_empty("uuid")] = {.counts = counts_in(gpu.errors),
                                           .links = gpu.nvlinks_active.value_or(0)};
  }
  for (const Fields& row : system.table("rdma_ports")) {
    if (const auto port = facts_in<PortFacts>(row); !port.virtual_function)
      totals[port.name].counts = counts_in(port.errors);
  }
  for (const Fields& row : system.table("pci_devices")) {
    if (const auto device = facts_in<PciFacts>(row); !device.virtual_function)
      totals[device.pci_address].counts = counts_in(device.errors);
  }
  for (const Fields& row : system.table("memory_controllers")) {
    const auto controller = facts_in<MemoryControllerFacts>(row);
    totals[controller.name].counts = counts_in(controller.errors);
  }
  return totals;
}

HealthState state_after(HealthState state, const Inventory& system, UtcTime now) {
  const std::string boot_id = facts_in<HostFacts>(system.facts).boot_id;
  if (std::exchange(state.boot_id, boot_id) != boot_id) {
    state.totals.clear();
    state.errors.clear();
  }
  grow_older(state, now);

  const std::vector<KnownPart> known = best_known(state);
  state.parts = working_parts(system, now);
  state.lacking = lacking_from(state.parts, known);

  for (const auto& [part, totals] : counter_totals(system)) {
    const bool is_gpu = std::ranges::count(state.parts, part, &KnownPart::uuid) > 0;
    count_errors(part, totals, is_gpu, state);
  }
  return state;
}

}  // namespace hotsoak
