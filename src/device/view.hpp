#pragma once

#include <cstddef>
#include <memory>
#include <span>

#include "base/dtype.hpp"
#include "base/units.hpp"

namespace hotsoak {

/// An array in a device's memory. Only that device's back end may dereference the address.
struct View {
  std::byte* address = nullptr;
  std::size_t count = 0;
  DType type = DType::fp32;

  [[nodiscard]] std::size_t bytes() const { return size_of(type, count); }
  [[nodiscard]] std::span<std::byte> memory() const { return {address, bytes()}; }
  [[nodiscard]] View slice(std::size_t first, std::size_t length) const {
    return {.address = address + size_of(type, first), .count = length, .type = type};
  }
  /// The same memory as real numbers.
  [[nodiscard]] View parts() const {
    return {.address = address, .count = count * parts_in(type), .type = part_of(type)};
  }
  template <class Element>
  [[nodiscard]] Element* as() const {
    return reinterpret_cast<Element*>(address);
  }
};

/// Owns device memory, aligned to at least 256 bytes.
using Buffer = std::shared_ptr<std::byte>;

}  // namespace hotsoak
