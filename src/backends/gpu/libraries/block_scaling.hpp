#pragma once

#include <cstddef>
#include <cstdint>

namespace hotsoak::gpu {

/// How a BLASLt library takes fp4, in which each block of 16 or 32 values has a scale. Older
/// headers lack these names, so they are plain numbers here.
struct BlockScaling {
  /// The data type of the values.
  int type;
  /// The attributes of a product that choose the kind of scales for its two operands, and that
  /// kind.
  int first_mode_attribute, second_mode_attribute;
  std::int32_t mode;
  /// A scale of 1.
  std::byte one;
};

}  // namespace hotsoak::gpu
