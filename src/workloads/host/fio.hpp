#pragma once

#include <filesystem>
#include <string>
#include <vector>

#include "base/units.hpp"

namespace hotsoak {

/// What all the jobs of one run of fio did together, in one direction.
struct FioFigures {
  Bytes bytes;
  double bytes_per_second = 0;
  double operations_per_second = 0;
  /// Latencies, from submission to completion.
  Seconds median{}, percentile_99{}, percentile_99_9{};
};

/// Runs the fio program. It is looked for in `HOTSOAK_FIO`, the build, this installation and PATH,
/// in that order.
class Fio {
 public:
  /// Empty if there is none.
  static std::filesystem::path find();

  Fio();

  /// `3.41`.
  [[nodiscard]] const std::string& version() const { return version_; }
  [[nodiscard]] bool is_at_least(int major, int minor) const;

  /// Runs one group of jobs, and gives the figures of `direction`: `read` or `write`. Throws
  /// CaseError: `wrong` if it verified bad data, and otherwise what disk_error makes of its error.
  [[nodiscard]] FioFigures run(const std::vector<std::string>& options,
                               const std::string& direction) const;

 private:
  std::filesystem::path program_;
  std::string version_;
};

/// Throws the CaseError for an `errno` from a disk: only an I/O error is the node's fault.
[[noreturn]] void disk_error(int number, const std::string& what);

}  // namespace hotsoak
