#include <fmt/format.h>

#include <algorithm>
#include <array>

#include "base/text.hpp"
#include "model/foreign_benchmarks.hpp"
#include "plan/files/baseline_file.hpp"
#include "plan/request.hpp"
#include "workloads/workload.hpp"

namespace hotsoak {
namespace {

using Item = YamlFile::Item;

constexpr double default_efficiency = 0.7;

/// JSON has no comments, so people write them as keys.
bool is_remark(const Item& item) {
  constexpr std::array words{"description", "comment", "note", "notes", "source"};
  return item.key.starts_with('_') || std::ranges::count(words, item.key) > 0;
}

CaseFilter filter_for(std::string_view workload, std::vector<std::string> types) {
  CaseFilter filter{.workload = std::string(workload)};
  if (!types.empty()) filter.params["dtype"] = std::move(types);
  // A target names no pattern. Random access is left out, since it is far slower than the others.
  if (workload == "memory") filter.params["pattern"] = {"triad", "copy", "streaming", "unit"};
  return filter;
}

class Reader {
 public:
  Reader(const YamlFile& file, BaselineUse use)
      : file_(&file), as_written_(use == BaselineUse::as_written) {}

  Baseline read() {
    for (const Item& model : file_->items_of(file_->root(), "a baseline")) {
      if (is_remark(model)) continue;
      if (model.value.IsMap()) read_model(model);
      if (!model.value.IsMap()) pass_over(model, "is no model");
    }
    if (std::ranges::all_of(baseline_.models,
                            [](const ModelBaseline& model) { return model.rates.empty(); })) {
      throw file_->error_at(
          file_->root(),
          fmt::format("this baseline has no rate to judge by{}; see examples/baseline.yaml",
                      baseline_.warnings.empty() ? "" : " (" + baseline_.warnings.front() + ")"));
    }
    return std::move(baseline_);
  }

 private:
  void read_model(const Item& entry) {
    ModelBaseline model{.names = {}, .name_part = entry.key_node.Scalar()};
    const std::vector<Item> items = file_->items_of(entry.value, "a model");
    // Targets come before peaks, since the first of two equally good matches is used.
    if (const auto targets = std::ranges::find(items, "benchmarks", &Item::key);
        targets != items.end()) {
      for (const Item& benchmark : file_->items_of(targets->value, "benchmarks"))
        read_benchmark(benchmark, model);
    }
    for (const Item& item : items) {
      if (item.key != "benchmarks" && item.key != "tdp_watts" && !is_remark(item))
        read_peak(item, model);
    }
    baseline_.models.push_back(std::move(model));
  }

  void read_benchmark(const Item& entry, ModelBaseline& model) {
    if (is_remark(entry)) return;
    const ForeignBenchmark* benchmark = find_foreign_benchmark(entry.key);
    if (benchmark == nullptr && as_written_) {
      std::vector<std::string> names;
      for (const ForeignBenchmark& known : foreign_benchmarks)
        names.emplace_back(known.keys.front());
      throw file_->unknown_key(entry, names);
    }
    if (benchmark == nullptr || benchmark->target.empty()) {
      pass_over(entry, "is not a benchmark that can have a target");
      return;
    }
    for (const Item& type : file_->items_of(entry.value, entry.key)) {
      if (is_remark(type)) continue;
      if (ExpectedRate rate = read_target(*benchmark, type); rate.rate > 0)
        model.rates.push_back(std::move(rate));
    }
  }

  ExpectedRate read_target(const ForeignBenchmark& benchmark, const Item& type) {
    const Option any_type{
        .name = "dtype",
        .kind = OptionKind::dtype,
        .choices = {"fp64", "fp32", "tf32", "fp16", "bf16", "fp8", "c64", "c128"}};
    const std::string place = file_->place_of(type.key_node);
    ExpectedRate rate{
        .filter = filter_for(benchmark.workload, {to_text(parse_given(any_type, type.key, place))}),
        .unit = std::string(benchmark.own_unit()),
        .floor_share = as_written_ ? 0 : default_efficiency,
        .origin = place};
    if (as_written_) rate.filter.params.erase("pattern");
    for (const Item& item : file_->items_of(type.value, type.key)) {
      if (item.key == benchmark.target) {
        rate.rate = file_->amount_of(item) * (as_written_ ? 1 : benchmark.own_per_unit());
      } else if (item.key == "min_efficiency") {
        rate.floor_share = std::get<double>(file_->value_of(
                               item, {.name = "", .kind = OptionKind::real, .most = 100})) /
                           100;
      } else if (!is_remark(item)) {
        if (as_written_ &&
            std::ranges::count(foreign_benchmarks, item.key, &ForeignBenchmark::target) == 0)
          throw file_->unknown_key(
              item, std::vector<std::string>{std::string(benchmark.target), "min_efficiency"});
        pass_over(item, fmt::format("is not {}, the one target that {} can be compared with",
                                    benchmark.target, benchmark.keys.front()));
      }
    }
    return rate;
  }

  /// Only gemm and memory come near a hardware peak, so only they are judged against one.
  void read_peak(const Item& item, ModelBaseline& model) {
    const std::map<std::string, std::vector<std::string>> types_of{
        {"tf32_tflops", {"tf32"}},
        {"fp32_tflops", {"fp32", "c64"}},
        {"fp64_tflops", {"fp64", "c128"}},
        {"fp16_tflops", {"fp16", "bf16"}},
        {"memory_bandwidth_gbps", {}}};
    if (!types_of.contains(item.key)) {
      std::vector<std::string> known{"benchmarks", "tdp_watts"};
      for (const auto& [key, types] : types_of) known.push_back(key);
      if (as_written_) throw file_->unknown_key(item, known);
      pass_over(item, "is not known");
      return;
    }
    const std::vector<std::string>& types = types_of.at(item.key);
    const bool is_memory = types.empty();
    const double peak = file_->amount_of(item) * (is_memory ? 1 : 1000);
    for (const std::string& limit : is_memory ? std::vector<std::string>{"memory"} : types)
      model.peaks[limit] = {.source = "the baseline's " + item.key, .rate = peak};
    model.rates.push_back({.filter = filter_for(is_memory ? "memory" : "gemm", types),
                           .unit = std::string((is_memory ? gigabytes : gigaflops).name),
                           .rate = peak,
                           .floor_share = is_memory ? 0.49 : default_efficiency,
                           .source = item.key,
                           .origin = file_->place_of(item.key_node)});
  }

  /// Warns of an unused key. torch-hammer ignores unknown keys, so real files contain them.
  void pass_over(const Item& item, std::string_view why) {
    baseline_.warnings.push_back(fmt::format("{}: '{}' {}, and is not used",
                                             file_->place_of(item.key_node), item.key_node.Scalar(),
                                             why));
  }

  const YamlFile* file_;
  bool as_written_;
  Baseline baseline_;
};

}  // namespace

/// The first key that is a part of the device's name, or of a CPU's architecture, wins.
/// torch-hammer counts a thousand times too many images, so `target_imgps` is divided by that.
/// Peaks judge `gemm` at 70%, and `memory` at 49% unless its pattern is `random`.
Baseline read_torch_hammer_baseline(const YamlFile& file, BaselineUse use) {
  return Reader(file, use).read();
}

std::string_view workload_for_benchmark(std::string_view name) {
  const ForeignBenchmark* benchmark = find_foreign_benchmark(name);
  return benchmark == nullptr ? "" : benchmark->workload;
}

}  // namespace hotsoak
