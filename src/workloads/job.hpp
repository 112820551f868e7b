#pragma once

#include <functional>
#include <memory>
#include <string>
#include <vector>

#include "device/communicator.hpp"
#include "device/device.hpp"
#include "model/plan.hpp"
#include "model/replica.hpp"
#include "workloads/checker.hpp"

namespace hotsoak {

struct JobContext {
  Device* device;
  const DeviceInfo* info;
  Fields params;
  std::uint64_t seed;
  /// A long check calls this, from any thread, to show that it is making progress.
  std::function<void()> progress;
  Communicator* team;
  /// The other GPUs, for a workload that drives its partners.
  std::span<const DeviceInfo> partners{};
  /// The fault of `--inject`, for a job that plants it itself.
  std::string inject{};
  /// False for one sample with no warm-up, which only checks the answer.
  bool wants_rate = true;
};

/// What a launch does with the output of the one before. That decides how each gets checked.
enum class LaunchKind : std::uint8_t {
  /// It writes the same bits over it. The output is digested after each launch.
  overwrites,
  /// It computes from it, and may round an error away. Each launch's output is digested.
  steps,
  /// It changes it in place and exactly, so the last output shows an error of any launch.
  chains,
  /// It leaves it alone, and writes to a part of the output that is its own.
  rotates
};

struct LaunchTally {
  std::size_t run;
  std::size_t checked;
};

/// One case of a workload, set up on a device. A sample is `restore`, then `launch` for steps
/// 0, 1... The checks throw CaseError with the outcome `wrong`. Where a case has several processes,
/// each makes the job, and each of these calls is made in all of them at once.
class Job {
 public:
  explicit Job(JobContext context);
  Job(const Job&) = delete;
  Job& operator=(const Job&) = delete;
  Job(Job&&) = delete;
  Job& operator=(Job&&) = delete;
  virtual ~Job() = default;

  /// Restores any state that launches change, and poisons what they only write.
  virtual void restore() { poison(output_); }
  virtual void launch(std::size_t /*step*/) { kernels_.front().launch(); }
  /// Runs extra checks of the kernel itself, once, before the first sample.
  virtual void check_kernel() {}
  /// Checks a sample's output against an independent answer.
  virtual void check_result() = 0;

  /// Checks each sample before its digest is compared. It can give a clearer error than a digest
  /// can.
  virtual void check_sample() {}
  /// Runs after the last sample. Checks and records what only the whole run shows.
  virtual void conclude() {}
  /// Called with the time of each counted sample.
  virtual void sample_counted(Seconds /*time*/) {}
  /// Set if the workload's own words do not describe this case's check.
  [[nodiscard]] virtual std::optional<std::string_view> check_method() const { return {}; }
  /// A short progress text for people.
  [[nodiscard]] virtual std::string status() const { return {}; }
  /// On the leader of data-parallel training, the members and their times so far.
  [[nodiscard]] virtual std::vector<Replica> replicas() const { return {}; }
  /// Whether every sample must match the first bit for bit. If not, only check_sample checks it.
  [[nodiscard]] virtual bool repeats_exactly() const { return true; }
  /// Takes extra measurements before a sample, outside the sample's timer.
  virtual void measure_untimed() {}
  /// The job's own measurement of each Work in the last sample. NaN means: use the timer.
  [[nodiscard]] virtual std::vector<double> own_figures() const { return {}; }
  /// Whether a launch is the host's work, which a GPU's timer would not see.
  [[nodiscard]] virtual bool is_timed_by_host() const { return false; }
  [[nodiscard]] virtual LaunchKind launch_kind() const { return LaunchKind::overwrites; }
  /// The array that a launch of the kind `steps` writes.
  [[nodiscard]] virtual View output_of(std::size_t /*step*/) const { return output_; }
  /// How many kernels a sample of `launches` runs, and in how many of them a flipped bit shows.
  [[nodiscard]] virtual LaunchTally tally(std::size_t launches) const {
    return {.run = launches, .checked = launches};
  }
  /// Whether each element of the output is the work of one thread, which can then be blamed.
  [[nodiscard]] virtual bool has_one_author() const { return true; }
  /// Whether it can replace its inputs by another `set`. The first set is number 0.
  [[nodiscard]] virtual bool can_change_data() const { return false; }
  virtual void change_data(std::size_t /*set*/) {}

