#include "compat/gpu_benchmark/command.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <array>

#include "base/output_errors.hpp"
#include "base/text.hpp"
#include "cli/terminal/console.hpp"
#include "cli/terminal/ending.hpp"
#include "cli/terminal/summary.hpp"
#include "compat/gpu_benchmark/training_text.hpp"
#include "compat/other_tools.hpp"
#include "compat/plan_builder.hpp"
#include "compat/unavailable.hpp"
#include "platform/files.hpp"
#include "run/recorder/recorder.hpp"
#include "sensors/inventory.hpp"
#include "workloads/workload.hpp"

namespace hotsoak::compat {

Tool training_tool() {
  Tool tool{
      .name = "gpu-benchmark",
      .summary = "Trains a CNN and a small GPT on one GPU, and checks what they compute.",
      .flags = {choice_flag("mode", "Which models", "both", {"cnn", "transformer", "both"}),
                count_flag("batch_size", "Samples in a step of the CNN", "256"),
                count_flag("transformer_batch_size", "Samples in a step of the transformer", "32"),
                count_flag("warmup_batches", "Steps that are not timed", "10", 0),
                count_flag("benchmark_batches", "Timed steps", "100"),
                choice_flag("precision", "A device that lacks it steps down to fp16 or fp32",
                            "fp16", {"fp32", "fp16", "bf16", "tf32"}),
                switch_flag("diagnose", "First try six small operations")},
      .additions = own_settings({"dry_run"})};
  tool.additions.insert(
      tool.additions.end(),
      {text_flag("device", "cpu|N", "The CPU, or the GPU to use", "0"),
       text_flag("data", "DIR", "Folder of MNIST for the CNN (default: generated digits)"),
       switch_flag("download", "Fetch MNIST into that folder, or into ./data")});
  return tool;
}

namespace {

class Training {
 public:
  Training(std::span<const std::string> arguments, const GivenOptions& flags, OutputErrors& errors)
      : errors_(&errors),
        settings_(resolve_flags(training_tool().all_flags(), {&flags})),
        request_(request_for(training_tool(), arguments, flags, "train-cnn")) {
    request_.flags["device"] = settings_.pass_on("device");
    selection_ = select_devices(request_);
    if (selection_.devices.size() > 1)
      throw InputError("--device: gpu-benchmark trains on one device; name one");
  }

  std::optional<Conclusion> run() {
    // First, so that a bad flag stops the run before any diagnostic.
    Plan models = plan_models(settings_.values.text("precision"));
    note_idle_flags();
    const bool diagnoses = settings_.values.flag("diagnose");
    if (settings_.values.flag("dry_run")) {
      write_standard_output((diagnoses ? plan_text(plan_diagnostics(), {}) : "") +
                            plan_text(models, {}));
      return std::nullopt;
    }
    system_ = take_inventory(SystemFiles(), Topology(), selection_.devices);
    SignalQueue interrupts(interrupt_signals());
    print(system_text(system_, selection_.devices.front()));
    if (diagnoses) {
      const std::vector<CaseResult> results = carry_out(plan_diagnostics(), interrupts);
      print(diagnostics_text(results));
      if (settings_.values.text("precision") == "fp16" && rules_out_fp16(results) &&
          !whole_.signal) {
        print("Warning: FP16 products failed, so the benchmarks run in FP32\n\n");
        models = plan_models("fp32");
      }
    }
    if (!whole_.signal) print(models_text(carry_out(models, interrupts)));
    print(verdict_line(whole_.result.judgement.verdict, whole_.result.journal));
    return std::move(whole_);
  }

 private:
  [[nodiscard]] bool trains(std::string_view model) const {
    return settings_.values.text("mode") == model || settings_.values.text("mode") == "both";
  }

  void note_idle_flags() const {
    for (const auto& [flag, model] : {std::pair{"batch_size", "cnn"},
                                      {"data", "cnn"},
                                      {"download", "cnn"},
                                      {"transformer_batch_size", "transformer"}}) {
      if (settings_.was_given(flag) && !trains(model))
        complain(fmt::format("{} has no effect: it is for --mode {}", flag_of(flag), model));
    }
  }

  [[nodiscard]] Plan plan_of(std::span<const Entry> entries) const {
    PlanBuilder builder(request_, selection_);
    for (const Entry& entry : entries) builder.add(builder.cases_of(entry, builder.devices()));
    return builder.finish();
  }

  [[nodiscard]] Plan plan_diagnostics() const {
    return plan_of(std::array{
        Entry{.workload = &find_workload("precision"), .options = {{"iterations", constant(1)}}}});
  }

  [[nodiscard]] Plan plan_models(const std::string& precision) const {
    const auto entry_for = [&](std::string_view workload, std::string_view batch_flag) {
      return Entry{.workload = &find_workload(workload),
                   .options = {{"dtype", constant(precision)},
                               {"precision_fallback", constant(true)},
                               {"batch", settings_.pass_on(batch_flag)},
                               {"warmup", settings_.pass_on("warmup_batches")},
                               {"iterations", settings_.pass_on("benchmark_batches")}}};
    };
    std::vector<Entry> entries;
    if (trains("cnn")) {
      GivenOptions& options = entries.emplace_back(entry_for("train-cnn", "batch_size")).options;
      if (settings_.values.flag("download"))
        options.insert({{"download", constant(true)}, {"data", constant("data")}});
      if (settings_.was_given("data")) options["data"] = settings_.pass_on("data");
      // The tool reports no accuracy.
      options["test_images"] = constant(0);
    }
    if (trains("transformer")) entries.push_back(entry_for("train-gpt", "transformer_batch_size"));
    return plan_of(entries);
  }

  /// The diagnostics can change the models' precision, so each has a Plan of its own.
  std::vector<CaseResult> carry_out(const Plan& plan, SignalQueue& interrupts) {
    Console console(plan);
    Conclusion part = execute(plan, system_, interrupts, console);
    console.finish("");
    for (const std::string& error : part.output_errors) errors_->add(error);
    std::vector<CaseResult> results = part.result.judgement.results;
    // The worse of the parts speaks for the whole.
    const std::string journal = part.result.journal;
    if (part.result.judgement.verdict >= whole_.result.judgement.verdict)
      whole_.result = std::move(part.result);
    whole_.signal = part.signal;
    whole_.result.journal = journal;
    Verdict& verdict = whole_.result.judgement.verdict;
    if (part.signal) verdict = std::max(verdict, Verdict::inconclusive);
    return results;
  }

  void print(const std::string& text) {
    errors_->attempt([&] { write_standard_output(text); });
  }

  OutputErrors* errors_;
  ToolSettings settings_;
  Request request_;
  Selection selection_;
  Inventory system_;
  Conclusion whole_{.result = {.evidence = {}, .judgement = {.verdict = Verdict::pass}}};
};

}  // namespace

int run_gpu_benchmark(std::span<const std::string> arguments) {
  const std::optional<GivenOptions> flags = read_flags(training_tool(), arguments);
  if (!flags) return exit_code::pass;
  return run_or_record(
      request_for(training_tool(), arguments, *flags, "train-cnn"), flags->contains("dry_run"),
      [&](OutputErrors& errors) { return Training(arguments, *flags, errors).run(); });
}

}  // namespace hotsoak::compat
