#include "judge/network/line_rates.hpp"

namespace hotsoak {

/// Published floors for InfiniBand are 90% of the port's rate. This leaves room for UCX's protocol.
std::optional<Reference> port_reference(const Port& port, bool gpu_memory, Bytes size) {
  constexpr Seconds shortest_pass{1e-3};
  const double line = port.line_rate();
  if (!(line > 0) || Seconds(size.real() / 1e9 / line) < shortest_pass) return std::nullopt;
  // Some healthy ports miss their line rate, such as virtual functions and ports far from the job's
  // CPUs or GPU. For them a miss is only a warning.
  const bool is_firm =
      port.reaches_line_rate && !port.is_far_from_cpus && (!gpu_memory || port.shares_switch);
  return Reference{.kind = is_firm ? ReferenceKind::table : ReferenceKind::guide,
                   .source = line < port.rate_gbps / 8 ? "its PCIe link" : "its line rate",
                   .unit = "GB/s",
                   .expected = line,
                   .floor = 0.7 * line};
}

bool reaches_line_rate(const std::string& transport) {
  return transport.starts_with("rc_mlx5") || transport.starts_with("dc_mlx5");
}

/// A published cluster with 400 GB/s for each node reaches 57% of that with 8 MiB for each member,
/// and 95% with 64 MiB or more.
std::optional<Reference> collective_reference(const GroupHost& host, std::size_t members,
                                              Bytes size) {
  const Bytes share{size.count / members};
  if (!(host.line_rate > 0) || share < least_judged_share) return std::nullopt;
  return Reference{.kind = host.reaches_line_rate ? ReferenceKind::table : ReferenceKind::guide,
                   .source = "the line rate of a host's ports",
                   .unit = "GB/s",
                   .expected = host.line_rate,
                   .floor = (share < mebibytes(64) ? 0.25 : 0.5) * host.line_rate};
}

}  // namespace hotsoak