  /// Does what `launch` does, with another output. Empty unless the job is one kernel that can.
  [[nodiscard]] std::function<void(View)> launch_into() const {
    return kernels_.size() == 1 ? kernels_.front().launch_into : nullptr;
  }

  /// The array that holds a sample's result.
  [[nodiscard]] View output() const { return output_; }
  [[nodiscard]] const std::string& implementation() const {
    return kernels_.front().implementation;
  }
  [[nodiscard]] const Fields& details() const { return details_; }
  [[nodiscard]] const std::vector<std::string>& warnings() const { return warnings_; }

 protected:
  [[nodiscard]] const Fields& params() const { return context_.params; }
  [[nodiscard]] Device& device() const { return *context_.device; }
  [[nodiscard]] const DeviceInfo& device_info() const { return *context_.info; }
  [[nodiscard]] std::span<const DeviceInfo> partners() const { return context_.partners; }
  [[nodiscard]] Communicator& team() const { return *context_.team; }
  [[nodiscard]] const Checker& checker() const { return checker_; }
  /// An independent seed for each of the job's inputs.
  [[nodiscard]] std::uint64_t seed(std::uint64_t input) const;

  [[nodiscard]] View allocate(std::size_t count, DType type);
  void set_output(View output) { output_ = output; }
  /// Prepares a problem that launches will run. Kernels are numbered in this order.
  void add_kernel(const problem::Problem& problem);
  void add_kernel(Kernel kernel);
  void launch_kernel(std::size_t index) { kernels_.at(index).launch(); }

  void run_once(const problem::Problem& problem) const;
  void fill(View target, const Pattern& pattern) const;
  void zero(View target) const;
  /// Sets all bits, which is NaN in every type, so that unwritten output fails its check.
  void poison(View target) const;
  /// Uploads real parts.
  void store(View target, std::span<const double> values) const;
  /// The real parts of an array on the device.
  [[nodiscard]] Source stored(View array) const;

  /// The digests of an array's blocks, computed on the device.
  [[nodiscard]] std::vector<std::uint64_t> digests_of(View array) const;

  /// The bytes of an array on the device.
  template <class Element = std::byte>
  [[nodiscard]] std::vector<Element> fetch(View array) const {
    std::vector<Element> elements(array.bytes() / sizeof(Element));
    device().download(array, std::as_writable_bytes(std::span(elements)));
    return elements;
  }

  void report_progress() const { context_.progress(); }
  void warn(std::string text) { warnings_.push_back(std::move(text)); }
  void warn_of_rate(std::string text) {
    if (context_.wants_rate) warn(std::move(text));
  }
  void note(std::string_view key, Value value) { details_.set(key, std::move(value)); }
  /// Warns if the arrays are under four times the size of the cache. For workloads that are meant
  /// to measure main memory.
  void warn_if_cached();
  /// Returns whether they are. The case then has no share of the memory's peak.
  bool note_if_cached(Bytes arrays);

 private:
  JobContext context_;
  Checker checker_;
  // Declared before the kernels, so that the kernels are destroyed first.
  std::vector<Buffer> buffers_;
  std::vector<Kernel> kernels_;
  Bytes allocated_;
  View output_;
  Fields details_;
  std::vector<std::string> warnings_;
};

template <class ConcreteJob>
std::unique_ptr<Job> make_job(const JobContext& context) {
  return std::make_unique<ConcreteJob>(context);
}

}  // namespace hotsoak
