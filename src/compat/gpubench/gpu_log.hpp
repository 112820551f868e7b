#pragma once

#include <map>
#include <span>

#include "model/plan.hpp"
#include "model/telemetry.hpp"
#include "platform/files.hpp"

namespace hotsoak::compat::gpubench {

/// Readings as the CSV of `nvidia-smi --query-gpu`.
class GpuLogFormat {
 public:
  /// Takes a comma list of nvidia-smi's names. Throws InputError for one that is not offered.
  explicit GpuLogFormat(const std::string& names);

  [[nodiscard]] std::string header() const;
  [[nodiscard]] std::string row(const DeviceInfo& gpu, const Reading& reading) const;

 private:
  std::vector<std::size_t> fields_;
};

/// A row for each GPU each second. Each call throws InputError if the file cannot be written.
class GpuLog {
 public:
  GpuLog(const std::filesystem::path& path, GpuLogFormat format);

  void add(const DeviceInfo& gpu, const Reading& reading);

 private:
  GpuLogFormat format_;
  OutputFile file_;
  /// By GPU, when its next row is due.
  std::map<std::string, Seconds> due_;
};

}  // namespace hotsoak::compat::gpubench
