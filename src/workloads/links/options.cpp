#include "workloads/links/options.hpp"

#include <fmt/format.h>

#include "base/errors.hpp"

namespace hotsoak::links {

Option direction_option(std::vector<std::string_view> choices) {
  return {.name = "direction",
          .kind = OptionKind::choice,
          .help = "Whether the device reads or writes the memory at the other end",
          .defaults = {choices.size() == 2 ? "read,write" : "read,write,both"},
          .choices = std::move(choices)};
}

Option size_option() {
  return {.name = "size",
          .kind = OptionKind::bytes,
          .help = "Bytes that a pass moves",
          .defaults = {"64KiB", "32MiB", "256MiB"},
          .least = 16,
          .most = unbounded};
}

Option passes_option() {
  return {.name = "passes",
          .help = "Passes in a sample; each has its own destination, if memory allows",
          .defaults = {"2", "2", "2", "10"},
          .most = 1e6};
}

Option mode_option() {
  return {.name = "mode",
          .kind = OptionKind::choice,
          .help = "One GPU at a time, or all at once, starting each sample together",
          .defaults = {"alone"},
          .choices = {"alone", "together"}};
}

Option transport_option(std::string_view help, std::vector<std::string_view> choices) {
  return {.name = "transport",
          .kind = OptionKind::choice,
          .help = help,
          .defaults = {choices.front()},
          .choices = std::move(choices)};
}

Option peer_transport_option() {
  Option option = transport_option(
      "NVSHMEM's warp-level put and get, or plain peer access (default: nvshmem on NVIDIA's GPUs)",
      {"nvshmem", "p2p"});
  option.defaults.clear();
  return option;
}

Option place_option(std::string_view name, std::string_view help,
                    std::vector<std::string_view> words, std::vector<std::string_view> defaults) {
  return {.name = name,
          .help = help,
          .defaults = std::move(defaults),
          .least = 0,
          .most = 65535,
          .choices = std::move(words)};
}

Option host_node_option(std::string_view by_default) {
  return place_option("numa_node",
                      "NUMA node of the host memory; all tests each node that has CPUs and memory",
                      {"all", "near"}, {by_default});
}

std::vector<Option> kernel_copy_options(std::vector<Option> own) {
  own.insert(
      own.end(),
      {direction_option(),
       size_option(),
       {.name = "blocks",
        .help = "Blocks in the kernel's grid",
        .defaults = {"2", "64"},
        .most = 1e6},
       {.name = "threads",
        .help = "Threads in a block, a multiple of 32",
        .defaults = {"64", "512"},
        .most = 1024},
       {.name = "bytes_per_warp",
        .kind = OptionKind::bytes,
        .help = "Bytes that a warp moves at a time; the warps take turns until size is moved",
        .defaults = {"4KiB", "64KiB"},
        .most = unbounded},
       passes_option()});
  return own;
}

std::vector<Option> peer_options() {
  return {
      place_option("src_gpu", "The GPU that moves the data (default: each)"),
      place_option("dst_gpu", "The GPU whose memory it reads or writes", {"all", "next"}, {"all"}),
      place_option("src_numa",
                   "NUMA node of the source's worker (default: near its GPU; on a CPU, each node)"),
      place_option(
          "dst_numa",
          "NUMA node of the destination's worker (default: near its GPU; on a CPU, each node)"),
      mode_option()};
}

std::vector<Option> rank_options() {
  return {place_option("src_gpu", "Rank 0's GPU, which moves the data (default: its first)"),
          place_option("dst_gpu", "Rank 1's GPU (default: chosen by its local rank)"),
          place_option("src_numa",
                       "NUMA node of rank 0's worker and host memory (default: near its GPU)"),
          place_option("dst_numa",
                       "NUMA node of rank 1's worker and host memory (default: near its GPU)")};
}

Bytes moved_bytes(const Fields& params) { return {params.count("size") / 16 * 16}; }

void validate_geometry(const Fields& params) {
  const std::size_t threads = params.count("threads");
  if (threads % 32 != 0)
    throw InputError(
        fmt::format("{} threads are not a whole number of warps; give a multiple of 32, such as {}",
                    threads, (threads + 31) / 32 * 32));
}

std::string link_label(const Fields& params) {
  std::string label = params.text("direction");
  for (const auto& [key, lead] : {std::pair{"dst_gpu", "cuda:"},
                                  {"dst_numa", "NUMA node "},
                                  {"numa_node", "NUMA node "},
                                  {"src_numa", "from NUMA node "},
                                  {"transport", ""}}) {
    if (params.has(key)) label += fmt::format(" {}{}", lead, params.text_or_empty(key));
  }
  label += ' ' + format_bytes(moved_bytes(params));
  if (params.has("blocks"))
    label += fmt::format(" {}x{}", shape_label(params, {"blocks", "threads"}),
                         format_bytes({params.count("bytes_per_warp")}));
  if (params.text_or_empty("host_memory") == "pageable") label += " pageable";
  return params.text_or_empty("mode") == "together" ? label + " together" : label;
}

std::vector<Work> bandwidth_and_latency(double bytes) {
  // A link does not speed up with the device's cores, and one warp may be all that uses it.
  constexpr RateUnit bandwidth{
      .name = gigabytes.name, .scale = gigabytes.scale, .slowest_rate = 0.0005};
  return {{.metric = "rate", .unit = bandwidth, .count = bytes},
          {.metric = "latency", .unit = microseconds, .count = 1},
          {.metric = "latency_p99", .unit = microseconds, .count = 1}};
}

Workload as_kernel_copy(Workload workload) {
  workload.options = kernel_copy_options(std::move(workload.options));
  workload.launches_option = "passes";
  workload.validate = validate_geometry;
  workload.label = link_label;
  workload.footprint = moved_bytes;
  workload.work = [](const Fields& params) {
    return bandwidth_and_latency(moved_bytes(params).real());
  };
  return workload;
}

}  // namespace hotsoak::links
