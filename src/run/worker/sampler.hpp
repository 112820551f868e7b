#pragma once

#include "run/worker/follower.hpp"
#include "run/worker/injection.hpp"
#include "run/worker/output_ring.hpp"
#include "run/worker/span_queue.hpp"
#include "run/worker/supervisor_connection.hpp"
#include "workloads/job.hpp"

namespace hotsoak {

/// Takes a job's samples, with its followers if it has any, and checks every launch.
///
/// A sample is made of spans. Each span has a timer of its own, and its output is digested before
/// the next begins. A span is one launch, unless its output shows the errors of several.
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
  /// Sets up a queue, and a graph for short launches, where the device and the job allow. Returns
  /// the details that say so. A sample's length is fixed from here on.
  Fields prepare_to_run_ahead();
  /// Gives the job another set of inputs, and verifies its answer. No sample may be in flight.
  void change_data(std::size_t set);

  /// Takes a sample that does not count, and returns its device time. No other may be in flight.
  Seconds take_uncounted(const char* name = "a warm-up sample");

  /// Starts a sample. A device that cannot run ahead does the work later, in `finish`.
  void begin();
  /// Waits for the oldest sample, checks it, and returns its device time.
  Seconds finish(std::size_t number);
  [[nodiscard]] std::size_t in_flight() const { return in_flight_; }
  [[nodiscard]] std::size_t most_in_flight() const { return queue_ ? samples_in_queue() : 1; }

  /// Ends the job after its last sample.
  void conclude();

  [[nodiscard]] bool digests() const { return golden_ != nullptr; }
  /// One word for the whole of the verified output.
  [[nodiscard]] std::uint64_t verified_digest() const;
  [[nodiscard]] std::size_t launches() const { return launches_; }
  /// Of one sample.
  [[nodiscard]] LaunchTally tally() const;
  /// The wall time of the latest sample, including its checks.
  [[nodiscard]] Seconds wall_time() const { return wall_time_; }
  /// How long the host took to make that sample's launches.
  [[nodiscard]] Seconds enqueueing_time() const { return enqueueing_time_; }

 private:
  using Name = std::function<std::string()>;

  struct Run {
    std::size_t spans;
    /// How many times each span's work is done.
    std::size_t rounds = 1;
    bool in_lockstep = false;
    /// Called with the number of each span but the last, once that span has ended.
    std::function<void(std::size_t)> between{};
  };

  [[nodiscard]] std::size_t spans() const { return is_one_span_ ? 1 : launches_ / span_launches_; }
  [[nodiscard]] std::size_t samples_in_queue() const;
  /// Which of the golden results a span must repeat.
  [[nodiscard]] std::size_t step_of(std::size_t span) const;
  [[nodiscard]] GoldenOutput& golden() { return ring_ ? ring_->golden() : *golden_; }

  /// Runs `own` here while the followers do the same.
  void together(LeaderCommand::Kind kind, const std::function<void()>& own,
                std::size_t launches = 0);
  void restore();
  void restore_output();
  void launch_span(std::size_t span, std::size_t rounds);
  /// Runs a sample, or its first spans, and checks nothing.
  Seconds run(const Run& what);
  void check_first_result();

  [[nodiscard]] bool wants_graph();
  void capture_graph(RunsAhead& ahead);
  void adopt_ring();
  void make_queue(RunsAhead& ahead);

  [[nodiscard]] GoldenOutput::Diagnosis diagnosis(std::size_t span, const Name& sample_name);
  [[nodiscard]] std::optional<int> author_of(View element, std::size_t span);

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
  std::size_t launches_;
  bool is_one_span_;
  /// Counts only if a sample has several spans.
  std::size_t span_launches_ = 1;
  std::unique_ptr<GoldenOutput> golden_;
  std::unique_ptr<OutputRing> ring_;
  Graph graph_;
  // After those, since its end waits for the work that uses them.
  std::unique_ptr<SpanQueue> queue_;
  std::size_t in_flight_ = 0;
  Seconds allowance_{};
  Stopwatch wall_;
  Seconds wall_time_{};
  Seconds device_time_{};
  Seconds enqueueing_time_{};
};

}  // namespace hotsoak
