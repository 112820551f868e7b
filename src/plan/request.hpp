#pragma once

#include <map>
#include <string>
#include <vector>

#include "base/options.hpp"

namespace hotsoak {

struct Workload;

/// An option's text as it was given, not yet parsed.
struct Given {
  /// More than one is a sweep.
  std::vector<std::string> values;
  /// For messages: `--m`, or `suite.yaml:12: m`.
  std::string origin;
};

/// By the option's own name, never its alias.
using GivenOptions = std::map<std::string, Given, std::less<>>;

struct Entry {
  const Workload* workload = nullptr;
  /// The workload's options, and settings for this entry alone.
  GivenOptions options{};
  /// Where it stands, with a closing `: `; empty on the command line.
  std::string origin{};
};

/// What a file asks for.
struct Suite {
  GivenOptions settings;
  std::vector<Entry> entries;
};

enum class Command : std::uint8_t { check, run };

/// What was asked for, before anything is known of the machine.
struct Request {
  Command command = Command::check;
  /// For the record.
  std::string command_line{};
  Suite suite{};
  /// Settings and workloads' options from the command line. They outrank the suite's.
  GivenOptions flags{};
};

/// As parse_value, with the origin at the head of any error.
Value parse_given(const Option& option, const std::string& text, const std::string& origin);

}  // namespace hotsoak
