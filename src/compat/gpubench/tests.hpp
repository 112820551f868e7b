#pragma once

#include <span>

#include "compat/plan_builder.hpp"
#include "model/judgement.hpp"

namespace hotsoak::compat::gpubench {

/// What a test is planned from.
struct Node {
  ToolSettings settings;
  std::vector<DeviceInfo> gpus{};
  DeviceInfo cpu{};
};

/// A term of a score: the field of the result, and its value that scores 100.
struct Term {
  std::string_view field;
  double reference;
};

/// A result in GPUBench's counts and under its names.
struct Figures {
  Fields fields;
  /// For the table.
  std::string text{};
};

/// One of GPUBench's twelve tests.
struct Test {
  Option selector;
  std::string_view task;
  /// The flags that bear on it.
  std::vector<std::string_view> flags;
  std::vector<Term> terms;
  /// For the table.
  std::string (*input)(const Node&);
  /// Its cases, in steps from 0.
  std::vector<Case> (*plan)(const Node&, PlanBuilder&);
  /// From the Records of those cases, in their order, if all passed.
  Figures (*figures)(std::span<const CaseResult>);
  /// Why it has no meaning on a node that has a GPU; empty if it has.
  std::string (*misfit)(const Node&) = nullptr;

  [[nodiscard]] bool needs_gpu() const { return selector.name.starts_with("gpu_"); }
  /// The mean of its terms.
  [[nodiscard]] double score_of(const Fields& fields) const;
};

/// In the order in which they run.
std::span<const Test> tests();
std::vector<Test> gpu_tests();
std::vector<Test> system_tests();

/// The command, with every flag.
Tool tool();

/// For the tests' own use.
Entry entry_of(std::string_view workload, GivenOptions options);
/// A flag in units of `unit` bytes, shared among `parts`.
Given bytes_from(const Node& node, std::string_view flag, double unit, std::size_t parts = 1);
double median_rate(const CaseResult& record);

}  // namespace hotsoak::compat::gpubench
