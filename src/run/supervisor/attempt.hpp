#pragma once

#include <memory>
#include <utility>

#include "platform/process.hpp"
#include "run/supervisor/settling.hpp"
#include "run/supervisor/supervisor.hpp"

namespace hotsoak {

/// The supervisor's side of one run of one case. Times are an AwakeClock's.
class Attempt {
 public:
  enum class Stage : std::uint8_t { delayed, preparing, ready, sampling, ended };

  /// `worker` is the device's, and is replaced here when it cannot go on.
  Attempt(const Plan& plan, const Case& planned, std::unique_ptr<ChildProcess>& worker,
          Listener& listener, Seconds now);

  /// Starts the case when its delay is over, reads what the worker has said, and enforces the
  /// deadline.
  void advance(Seconds now);
  /// Lets a case that is ready start sampling.
  void release(Seconds now);
  /// Has a case that is sampling end as if its time were up.
  void finish();
  /// Ends the case, with its result if the worker has already sent one.
  void interrupt(int signal);
  /// The same at the run's deadline. A GPU that has long been silent by then has hung.
  void end_at_deadline(Seconds now);

  /// The interval that its worker has reported since the last call, if there is one.
  std::optional<TimelinePoint> take_latest() { return std::exchange(latest_, {}); }
  /// Adds that interval, now with its sensor readings, to the test of whether the case has settled.
  void note(const TimelinePoint& latest);
  [[nodiscard]] bool is_settled() const { return settling_ && settling_->since(); }

  /// Whether it has been released before. In lockstep it is ready again for each sample.
  [[nodiscard]] bool has_begun() const { return has_begun_; }
  [[nodiscard]] Stage stage() const { return stage_; }
  [[nodiscard]] const Case& planned() const { return *planned_; }
  /// What to wait on; -1 if nothing.
  [[nodiscard]] int descriptor() const;
  /// What has been measured so far, and the result once the case has ended.
  [[nodiscard]] const Record& record() const { return record_; }

 private:
  void start(Seconds now);
  void hear(const message::Message& heard);
  void note_settling();
  void end_with_death();
  void end_with_silence(Seconds length);
  void abandon(Outcome outcome, std::string reason);

  const Plan* plan_;
  const Case* planned_;
  std::unique_ptr<ChildProcess>* worker_;
  Listener* listener_;
  Stage stage_ = Stage::delayed;
  Seconds last_heard_;
  message::Heartbeat doing_{.step = "starting"};
  Record record_;
  std::optional<TimelinePoint> latest_;
  std::optional<Settling> settling_;
  bool has_begun_ = false;
  bool finishing_ = false;
};

}  // namespace hotsoak
