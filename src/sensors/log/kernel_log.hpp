#pragma once

#include <optional>
#include <string>
#include <vector>

#include "base/units.hpp"
#include "model/facts.hpp"
#include "model/inventory.hpp"
#include "platform/descriptor.hpp"
#include "platform/system_files.hpp"

namespace hotsoak {

struct LogRecord {
  /// Since the kernel started.
  Seconds time{};
  std::string text;
};

/// The kernel's log, read from one call to the next.
class KernelLog {
 public:
  /// Starts after the place that `earlier` notes, and at boot if it notes none.
  explicit KernelLog(SystemFiles files, const HostFacts& earlier = {});

  /// Gives the inventory the errors among the new records, as `logged_gpu_errors` and
  /// `logged_host_errors`, and notes how far the log was read. It gives nothing if the log is not
  /// readable. `reopen` is slower, and also finds the records of a file that was replaced.
  void read_into(Inventory& inventory, bool reopen = false);

 private:
  std::vector<LogRecord> take_new_records();
  [[nodiscard]] Seconds now() const;

  SystemFiles files_;
  Descriptor log_;
  /// Of the last record that was read.
  double sequence_;
  Seconds time_;
};

}  // namespace hotsoak
