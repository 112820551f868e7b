#pragma once

#include <map>
#include <memory>
#include <optional>
#include <string>
#include <vector>

#include "base/options.hpp"
#include "model/policy.hpp"
#include "platform/launcher.hpp"

namespace hotsoak {

struct Workload;

/// An option's text as it was given, not yet parsed.
struct Given {
  /// Several values make a parameter sweep.
  std::vector<std::string> values;
  /// For messages: `--m`, or `suite.yaml:12: m`.
  std::string origin;
};

/// Keyed by the option's own name, never by an alias.
using GivenOptions = std::map<std::string, Given, std::less<>>;

struct Entry {
  const Workload* workload = nullptr;
  /// The workload's options, and settings for this entry alone.
  GivenOptions options{};
  /// The entry's file and line, ending in `: `, for messages. Empty on the command line.
  std::string origin{};
  /// The one device that it runs on. Empty for all.
  std::string device{};
  /// Whether its cases start together with those of the entry before it.
  bool shares_step = false;
};

/// What a file asks for.
struct Suite {
  GivenOptions settings;
  std::vector<Entry> entries;
};

enum class Command : std::uint8_t { check, run, health, replay };

/// What was asked for, before anything is known of the machine.
struct Request {
  Command command = Command::check;
  /// Stored with the results.
  std::string command_line{};
  Suite suite{};
  /// Settings and workloads' options from the command line. They override the suite's.
  GivenOptions flags{};
  /// What `seed: fresh` stands for.
  std::uint64_t fresh_seed = draw_job_seed();
  /// The site's policy and `--expect`, once they are read. Copies share it, since a pipe can be
  /// read only once.
  std::shared_ptr<std::optional<Policy>> site = std::make_shared<std::optional<Policy>>();
};

/// As parse_value, with the origin at the head of any error.
Value parse_given(const Option& option, const std::string& text, const std::string& origin);

}  // namespace hotsoak
