#pragma once

#include <span>

#include "compat/plan_builder.hpp"

namespace hotsoak::compat::hammer {

/// One of a benchmark's flags, with its other names. One that is empty does not exist.
struct Parameter {
  Option flag;
  /// In an entry of a config file.
  std::string_view key;
  /// The workload's option that takes its value as it is.
  std::string_view option;
  /// In the JSON's `params`.
  std::string_view json;
};

/// One of torch-hammer's benchmarks, and the workload that does its work.
struct Benchmark {
  Option selector;
  std::string_view workload;
  /// With its result, with its progress or its failure, while it is set up, and in verbose rows.
  std::string_view name, running_name, short_name, verbose_name;
  std::string_view metric, unit;
  /// How to format its parameters, in their order.
  std::string_view shape;
  Option precision;
  /// In an entry of a config file that gives none.
  std::string_view entry_precision = "float32";
  /// The flag that counts its iterations.
  std::string_view length_flag;
  std::vector<Parameter> parameters;

  [[nodiscard]] bool is_melt() const { return workload == "pulse"; }
  /// The precision's and the parameters'.
  [[nodiscard]] std::vector<Option> flags() const;
};

/// In the order in which they run.
std::span<const Benchmark> benchmarks();

/// A benchmark with values for all its flags.
struct Task {
  const Benchmark* benchmark;
  ToolSettings settings;
  /// As Entry::origin.
  std::string origin{};

  /// `float32`.
  [[nodiscard]] const std::string& precision() const {
    return settings.values.text(benchmark->precision.name);
  }
  [[nodiscard]] std::string shape() const;
};

/// The command, with every flag.
Tool tool();

}  // namespace hotsoak::compat::hammer
