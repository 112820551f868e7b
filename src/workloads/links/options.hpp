#pragma once

#include "workloads/workload.hpp"

/// The options, labels and metrics that the data-movement workloads share.
namespace hotsoak::links {

Option direction_option(std::vector<std::string_view> choices = {"read", "write"});
Option size_option();
Option passes_option();
Option mode_option();
Option transport_option(std::string_view help, std::vector<std::string_view> choices);
Option peer_transport_option();
/// An option that takes a number or one of `words`. Its default is the first of `defaults`, if any.
Option place_option(std::string_view name, std::string_view help,
                    std::vector<std::string_view> words = {},
                    std::vector<std::string_view> defaults = {});
Option host_node_option(std::string_view by_default);

/// The options in `own`, then those of a copy from inside a kernel.
std::vector<Option> kernel_copy_options(std::vector<Option> own);
/// The options that choose two GPUs of one node, or on a CPU two NUMA nodes.
std::vector<Option> peer_options();
/// The options that choose the two ends on different ranks.
std::vector<Option> rank_options();

/// `size`, rounded down to whole 16-byte words.
Bytes moved_bytes(const Fields& params);
void validate_geometry(const Fields& params);
/// `write to cuda:1 p2p 256MiB 64x512x64KiB`, from whichever parameters the case has.
std::string link_label(const Fields& params);

/// `rate` for `bytes` in a launch, then `latency` and `latency_p99`.
std::vector<Work> bandwidth_and_latency(double bytes);

/// Completes a workload whose launch is one pass of a kernel over one link. Its own options come
/// first.
Workload as_kernel_copy(Workload workload);

inline constexpr std::string_view copy_counts =
    "size bytes in a pass; latency is the median time of one 8-byte read, or write and fence, that "
    "waits for the one before";
inline constexpr std::string_view copy_check =
    "every byte of every pass, at a destination that is overwritten before the sample";

}  // namespace hotsoak::links
