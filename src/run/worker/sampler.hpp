#pragma once

#include "run/worker/follower.hpp"
#include "run/worker/injection.hpp"
#include "run/worker/sample_queue.hpp"
#include "run/worker/supervisor_connection.hpp"
#include "workloads/job.hpp"

namespace hotsoak {

/// Takes a job's samples, with its followers if it has any, and checks every one.
class Sampler {
 public:
  /// `progress` is called after each checked sample.
  Sampler(const Case& planned, Device& device, const SupervisorConnection& supervisor,
          Communicator& team, Job& job, std::size_t launches, std::function<void()> progress);

  /// Sets the extra silence, beyond the timeout, that the followers are told to expect.
  void set_allowance(Seconds allowance) { allowance_ = allowance; }

  /// Checks the first sample against an independent answer.
  void verify();
  /// Adds launches until a sample is long enough to time. Only for jobs whose launches all give the
  /// same output, so that the verified output stays valid.
  void lengthen();
  /// In memory-bound work, poisoning and digesting the output take as long as two launches. This
  /// adds launches until those checks are a tenth of a sample, as far as the case's time allows.
  void amortise_checks();
  /// Sets up a queue, and a graph for short launches, where the device and the job allow. Returns
  /// the details that say so. A sample's length is fixed from here on.
  Fields prepare_to_run_ahead();

  /// Takes a sample that does not count, and returns its device time. No other may be in flight.
  Seconds take_uncounted(const char* name = "a warm-up sample");

  /// Starts a sample. A device that cannot run ahead does the work later, in `finish`.
  void begin();
  /// Waits for the oldest sample, checks it, and returns its device time.
  Seconds finish(std::size_t number);
  [[nodiscard]] std::size_t in_flight() const { return in_flight_; }
  [[nodiscard]] std::size_t most_in_flight() const { return queue_ ? SampleQueue::capacity : 1; }

  [[nodiscard]] bool digests() const { return golden_ != nullptr; }
  [[nodiscard]] std::size_t launches() const { return launches_; }
  /// The wall time of the latest sample, including its checks.
  [[nodiscard]] Seconds wall_time() const { return wall_time_; }
  /// How long the host took to make that sample's launches.
  [[nodiscard]] Seconds enqueueing_time() const { return enqueueing_time_; }

 private:
  using Name = std::function<std::string()>;

  /// Runs `own` here while the followers do the same.
  void together(LeaderCommand::Kind kind, const std::function<void()>& own,
                std::size_t launches = 0);
  /// The sample's work is done `rounds` times.
  void launch(std::size_t rounds);
  Seconds run_unchecked(std::size_t rounds, bool in_lockstep = false);
  [[nodiscard]] bool wants_graph();
  void start(bool counts);
  Seconds complete(bool counts, const Name& name);
  Seconds run_checked(bool counts, const Name& name);

  const Case* planned_;
  Device* device_;
  const SupervisorConnection* supervisor_;
  Communicator* team_;
  Job* job_;
  std::function<void()> progress_;
  Injection injection_;
  std::unique_ptr<GoldenOutput> golden_;
  Graph graph_;
  // Last, since its end waits for the work that uses the others.
  std::unique_ptr<SampleQueue> queue_;
  std::size_t launches_;
  std::size_t in_flight_ = 0;
  Seconds allowance_{};
  Stopwatch wall_;
  Seconds wall_time_{};
  /// How much of `wall_time_` the launches took, and the device's own time for them.
  Seconds launching_time_{};
  Seconds device_time_{};
  Seconds enqueueing_time_{};
};

}  // namespace hotsoak
