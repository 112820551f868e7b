#include <fmt/format.h>

#include <algorithm>
#include <array>

#include "core/text.hpp"
#include "runner/baseline_file.hpp"
#include "runner/request.hpp"
#include "workloads/workload.hpp"

namespace hotsoak {
namespace {

using Item = YamlFile::Item;

struct Benchmark {
  /// From its display name, and as its suites have it.
  std::string_view name, other_name;
  std::string_view workload;
  /// The key of its target, if it can have one, and that in one of our units.
  std::string_view target{}, unit{};
  double scale = 1;
};

constexpr std::array<Benchmark, 9> benchmarks{
    {{"batched_gemm", "gemm", "gemm", "target_gflops", "GFLOP/s"},
     // torch-hammer counts each image a thousand times.
     {"convolution", "conv", "conv", "target_imgps", "images/s", 1e-3},
     {"3d_fft", "fft", "fft", "target_gflops", "GFLOP/s"},
     {"einsum_attention", "einsum", "attention", "target_gflops", "GFLOP/s"},
     {"memory_traffic", "memory", "memory", "target_gbps", "GB/s"},
     {"heat_equation", "heat", "heat", "target_mlups", "MLUPS"},
     {"schrödinger_equation", "schrodinger", "schrodinger"},
     {"atomic_contention", "atomic", "atomics"},
     {"sparse_mm", "sparse", "spmm", "target_gflops", "GFLOP/s"}}};

constexpr double default_efficiency = 0.7;

CaseFilter filter_for(std::string_view workload, std::vector<std::string> types) {
  CaseFilter filter{.workload = std::string(workload)};
  if (!types.empty()) filter.params["dtype"] = std::move(types);
  // A target names no pattern, and random access reaches a small part of what the others do.
  if (workload == "memory") filter.params["pattern"] = {"triad", "copy", "streaming", "unit"};
  return filter;
}

class Reader {
 public:
  explicit Reader(const YamlFile& file) : file_(&file) {}

  Baseline read() {
    for (const Item& model : file_->items_of(file_->root(), "a baseline")) {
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
    // Targets first, since of two equal rates the first is taken.
    if (const auto targets = std::ranges::find(items, "benchmarks", &Item::key);
        targets != items.end()) {
      for (const Item& benchmark : file_->items_of(targets->value, "benchmarks"))
        read_benchmark(benchmark, model);
    }
    for (const Item& item : items) {
      if (item.key != "benchmarks" && item.key != "tdp_watts" && item.key != "description")
        read_peak(item, model);
    }
    baseline_.models.push_back(std::move(model));
  }

  void read_benchmark(const Item& entry, ModelBaseline& model) {
    const auto* benchmark = std::ranges::find_if(benchmarks, [&](const Benchmark& known) {
      return entry.key == known.name || entry.key == known.other_name;
    });
    if (benchmark == benchmarks.end() || benchmark->target.empty()) {
      pass_over(entry, "is no benchmark that can have a target");
      return;
    }
    const Option any_type{
        .name = "dtype",
        .kind = OptionKind::dtype,
        .choices = {"fp64", "fp32", "tf32", "fp16", "bf16", "fp8", "c64", "c128"}};
    for (const Item& type : file_->items_of(entry.value, entry.key)) {
      ExpectedRate rate{
          .filter = filter_for(
              benchmark->workload,
              {to_text(parse_given(any_type, type.key, file_->place_of(type.key_node)))}),
          .unit = std::string(benchmark->unit),
          .floor_share = default_efficiency,
          .origin = file_->place_of(type.key_node)};
      for (const Item& item : file_->items_of(type.value, type.key)) {
        if (item.key == benchmark->target) {
          rate.rate = file_->amount_of(item) * benchmark->scale;
        } else if (item.key == "min_efficiency") {
          rate.floor_share = std::get<double>(file_->value_of(
                                 item, {.name = "", .kind = OptionKind::real, .most = 100})) /
                             100;
        } else {
          pass_over(item, fmt::format("is not {}, the one target that {} can be compared with",
                                      benchmark->target, entry.key));
        }
      }
      if (rate.rate > 0) model.rates.push_back(std::move(rate));
    }
  }

  /// Only products and sweeps of memory come near a peak, so only they are judged by one.
  void read_peak(const Item& item, ModelBaseline& model) {
    const std::map<std::string, std::vector<std::string>> types_of{
        {"tf32_tflops", {"tf32"}},
        {"fp32_tflops", {"fp32", "c64"}},
        {"fp64_tflops", {"fp64", "c128"}},
        {"fp16_tflops", {"fp16", "bf16"}},
        {"memory_bandwidth_gbps", {}}};
    if (!types_of.contains(item.key)) {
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

  /// torch-hammer takes no notice of what it does not know, so real files have such keys.
  void pass_over(const Item& item, std::string_view why) {
    baseline_.warnings.push_back(fmt::format("{}: '{}' {}, and is not used",
                                             file_->place_of(item.key_node), item.key_node.Scalar(),
                                             why));
  }

  const YamlFile* file_;
  Baseline baseline_;
};

}  // namespace

Baseline read_torch_hammer_baseline(const YamlFile& file) { return Reader(file).read(); }

}  // namespace hotsoak
