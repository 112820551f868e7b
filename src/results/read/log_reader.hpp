#pragma once

#include <map>
#include <optional>

#include "results/read/cells.hpp"
#include "results/read/collector.hpp"
#include "results/read/text_file.hpp"

namespace hotsoak::fleet {

/// What follows the time and the level, if it is a line of torch-hammer's log.
std::optional<std::string_view> log_message(std::string_view line);

/// torch-hammer's log: a verbose one's rows, a plain one's summaries, and the failures in both.
class LogReader {
 public:
  LogReader(const Source& source, Collector& collector)
      : source_(&source), collector_(&collector) {}

  void take(const Line& message);
  /// Returns whether it had any result.
  bool finish();

 private:
  /// One benchmark on one device.
  struct Result {
    std::string device;
    std::string benchmark{};
    std::string dtype{};
    std::string unit{};
    std::string host{};
    std::string model{};
    std::string serial{};
    double iterations = 0;
    double last_iteration = 0;
    double total = 0;
    double min = unknown;
    double max = unknown;
    double watts = 0;
    double power_readings = 0;
    double temperature_c = unknown;
    double throttled = 0;
    Outcome outcome = Outcome::passed;
    std::string reason{};
  };

  bool take_header(std::string_view text);
  void take_row(const Line& row);
  void take_statement(const Line& message);
  [[nodiscard]] std::string_view cell(std::string_view column) const;
  [[nodiscard]] double number(std::string_view text, std::size_t line) const;

  const Source* source_;
  Collector* collector_;
  std::vector<std::string> columns_;
  char separator_ = ',';
  Cells cells_;
  std::vector<Result> results_;
  /// The places of those that rows are being added to, by device, benchmark and type.
  std::map<std::string, std::size_t> open_;
  std::string model_;
  /// Workers that have started, less those that have said that they finished.
  int running_ = 0;
  bool has_summaries_ = false;
  bool says_fail_ = false;
};

}  // namespace hotsoak::fleet
