#pragma once

#include <cstdint>
#include <functional>
#include <map>
#include <vector>

#include "device/device.hpp"

namespace hotsoak {

[[nodiscard]] std::uint64_t digest_on_host(std::span<const std::byte> block);

/// The second layer of checking: every launch must repeat, bit for bit, the first result, which was
/// verified against an independent answer. Only digests are kept, never a second copy.
///
/// A solver has a result for each of its steps. Other work has only step 0.
class GoldenOutput {
 public:
  /// The bytes of some blocks of an output, by their numbers.
  using Blocks = std::map<std::size_t, std::vector<std::byte>>;
  /// Fetches the bytes of wrong blocks. It is given the first few that differ, but may return
  /// others that differ.
  using FetchBlocks = std::function<Blocks(std::span<const std::size_t>)>;

  /// How to describe an output that differs.
  struct Diagnosis {
    std::function<std::string()> name;
    /// Runs the work again, which usually gives the right bits and so shows which were wrong.
    std::function<void()> recompute;
    /// Optional. The logical CPU that computes an element of the output.
    std::function<std::optional<int>(View)> author_of{};
  };

  /// `outputs` has the array that each step writes. An array can hold copies of one result, each
  /// `period` real elements after the last.
  GoldenOutput(Device& device, std::vector<View> outputs, std::size_t period = SIZE_MAX);

  /// Makes the current output the one that later launches must repeat.
  void adopt(std::size_t step = 0);

  /// Ends the case as `wrong` if the output differs.
  void require_repeat(std::size_t step, const Diagnosis& diagnosis);

  /// require_repeat in two parts, for an output that may be overwritten before its digests arrive.
  void enqueue_digest(std::size_t step);
  void require_adopted(std::size_t step, std::span<const std::uint64_t> found,
                       const FetchBlocks& fetch_bad, const Diagnosis& diagnosis);

  [[nodiscard]] std::size_t steps() const { return outputs_.size(); }
  [[nodiscard]] View output(std::size_t step = 0) const { return outputs_.at(step).parts(); }
  /// The device memory that the digests are written to.
  [[nodiscard]] View digests() const { return digests_.view; }
  /// Those of all the steps, in order.
  [[nodiscard]] std::span<const std::uint64_t> adopted() const { return golden_; }

 private:
  struct WrongElement {
    std::size_t index;
    std::uint64_t bits;
  };

  [[nodiscard]] std::span<std::uint64_t> golden_of(std::size_t step);
  [[nodiscard]] std::vector<std::uint64_t> digest(std::size_t step);
  [[nodiscard]] std::vector<std::byte> download_block(std::size_t step, std::size_t block);
  /// Compares `bad` with the output as it is now.
  [[nodiscard]] std::vector<WrongElement> wrong_elements(std::size_t step, const Blocks& bad);
  /// Says which elements are wrong, and adds their author to `details`.
  [[nodiscard]] std::string locate(std::size_t step, const Blocks& bad, const Diagnosis& diagnosis,
                                   Fields& details);

  Device* device_;
  std::vector<View> outputs_;
  std::size_t period_;
  Scratch digests_;
  /// By the address of the output.
  std::map<std::byte*, Kernel> kernels_;
  std::vector<std::uint64_t> golden_;
};

}  // namespace hotsoak
