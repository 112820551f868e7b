#pragma once

#include <cstddef>
#include <map>
#include <optional>
#include <span>

#include "gpusim/shared.hpp"

namespace gpusim {

/// What lies at the other end of a link.
struct FarEnd {
  /// A GPU of this node, or one of these.
  int gpu;
  static constexpr int host = -1;
  static constexpr int other_node = -2;
};

/// What cudaIpcMemHandle_t holds.
struct Export {
  SharedFile file;
  std::size_t offset, bytes;
  int node, gpu;
};

/// A GPU's memory. It starts as NaN, lies between guard pages, and can be touched only while queued
/// work runs, so that a host's read of it and an overrun both crash.
class Memory {
 public:
  /// Null if it does not fit.
  std::byte* allocate(std::size_t bytes);
  void free(void* address);
  Export share(void* address, int gpu);
  std::byte* import(const Export& shared);
  /// Makes memory that is not its own reachable. Only `pages` are guarded.
  void attach(std::span<std::byte> pages, std::span<std::byte> bytes, FarEnd end);
  void detach(void* address);
  /// Nothing for its own memory, and for an address that it cannot reach.
  [[nodiscard]] std::optional<FarEnd> far_end(const void* address) const;

  [[nodiscard]] std::size_t used() const { return used_; }

  /// From `address` to the end of its allocation; empty if it is in none.
  [[nodiscard]] std::span<std::byte> from(const void* address) const;
  /// The `bytes` at `address`, which must lie within one allocation.
  [[nodiscard]] std::span<std::byte> range(const void* address, std::size_t bytes) const;

  void set_accessible(bool accessible) const;
  /// Sets bit 4 of byte 0x3039 of the largest allocation, if it has one.
  void stick_a_bit() const;

 private:
  struct Allocation {
    /// The accessible pages.
    std::span<std::byte> pages;
    std::span<std::byte> bytes;
    std::optional<FarEnd> far{};
  };

  std::map<const void*, Allocation, std::greater<>> allocations_;
  std::size_t used_ = 0;
};

/// Whether the host has data at the address. Merely mapped is not enough: a sanitizer maps
/// terabytes, into which ordinary numbers would seem to point.
bool is_mapped(const void* address);

}  // namespace gpusim
