#pragma once

#include <cstddef>
#include <map>
#include <span>

namespace gpusim {

/// A GPU's memory. It starts as NaN, lies between guard pages, and can be touched only while queued
/// work runs, so that a host's read of it and an overrun both crash.
class Memory {
 public:
  /// Null if it does not fit.
  std::byte* allocate(std::size_t bytes);
  void free(void* address);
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
  };

  std::map<const void*, Allocation, std::greater<>> allocations_;
  std::size_t used_ = 0;
};

/// Whether the host has data at the address. Merely mapped is not enough: a sanitizer maps
/// terabytes, into which ordinary numbers would seem to point.
bool is_mapped(const void* address);

}  // namespace gpusim
