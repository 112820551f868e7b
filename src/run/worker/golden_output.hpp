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
  /// Fetches the bytes of wrong blocks. It is given the first few that differ, but may return
  /// others that differ.
  using FetchBlocks = std::function<Blocks(std::span<const std::size_t>)>;

  GoldenOutput(Device& device, View output);

  /// Makes the current output the one that later samples must repeat.
  void adopt();

  /// Ends the case as `wrong` if the output differs. `recompute` runs the sample again, which
  /// usually gives the right bits back and so shows which ones were wrong.
  void require_repeat(const std::function<std::string()>& sample_name,
                      const std::function<void()>& recompute);

  /// require_repeat in two steps, for a sample whose output may be overwritten before its digests
  /// arrive.
  void enqueue_digest();
  void require_adopted(std::span<const std::uint64_t> found,
                       const std::function<std::string()>& sample_name,
                       const FetchBlocks& fetch_bad, const std::function<void()>& recompute);

  [[nodiscard]] View output() const { return output_; }
  /// The device memory that the digests are written to.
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
