#pragma once

#include <array>
#include <functional>
#include <optional>
#include <span>
#include <string>

#include "base/errors.hpp"
#include "base/fields.hpp"
#include "device/paths.hpp"
#include "device/problems.hpp"
#include "model/case_error.hpp"
#include "model/reference.hpp"

namespace hotsoak {

/// Saves and restores all that a kernel's launches change, so that they can be run twice.
struct Checkpointing {
  /// Of the array that holds a checkpoint.
  Bytes size;
  std::function<void(View)> save;
  std::function<void(View)> load;
  /// One word for all the bits of the state.
  std::function<std::uint64_t()> digest;
  /// Sets the random numbers that the next launches draw.
  std::function<void(std::uint64_t)> reseed;
  /// Why launches may give other bits from the same state; empty if they cannot. A launch can
  /// change the answer.
  std::function<std::string()> obstacle;
};

/// How one member of a team spent a step of data-parallel training.
struct StepTimes {
  Seconds computing{};
  /// For the sum of the gradients, and so for the slowest member.
  Seconds waiting{};
  /// How long its threads, together, were kept off their cores while computing.
  Seconds preempted{};
};

/// Work that is ready to launch. Allocation, planning and tuning are already done.
struct Kernel {
  /// Enqueues the work once.
  std::function<void()> launch;
  /// The code that runs, such as `OpenBLAS 0.3.34 (Zen)`.
  std::string implementation{};
  /// Facts for the Record, such as `computed_in` where a half type is widened.
  Fields details{};
  /// Set if launches change a copy of the inputs. It writes that copy back.
  std::function<void()> write_back{};
  /// Set if launches build on each other inexactly.
  std::optional<Checkpointing> checkpointing{};
  /// Optional. Enqueues the same work with another array, of the same shape, as its output.
  std::function<void(View)> launch_into{};
  /// Set for data-parallel training. It waits for the latest launch.
  std::function<StepTimes()> step_times{};
};

/// A Kernel that writes to `out`, and can be made to write elsewhere.
Kernel writing_to(View out, std::function<void(View)> launch_into, std::string implementation,
                  Fields details = {});

/// One CPU or GPU with one queue of work. Every call may throw CaseError: `unsupported` for a
/// problem that it cannot take, `not_run` for lack of memory, `unhealthy` for a device at fault.
class Device {
 public:
  Device() = default;
  Device(const Device&) = delete;
  Device& operator=(const Device&) = delete;
  Device(Device&&) = delete;
  Device& operator=(Device&&) = delete;
  virtual ~Device() = default;

  [[nodiscard]] virtual Bytes free_memory() = 0;
  [[nodiscard]] virtual Buffer allocate(Bytes size) = 0;
  /// Enqueues a write of `value` to every byte.
  virtual void set_bytes(View target, std::byte value) = 0;
  /// Copies after all enqueued work, and returns when the copy is done.
  virtual void upload(std::span<const std::byte> source, View target) = 0;
  /// As upload. Several threads may download at once.
  virtual void download(View source, std::span<std::byte> target) = 0;
  /// Calls `enqueue`, waits for that work, and returns the device's time for it alone.
  virtual Seconds time(const std::function<void()>& enqueue) = 0;

  [[nodiscard]] virtual Paths& paths() = 0;

  /// Measures a peak, for devices that have no published one. `name` is a real type (the result is
  /// in GFLOP/s) or `memory` (in GB/s).
  [[nodiscard]] virtual std::optional<Peak> measure_limit(const std::string& /*name*/) {
    return std::nullopt;
  }

  /// The most memory that was in use since the last call, if the back end keeps count.
  [[nodiscard]] virtual std::optional<Bytes> take_peak_memory() { return std::nullopt; }

  /// The logical CPU whose thread changes `element` during `launches`, which take about `length`.
  /// Nothing if the back end cannot tell.
  [[nodiscard]] virtual std::optional<int> find_writer(View /*element*/,
                                                       const std::function<void()>& /*launches*/,
                                                       Seconds /*length*/) {
    return std::nullopt;
  }

  /// May launch the problem, to tune it, and so overwrite its output.
  [[nodiscard]] Kernel prepare(const problem::Problem& problem);

 protected:
  /// Registers `prepare_one` as the function that prepares this type of Problem.
  template <class Self, class Problem>
  void handle(Self& self, Kernel (*prepare_one)(Self&, const Problem&)) {
    handlers_.at(problem::Problem(Problem{}).index()) = [&self, prepare_one](const auto& problem) {
      return prepare_one(self, std::get<Problem>(problem));
    };
  }

 private:
  std::array<std::function<Kernel(const problem::Problem&)>, std::variant_size_v<problem::Problem>>
      handlers_;
};

/// Memory that a kernel keeps for itself.
struct Scratch {
  Buffer buffer;
  View view;
};

Scratch allocate_array(Device& device, std::size_t count, DType type);

/// Ends the case as `not_run` unless `wanted` fits in `free`.
void require_memory(Bytes wanted, Bytes free);

/// The error for a type that `what` does not offer.
CaseError unsupported_type(std::string_view what, DType type);

}  // namespace hotsoak
