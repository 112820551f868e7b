#pragma once

#include <cstdint>
#include <functional>
#include <vector>

#include "device/device.hpp"

namespace hotsoak {

/// The second layer of checking: every sample must repeat, bit for bit, the first result, which was
/// verified against an independent answer. Only digests are kept, never a second copy.
class GoldenOutput {
 public:
  GoldenOutput(Device& device, View output);

  /// Takes the output as it now stands as the one to repeat.
  void adopt();

  /// Ends the case as `wrong` if the output differs. `recompute` runs the sample again, which
  /// usually gives the right bits back and so shows which ones were wrong.
  void require_repeat(const std::function<std::string()>& sample_name,
                      const std::function<void()>& recompute);

 private:
  [[nodiscard]] std::vector<std::uint64_t> digest();
  [[nodiscard]] std::vector<std::byte> download_block(std::size_t block);
  [[nodiscard]] std::string locate(std::span<const std::size_t> blocks,
                                   const std::function<void()>& recompute);

  Device* device_;
  View output_;
  Scratch digests_;
  Kernel kernel_;
  std::vector<std::uint64_t> golden_;
};

}  // namespace hotsoak
