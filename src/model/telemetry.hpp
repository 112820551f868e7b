#pragma once

#include <map>
#include <optional>
#include <set>
#include <string>

#include "base/units.hpp"

namespace hotsoak {

/// One look at a device's sensors. Names end in their unit, and what is unknown is absent.
struct Reading {
  std::string device;
  /// On the monitor's clock.
  Seconds time{};
  /// Whether it was asked for, which marks the start or the end of a case.
  bool requested = false;
  std::map<std::string, double> gauges{};
  /// Totals that only rise, such as `energy_j` and `ecc_uncorrected`.
  std::map<std::string, double> counters{};
  /// Why clocks are held down.
  std::optional<std::set<std::string>> throttle{};
  /// Those since the last reading.
  std::optional<std::set<int>> xids{};
  std::set<int> nvlinks_down{};
  bool lost = false;
};

struct Gauge {
  double min = 0;
  double mean = 0;
  double max = 0;
};

/// What the sensors showed over a stretch of time.
struct Telemetry {
  /// Those that the gauges are taken over.
  std::size_t readings = 0;
  std::map<std::string, Gauge> gauges{};
  /// How far each counter rose.
  std::map<std::string, double> increases{};
  /// In how many readings each reason stood.
  std::optional<std::map<std::string, std::size_t>> throttle{};
  std::optional<std::set<int>> xids{};
  std::set<int> nvlinks_down{};
  bool lost = false;
  /// Whether the sensors had stopped answering by the end.
  bool silent = false;
  /// How long the device was under load with no answer from them.
  Seconds unwatched{};
  /// For a temperature whose peak was one reading that stood far above all others, the next
  /// highest.
  std::map<std::string, double> below_spike{};
  /// The rate's numerator for each joule: GFLOP/J for a rate in GFLOP/s.
  std::optional<double> work_per_joule{};

  [[nodiscard]] std::optional<Gauge> gauge(const std::string& name) const;
  [[nodiscard]] double increase(const std::string& name) const;
  /// The counters of errors that rose, with `xid N` and `lost` for those events.
  [[nodiscard]] std::set<std::string> errors() const;
  /// Extends it by the stretch that follows it.
  void append(const Telemetry& later);
};

/// False for what only a broken sensor or a driver's code for "unknown" can give.
bool is_possible(std::string_view gauge, double value);

/// Whether a reason for low clocks is one of heat or of the hardware. The power cap is neither.
bool is_slowdown(std::string_view reason);

/// Gathers one device's readings into consecutive stretches, so that no event falls between two.
class TelemetryWindow {
 public:
  /// Events and counters always count. Gauges count only `under_load`, unless no reading is.
  void add(const Reading& reading, bool under_load);

  [[nodiscard]] const Telemetry& gathered() const { return gathered_; }
  /// Ends the stretch and starts the next. `rate` is the work done each second under load.
  Telemetry take(std::optional<double> rate = {});

 private:
  struct EnergyMark {
    Seconds time;
    double joules;
  };

  void add_gauges(const std::map<std::string, double>& gauges);
  [[nodiscard]] std::optional<double> mean_power() const;

  Telemetry gathered_;
  std::map<std::string, std::size_t> gauge_counts_;
  std::map<std::string, double> second_highest_;
  std::optional<std::map<std::string, double>> latest_idle_gauges_;
  std::optional<EnergyMark> first_energy_;
  std::optional<EnergyMark> last_energy_;
  /// Kept from stretch to stretch.
  std::map<std::string, double> counters_;
};

}  // namespace hotsoak
