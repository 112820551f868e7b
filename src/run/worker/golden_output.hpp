#pragma once

#include <cstdint>
#include <functional>
#include <map>
#include <vector>

#include "device/device.hpp"

namespace hotsoak {

[[nodiscard]] std::uint64_t digest_on_host(std::span<const std::byte> block);

/// The second layer of checking: every sample must repeat, bit for bit, the first result, which was
/// verified against an independent answer. Only digests are kept, never a second copy.
class GoldenOutput {
 public:
  /// The bytes of some blocks of an output, by their numbers.
  using Blocks = std::map<std::size_t, std::vector<std::byte>>;
  /// Is given the first few blocks that differ, and may return others that do.
  using FetchBlocks = std::function<Blocks(std::span<const std::size_t>)>;

  GoldenOutput(Device& device, View output);

  /// Takes the output as it now stands as the one to repeat.
  void adopt();

  /// Ends the case as `wrong` if the output differs. `recompute` runs the sample again, which
  /// usually gives the right bits back and so shows which ones were wrong.
  void require_repeat(const std::function<std::string()>& sample_name,
                      const std::function<void()>& recompute);

  /// The two halves of that, for a sample whose output may be gone when its digests arrive.
  void enqueue_digest();
  void require_adopted(std::span<const std::uint64_t> found,
                       const std::function<std::string()>& sample_name,
                       const FetchBlocks& fetch_bad, const std::function<void()>& recompute);

  [[nodiscard]] View output() const { return output_; }
  /// Where the device puts them.
  [[nodiscard]] View digests() const { return digests_.view; }
  [[nodiscard]] std::span<const std::uint64_t> adopted() const { return golden_; }

 private:
  [[nodiscard]] std::vector<std::uint64_t> digest();
  [[nodiscard]] std::vector<std::byte> download_block(std::size_t block);
  [[nodiscard]] std::string locate(const Blocks& bad, const std::function<void()>& recompute);

  Device* device_;
  View output_;
  Scratch digests_;
  Kernel kernel_;
  std::vector<std::uint64_t> golden_;
};

}  // namespace hotsoak
