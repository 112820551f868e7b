#pragma once

#include <filesystem>

#include "base/units.hpp"
#include "platform/descriptor.hpp"

namespace hotsoak {

/// An exclusive lock on a file, which it creates if need be. It lasts as long as this object.
class FileLock {
 public:
  /// Tries for `patience` at most.
  FileLock(const std::filesystem::path& path, Seconds patience);

  /// Whether another process held it all that time. A file that cannot be locked at all is not
  /// busy.
  [[nodiscard]] bool is_busy() const { return is_busy_; }

 private:
  Descriptor file_;
  bool is_busy_ = false;
};

}  // namespace hotsoak
