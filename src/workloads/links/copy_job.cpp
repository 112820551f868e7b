// Setting a copy's ends up, and moving the data.

#include "workloads/links/copy_job.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <cmath>

#include "workloads/links/ends.hpp"
#include "workloads/links/options.hpp"
#include "workloads/links/slots.hpp"

namespace hotsoak::links {
namespace {

constexpr std::size_t word_bytes = size_of(DType::i64);

std::optional<Sharing> sharing_of(Far far) {
  if (far == Far::peer) return Sharing::peer;
  if (far == Far::nvshmem) return Sharing::nvshmem;
  return far == Far::fabric ? std::optional(Sharing::fabric) : std::nullopt;
}

View words_at(const Buffer& buffer, std::size_t count) {
  return {.address = buffer.get(), .count = count, .type = DType::i64};
}

std::size_t slots_for(const JobContext& context, const std::vector<Leg>& legs, std::size_t least) {
  const Bytes each{moved_bytes(context.params).count * legs.size()};
  std::size_t wanted = std::max(context.params.count("passes"), least);
  // NVSHMEM's heap has 1 GiB where it cannot grow.
  if (legs.back().far == Far::nvshmem)
    wanted = std::clamp<std::size_t>(mebibytes(768).count / each.count, 1, wanted);
  return agree_on_slots(context, wanted, each);
}

}  // namespace

Leg host_leg(const Fields& params, bool writes) {
  return {.far = params.text_or_empty("host_memory") == "pageable" ? Far::pageable : Far::pinned,
          .writes = writes,
          .numa_node = number_in(params, "numa_node")};
}

Leg peer_leg(const Fields& params, const DeviceInfo& device, bool writes) {
  if (!device.is_gpu())
    return {.far = Far::pageable, .writes = writes, .numa_node = number_in(params, "dst_numa")};
  return {.far = params.text_or_empty("transport") == "nvshmem" ? Far::nvshmem : Far::peer,
          .writes = writes};
}

Leg remote_leg(const Fields& params, Far far) {
  return {.far = far,
          .writes = params.text("direction") == "write",
          .numa_node = number_in(params, "dst_numa")};
}

CopyJob::CopyJob(const JobContext& context, const std::vector<Leg>& legs, std::size_t least_slots)
    : Job(context),
      words_(moved_bytes(params()).count / word_bytes),
      slots_(slots_for(context, legs, least_slots)),
      log_(allocate(error_log_words, DType::i64)) {
  // One array holds this device's end of every leg, so that one digest covers them.
  const std::size_t all_words = slots_ * words_ * legs.size();
  SharedMemory shared;
  View own;
  if (const auto sharing = sharing_of(legs.back().far)) {
    shared =
        device().paths().share(*sharing, {all_words * word_bytes},
                               legs.back().numa_node.value_or(near_node(device_info())), team());
    owned_ = {shared.own, shared.far};
    own = words_at(shared.own, all_words);
  } else if (team().leads()) {
    own = allocate(all_words, DType::i64);
  }

  std::string path;
  for (const Leg& leg : legs) {
    const std::size_t first_word = slots_ * words_ * ways_.size();
    Way& way = ways_.emplace_back(
        Way{.leg = leg,
            .pattern = {.kind = MemoryPattern::Kind::random, .seed = seed(ways_.size())},
            .slots_used = std::min(params().count("passes"), slots_)});
    const std::string name = connect(way, own, shared, first_word);
    if (name != path) path += (path.empty() ? "" : "; ") + name;
    // A destination's slots that no pass uses keep the right words too.
    for (const End& end : way.ends) {
      if (!end.receives || least_slots > 1) fill_end(end, way.pattern, slots_);
    }
  }

  set_output(team().leads() ? own : followers_output(own));
  if (!team().leads()) return;
  ticks_ = allocate(probe_operations + 2, DType::i64);
  for (std::size_t leg = 0; leg < ways_.size(); ++leg) {
    for (std::size_t slot = 0; slot < slots_; ++slot) add_kernel(mover(leg, slot, 0, words_));
  }
  describe(path);
}

View CopyJob::followers_output(View own) {
  if (ways_.back().ends.front().on_host) return allocate(2, DType::i64);
  // The first leg may stay within rank 0.
  return ways_.front().ends.empty() ? own.slice(own.count / 2, own.count / 2) : own;
}

void CopyJob::describe(std::string path) {
  if (device_info().is_gpu() && ways_.size() == 2 && ways_.back().leg.far == Far::pageable)
    warn_of_rate(
        "a copy to pageable memory blocks the host, so the two directions ran one after the other");
  if (device_info().is_gpu() && team().ranks() != nullptr && device_info().cpus.size() < 2)
    warn("this rank has one CPU, which the network's threads must share; bind it to more");
  if (const Ranks* ranks = team().ranks()) {
    note("far_end", ranks->name_of(1));
    note("same_host", ranks->hosts() == 1);
    if (ranks->hosts() == 1) path += ", with both ranks on one host";
    if (ranks->hosts() == 1) warn("both ranks are on one host, so no network was measured");
  }
  note("path", device_info().is_gpu() ? path : "CPU only: " + path);
}

HostMemory CopyJob::host_memory(std::optional<int> node, bool pinned, std::size_t slots) {
  HostMemory memory = place_on_host(device(), device_info(), {slots * words_ * word_bytes},
                                    node.value_or(near_node(device_info())), pinned);
  owned_.push_back(memory.owner);
  if (!memory.confirmed) warn("the kernel does not say which NUMA node the host's pages are on");
  return memory;
}

std::string CopyJob::connect(Way& way, View own, const SharedMemory& shared,
                             std::size_t first_word) {
  const Leg& leg = way.leg;
  if (team().leads()) {
    way.near = own.slice(first_word, slots_ * words_);
    way.ends.push_back({.words = way.near, .on_host = false, .receives = !leg.writes});
  }
  if (leg.far == Far::window) return connect_window(way);
  if (sharing_of(leg.far)) {
    if (!team().leads())
      way.ends.push_back({.words = own.slice(first_word, slots_ * words_),
                          .on_host = leg.far == Far::fabric,
                          .receives = leg.writes});
    if (team().leads())
      way.far = words_at(shared.far, own.count).slice(first_word, slots_ * words_);
    const Peer* peer = team().ranks() == nullptr ? chosen_peer(params(), device_info()) : nullptr;
    return peer == nullptr
               ? shared.path
               : fmt::format("{}, to {} over {}", shared.path, peer->name,
                             peer->route.empty() ? "PCIe or an untraced link" : peer->route);
  }
  if (!team().leads()) return "";
  const HostMemory memory =
      host_memory(leg.numa_node, leg.far == Far::pinned, leg.writes ? slots_ : 1);
  way.far = memory.for_device;
  way.ends.push_back({.words = memory.on_host, .on_host = true, .receives = leg.writes});
  const std::string_view kind = leg.far == Far::pinned ? "pinned " : "pageable ";
  return fmt::format("{}host memory on NUMA node {}", device_info().is_gpu() ? kind : "",
                     leg.numa_node.value_or(near_node(device_info())));
}

std::string CopyJob::connect_window(Way& way) {
  const bool is_staged = device_info().is_gpu();
  HostMemory memory;
  if (!team().leads()) {
    memory = host_memory(way.leg.numa_node, true, way.leg.writes ? slots_ : 1);
    way.ends.push_back({.words = memory.on_host, .on_host = true, .receives = way.leg.writes});
  } else if (is_staged) {
    const HostMemory staging = host_memory(number_in(params(), "src_numa"), true, 1);
    way.far = staging.for_device;
    way.staged = staging.on_host;
  }
  // Find any earlier failure now. The next call waits for both ranks, and would hang.
  team().barrier();
  way.window = team().ranks()->expose({memory.on_host.address, memory.on_host.bytes()});
  team().at_dismissal([window = way.window, pages = memory.owner] { window->close(); });
  return fmt::format("MPI one-sided operations on the other rank's host memory{}",
                     is_staged ? ", staged through pinned memory here" : "");
}

Kernel CopyJob::mover(std::size_t leg, std::size_t slot, std::size_t first_word,
                      std::size_t words) const {
  const Way& way = ways_[leg];
  const bool writes = way.leg.writes;
  const View near = slot_of(way.near, slot).slice(first_word, words);
  Kernel copy{.launch = [] {}};
  if (way.far.address != nullptr) {
    const View far = slot_of(way.far, slot).slice(first_word, words);
    const auto [in, out] = writes ? std::pair(near, far) : std::pair(far, near);
    const problem::Remote remote = writes ? problem::Remote::out : problem::Remote::in;
    copy = !params().has("blocks")
               ? device().prepare(problem::EngineCopy{.in = in, .out = out})
               : device().prepare(problem::WarpCopy{
                     .in = in,
                     .out = out,
                     .blocks = params().count("blocks"),
                     .threads = params().count("threads"),
                     .bytes_per_warp = params().count("bytes_per_warp"),
                     .remote = way.leg.far == Far::nvshmem ? remote : problem::Remote::neither,
                     .lane = leg,
                     .lanes = ways_.size()});
  }
  if (!way.window) return copy;
  // A GPU's warps have already staged the data. On a CPU, MPI's operations take the place of warps.
  const bool is_staged = way.staged.address != nullptr;
  const View host = is_staged ? way.staged.slice(first_word, words) : near;
  const Bytes piece{is_staged ? host.bytes() : params().count("bytes_per_warp")};
  const Bytes offset{((writes ? slot * words_ : 0) + first_word) * word_bytes};
  const auto launch = [=, &paths = device().paths(), window = way.window, stage = copy.launch] {
    if (writes) stage();
    paths.wait();
    window->move({host.address, host.bytes()}, offset, piece, writes);
    if (!writes) stage();
  };
  return {.launch = launch, .implementation = team().ranks()->library()};
}

void CopyJob::restore() {
  constexpr MemoryPattern spoilt{.kind = MemoryPattern::Kind::solid, .seed = ~std::uint64_t{0}};
  for (const Way& way : ways_) {
    if (way.staged.address != nullptr)
      fill_end({.words = way.staged, .on_host = true, .receives = true}, spoilt, 1);
    for (const End& end : way.ends) {
      if (end.receives) fill_end(end, spoilt, way.slots_used);
    }
    if (way.window) way.window->synchronise();
  }
  device().paths().wait();
}

void CopyJob::launch(std::size_t step) {
  if (!team().leads()) return;
  if (ways_.size() == 1) launch_pass(0, step);
  if (ways_.size() == 2)
    device().paths().overlap({[&] { launch_pass(0, step); }, [&] { launch_pass(1, step); }});
}

void CopyJob::measure_untimed() {
  if (team().leads()) latency_ = probe(0);
}

std::vector<double> CopyJob::own_figures() const {
  return {NAN, latency_.median, latency_.percentile_99};
}

}  // namespace hotsoak::links
