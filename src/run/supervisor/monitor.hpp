#pragma once

#include <map>
#include <memory>

#include "platform/process.hpp"
#include "run/supervisor/supervisor.hpp"

namespace hotsoak {

/// The supervisor's side of the process that reads the sensors. It starts that process again if it
/// dies. Times are an AwakeClock's.
class Monitor {
 public:
  Monitor(const Plan& plan, const Inventory& system, Listener& listener);

  /// Takes in the readings that have arrived.
  void advance(Seconds now);
  [[nodiscard]] int descriptor() const;

  /// Says that the device's samples have begun.
  void start_load(const std::string& device, Seconds now);
  /// Says that its case has ended, and asks for a last reading, which shows any errors of its last
  /// moments.
  void end_load(const std::string& device, Seconds now);
  /// Whether a reading that was asked for may still come. The first, which later counts are
  /// measured from, is asked for at the start. Sensors that have let one wait run out are not
  /// waited for again until they answer.
  [[nodiscard]] bool is_awaited(const std::string& device) const;
  /// Asks for a last reading of the kernel log and the host's parts.
  void poll_host(Seconds now);
  [[nodiscard]] bool is_host_awaited() const { return host_awaited_until_.has_value(); }

  /// Gives the Record its device's readings since that device's last window. The listener gets the
  /// windows of `partners`.
  void close_windows(Record& record, std::span<const std::string> partners);
  /// At the end of the run, gives the listener what each device has shown since.
  void close_last_windows();
  /// Adds the device's readings during one interval of a long case to that interval.
  void annotate(const std::string& device, TimelinePoint& latest);

 private:
  struct Watched {
    TelemetryWindow window;
    bool under_load = false;
    Seconds load_start{};
    Timeline timeline;
    TelemetryWindow latest;
    std::optional<Seconds> awaited_until;
    bool silent = false;
    /// On the clock of the readings.
    Seconds last_reading{};
    /// When a reading last held anything.
    std::optional<Seconds> last_answer;
    Seconds unwatched{};
  };

  void start_process(Seconds now);
  void take_reading(Reading taken, Seconds now);
  void take_host_reading(const message::HostReading& reading, Seconds now);

  SensorWindow take_window(const std::string& device, std::optional<double> rate = {});

  const Plan* plan_;
  Listener* listener_;
  Seconds patience_;
  message::Watch watch_;
  std::unique_ptr<ChildProcess> process_;
  /// When the process was started, which is when the clock of its readings was.
  Seconds started_{};
  /// How long after that it may be started again. It grows, in case it dies of what it reads.
  Seconds pause_{};
  Seconds last_advance_{};
  HostChanges host_;
  std::optional<Seconds> host_awaited_until_;
  /// How many requested readings of the host are still to come.
  int host_polls_ = 0;
  std::map<std::string, Watched> watched_;
};

}  // namespace hotsoak
