#include "compat/gpu_benchmark/training_text.hpp"

#include <fmt/format.h>

#include <algorithm>

#include "base/text.hpp"
#include "base/upper_case.hpp"
#include "cli/terminal/result_columns.hpp"

namespace hotsoak::compat {
namespace {

std::string block(std::string_view title, const std::string& body) {
  return fmt::format("{0}\n{1}\n{0}\n{2}\n", std::string(60, '='), title, body);
}

std::string line(std::string_view name, const std::string& value) {
  return fmt::format("  {}: {}\n", name, value.empty() ? "N/A" : printable(value));
}

std::string with_commas(std::size_t count) {
  std::string digits = std::to_string(count);
  for (std::size_t end = digits.size(); end > 3; end -= 3) digits.insert(end - 3, ",");
  return digits;
}

std::string shortfall_of(const CaseResult& record) {
  return fmt::format("{} ({}: {})",
                     verdict_of(record.outcome) == Verdict::fail ? "FAIL" : "NOT RUN",
                     name_of(record.outcome), record.reason);
}

std::string model_name(const CaseResult& record) {
  return record.workload == "train-cnn" ? "CNN" : "Transformer";
}

std::string precision_of(const CaseResult& record) {
  return upper_case(record.details.text_or_empty("computed_in"));
}

double batches_per_second(const CaseResult& record) {
  return static_cast<double>(record.samples) / record.details.real("timed_seconds");
}

std::string throughput_of(const CaseResult& record) {
  return fmt::format("{:.1f} samples/sec",
                     batches_per_second(record) * record.params.real("batch"));
}

/// The tool prints MiB as MB.
std::string peak_memory_of(const CaseResult& record) {
  if (!record.details.has("peak_memory_bytes")) return "N/A";
  return fmt::format("{:.1f} MB", record.details.real("peak_memory_bytes") / mebibytes(1).real());
}

std::string model_text(const CaseResult& record) {
  std::string body;
  if (record.details.has("parameters"))
    body = line("Model parameters", with_commas(record.details.count("parameters")));
  for (const std::string& warning : record.warnings) body += line("Warning", warning);
  if (record.workload == "train-cnn" && record.details.has("data") && !record.params.has("data"))
    body += line("Warning", "it trained on generated digits, since no --data was given");
  if (!record.injected.empty()) body += line("Warning", "a fault was injected: " + record.injected);
  if (finished_rate(record) != nullptr) {
    const double batches = batches_per_second(record);
    body += line("Precision", precision_of(record)) +
            line("Total samples", with_commas(record.samples * record.params.count("batch"))) +
            line("Total time", fmt::format("{:.2f} s", record.details.real("timed_seconds"))) +
            line("Throughput", throughput_of(record)) +
            line("Batches/sec", fmt::format("{:.2f}", batches)) +
            line("Avg batch time", fmt::format("{:.2f} ms", 1000 / batches)) +
            line("Peak memory", peak_memory_of(record));
  }
  if (record.outcome != Outcome::passed) body += line("Result", shortfall_of(record));
  if (!record.advice.empty()) body += line("Try", record.advice);
  return block(upper_case(model_name(record)) + " BENCHMARK RESULTS", body);
}

}  // namespace

std::string system_text(const Inventory& system, const DeviceInfo& device) {
  const Fields& libraries = system.libraries;
  std::string body = line("PyTorch version", libraries.text_or_empty("libtorch")) +
                     line("Python version", "") + line("hotsoak version", HOTSOAK_VERSION) +
                     line("CUDA available", device.is_gpu() ? "True" : "False");
  if (!device.is_gpu()) {
    body += line("CPU", fmt::format("{}, {}", device.model, counted(device.cores, "thread"))) +
            line("Warning", "running on the CPU, so no GPU is tested");
  } else {
    body += line("CUDA version", libraries.text_or_empty("cuda")) +
            line("cuDNN version", libraries.text_or_empty("cudnn")) +
            line(fmt::format("GPU {}", device.id().index.value_or(0)), device.model) +
            line("  Compute capability", device.identity.text_or_empty("compute_capability")) +
            line("  Total memory",
                 fmt::format("{:.1f} GB", device.memory.real() / gibibytes(1).real())) +
            line("  SM count", std::to_string(device.cores));
  }
  return block("SYSTEM INFORMATION", body);
}

std::string diagnostics_text(std::span<const CaseResult> results) {
  std::string body;
  for (const CaseResult& record : results)
    body += line(record.label, record.outcome == Outcome::passed ? "PASS" : shortfall_of(record));
  return block("DIAGNOSTICS", body + fmt::format("  {}/{} tests passed\n",
                                                 std::ranges::count(results, Outcome::passed,
                                                                    &CaseResult::outcome),
                                                 results.size()));
}

bool rules_out_fp16(std::span<const CaseResult> results) {
  return std::ranges::any_of(results, [](const CaseResult& record) {
    const std::string operation = record.params.text_or_empty("operation");
    return record.outcome != Outcome::passed && operation.starts_with("fp16") &&
           operation != "fp16_conv2d";
  });
}

std::string models_text(std::span<const CaseResult> results) {
  std::string text;
  std::string summary;
  for (const CaseResult& record : results) {
    text += model_text(record);
    summary +=
        line(model_name(record), record.outcome == Outcome::passed
                                     ? fmt::format("{}, {}, peak memory {}", precision_of(record),
                                                   throughput_of(record), peak_memory_of(record))
                                     : shortfall_of(record));
  }
  return results.size() > 1 ? text + block("BENCHMARK SUMMARY", summary) : text;
}

std::string verdict_line(Verdict verdict, const std::string& journal) {
  return fmt::format("Journal: {}\nVerdict: {}\n", printable(journal), heading_of(verdict));
}

}  // namespace hotsoak::compat
