#pragma once

#include <cstddef>
#include <optional>
#include <set>
#include <span>

#include "base/units.hpp"

namespace hotsoak {

/// Untouched host memory, on huge pages where the kernel offers them. Each page lands on the NUMA
/// node of the thread that first writes to it.
class Pages {
 public:
  /// Throws std::bad_alloc.
  explicit Pages(Bytes size);
  Pages(const Pages&) = delete;
  Pages& operator=(const Pages&) = delete;
  Pages(Pages&&) = delete;
  Pages& operator=(Pages&&) = delete;
  ~Pages();

  /// Binds the pages to a NUMA node, whichever thread touches them. Containers often forbid this.
  [[nodiscard]] bool bind_to(int node) const;
  /// The NUMA nodes that hold the pages, or nothing if the kernel does not say.
  [[nodiscard]] std::optional<std::set<int>> nodes() const;

  [[nodiscard]] std::span<std::byte> bytes() const { return usable_; }

 private:
  std::span<std::byte> mapped_;
  std::span<std::byte> usable_;
};

}  // namespace hotsoak
