#include "compat/torch_hammer/benchmarks.hpp"

#include <fmt/args.h>

#include <algorithm>

namespace hotsoak::compat::hammer {
namespace {

Option precision(std::string_view name, bool may_be_complex = true) {
  Option option = choice_flag(name, "Type of the elements", "float32",
                              {"bfloat16", "float16", "float32", "float64"});
  if (may_be_complex) option.choices.insert(option.choices.end(), {"complex64", "complex128"});
  return option;
}

Parameter inner_loop(std::string_view name, std::string_view by_default,
                     std::string_view help = "Timed iterations") {
  return {count_flag(name, help, by_default), "inner_loop", "", ""};
}

Parameter steps_in_iteration(std::string_view name) {
  return {count_flag(name, "Time steps in an iteration", "10"), "inner_loop", "time_steps", ""};
}

/// One that has the same name in a config file, in the workload and in JSON.
Parameter plain(Option flag, std::string_view name) { return {std::move(flag), name, name, name}; }

Parameter batch(std::string_view name, std::string_view by_default = "128") {
  return {count_flag(name, "Problems in an iteration", by_default), "batch_count", "batch",
          "batch"};
}

Benchmark melt() {
  const auto part = [](Option flag, std::string_view option) {
    const std::string_view key = flag.name.substr(std::string_view("melt_").size());
    return Parameter{std::move(flag), key, option, key};
  };
  return {
      .selector = switch_flag("melt", "First heat in bursts until speed and temperature settle",
                              "tim_settle"),
      .workload = "pulse",
      .name = "Melt",
      .running_name = "Melt",
      .short_name = "Melt",
      .verbose_name = "melt",
      .metric = "gflops",
      .unit = "GFLOP/s",
      .shape = "{}x{}x{}x{}",
      .precision = precision("precision_melt", false),
      .length_flag = "",
      .parameters = {
          batch("melt_batch_count", "8"),
          part(count_flag("melt_m", "Rows of the product", "4096"), "m"),
          part(count_flag("melt_n", "Columns of the product", "4096"), "n"),
          part(count_flag("melt_k", "Depth of the product", "4096"), "k"),
          part(real_flag("melt_burst_ms", "Length of a burst", "140", 1), ""),
          part(real_flag("melt_cool_ms", "Length of the idle gap after each burst", "100"), ""),
          part(seconds_flag("melt_max_duration", "Give up after this", "3600", 0.001), ""),
          part(seconds_flag("melt_min_duration", "Run at least this long before settling", "3600"),
               "min_duration"),
          part(seconds_flag("melt_window_s", "Judge the rate over this much time", "60"),
               "settle_window"),
          part(seconds_flag("melt_bin_s", "Average the rate over bins of this length", "10"),
               "settle_bin"),
          part(real_flag("melt_plateau_cv_pct", "Largest variation of those bins, in percent", "1"),
               "plateau_percent"),
          part(real_flag("melt_settled_pct", "Lowest settled rate, in percent of the best", "98"),
               "settled_percent"),
          part(real_flag("melt_target_gflops", "Lowest settled rate, in GFLOP/s", ""),
               "target_rate"),
          part(real_flag("melt_temp_slope_c_per_min",
                         "The most that the temperature may move; 0 is any", "0.5"),
               "temp_slope"),
          part(seconds_flag("melt_temp_window_s", "Judge the temperature over this time", "300"),
               "temp_window"),
          part(real_flag("melt_temp_sibling_warn_c",
                         "Warn of a GPU this much hotter than its siblings; 0 is never", "5"),
               "")}};
}

Benchmark gemm() {
  return {.selector = switch_flag("batched_gemm", "Run batched matrix products"),
          .workload = "gemm",
          .name = "Batched GEMM",
          .running_name = "Batched GEMM",
          .short_name = "GEMM",
          .verbose_name = "gemm",
          .metric = "gflops",
          .unit = "GFLOP/s",
          .shape = "{}x{}x{}x{}",
          .precision = precision("precision_gemm"),
          .length_flag = "inner_loop_batched_gemm",
          .parameters = {batch("batch_count_gemm"),
                         plain(count_flag("m", "Rows of the product", "512"), "m"),
                         plain(count_flag("n", "Columns of the product", "512"), "n"),
                         plain(count_flag("k", "Depth of the product", "512"), "k"),
                         {switch_flag("batched_gemm_tf32_mode", "On a GPU, multiply in TF32"),
                          "tf32_mode", "", ""},
                         inner_loop("inner_loop_batched_gemm", "10")}};
}

Benchmark convolution() {
  return {.selector = switch_flag("convolution", "Run 2-D convolutions"),
          .workload = "conv",
          .name = "Convolution",
          .running_name = "Convolution",
          .short_name = "Conv",
          .verbose_name = "conv",
          .metric = "img_s",
          .unit = "img/s",
          .shape = "{0}x{1}x{3}x{4}",
          .precision = precision("precision_convolution"),
          .length_flag = "inner_loop_convolution",
          .parameters = {batch("batch_count_convolution"),
                         plain(count_flag("in_channels", "Of the input", "3"), "in_channels"),
                         plain(count_flag("out_channels", "Of the output", "64"), "out_channels"),
                         plain(count_flag("height", "Rows of an image", "128"), "height"),
                         plain(count_flag("width", "Columns of an image", "128"), "width"),
                         {count_flag("kernel_size", "Side of the kernel", "3"), "kernel_size",
                          "kernel_size", "kernel"},
                         inner_loop("inner_loop_convolution", "10")}};
}

Benchmark fft() {
  return {.selector = switch_flag("fft", "Run 3-D Fourier transforms"),
          .workload = "fft",
          .name = "3D FFT",
          .running_name = "3-D FFT",
          .short_name = "FFT",
          .verbose_name = "fft3d",
          .metric = "gflops",
          .unit = "GFLOP/s",
          .shape = "{}x{}x{}x{}",
          .precision = precision("precision_fft"),
          .length_flag = "inner_loop_fft",
          .parameters = {batch("batch_count_fft"),
                         plain(count_flag("nx", "Points on the slowest axis", "128"), "nx"),
                         plain(count_flag("ny", "Points on the middle axis", "128"), "ny"),
                         plain(count_flag("nz", "Points on the fastest axis", "128"), "nz"),
                         inner_loop("inner_loop_fft", "10")}};
}

Benchmark einsum() {
  return {.selector = switch_flag("einsum", "Run attention scores"),
          .workload = "attention",
          .name = "Einsum Attention",
          .running_name = "Einsum",
          .short_name = "Einsum",
          .verbose_name = "einsum",
          .metric = "gflops",
          .unit = "GFLOP/s",
          .shape = "{}x{}x{}x{}",
          .precision = precision("precision_einsum"),
          .length_flag = "inner_loop_einsum",
          .parameters = {batch("batch_count_einsum"),
                         plain(count_flag("heads", "Heads of a sequence", "8"), "heads"),
                         plain(count_flag("seq_len", "Tokens in a sequence", "128"), "seq_len"),
                         plain(count_flag("d_model", "Length of a query", "64"), "head_dim"),
                         inner_loop("inner_loop_einsum", "10")}};
}

Benchmark memory() {
  return {.selector = switch_flag("memory_traffic", "Run passes over an array"),
          .workload = "memory",
          .name = "Memory Traffic",
          .running_name = "Memory traffic",
          .short_name = "Memory",
          .verbose_name = "mem",
          .metric = "gb_s",
          .unit = "GB/s",
          .shape = "{} elements",
          .precision = precision("precision_memory"),
          .length_flag = "inner_loop_memory_traffic",
          .parameters = {{count_flag("memory_size", "Elements in the array", "1024", 8, 1e14),
                          "size", "", "size"},
                         plain(choice_flag("memory_pattern", "Order of access", "random",
                                           {"random", "streaming", "unit"}),
                               "pattern"),
                         {count_flag("memory_iterations", "Passes in an iteration", "10"),
                          "iterations", "passes", "iterations"},
                         inner_loop("inner_loop_memory_traffic", "10")}};
}

Benchmark heat() {
  return {
      .selector = switch_flag("heat_equation", "Run the heat equation"),
      .workload = "heat",
      .name = "Heat Equation",
      .running_name = "Heat Equation",
      .short_name = "Heat",
      .verbose_name = "heat",
      .metric = "mlups",
      .unit = "MLUPS",
      .shape = "{0}x{0} grid, {1} steps",
      .precision = precision("precision_heat"),
      .entry_precision = "float64",
      .length_flag = "heat_time_steps",
      .parameters = {plain(count_flag("heat_grid_size", "Points along a side", "128"), "grid_size"),
                     {count_flag("heat_time_steps", "Timed iterations", "100"), "time_steps", "",
                      "time_steps"},
                     plain(real_flag("alpha", "Diffusivity", "0.01"), "alpha"),
                     plain(real_flag("delta_t", "Time step", "0.01"), "delta_t"),
                     steps_in_iteration("inner_loop_heat_equation")}};
}

Benchmark schrodinger() {
  const auto physical = [](std::string_view name, std::string_view help, std::string_view value) {
    const std::string_view key = name.substr(name.find('_') + 1);
    return Parameter{real_flag(name, help, value), key, key, ""};
  };
  return {.selector = switch_flag("schrodinger", "Run the Schrodinger equation"),
          .workload = "schrodinger",
          .name = "Schrödinger Equation",
          .running_name = "Schrödinger Equation",
          .short_name = "Schrödinger",
          .verbose_name = "schrod",
          .metric = "iter/s",
          .unit = "iter/s",
          .shape = "{} grid, {} steps",
          .precision = precision("precision_schrodinger"),
          .entry_precision = "complex128",
          .length_flag = "schrodinger_time_steps",
          .parameters = {
              plain(count_flag("schrodinger_grid_size", "Points on the ring", "128", 1, unbounded),
                    "grid_size"),
              {count_flag("schrodinger_time_steps", "Timed iterations", "100"), "time_steps", "",
               "time_steps"},
              physical("schrodinger_delta_x", "Spacing of the points", "0.1"),
              physical("schrodinger_delta_t", "Time step", "0.01"),
              physical("schrodinger_hbar", "Reduced Planck constant", "1"),
              physical("schrodinger_mass", "Mass of the particle", "1"),
              plain(choice_flag("schrodinger_potential", "Shape of the potential", "harmonic",
                                {"harmonic", "barrier"}),
                    "potential"),
              steps_in_iteration("inner_loop_schrodinger")}};
}

Benchmark atomic() {
  return {
      .selector = switch_flag("atomic_contention", "Run contended atomic additions"),
      .workload = "atomics",
      .name = "Atomic Contention",
      .running_name = "Atomic Contention",
      .short_name = "Atomic",
      .verbose_name = "atomic",
      .metric = "mops",
      .unit = "Mops/s",
      .shape = "{1} updates to {0} target",
      .precision = precision("precision_atomic", false),
      .length_flag = "inner_loop_atomic",
      .parameters = {
          plain(count_flag("atomic_target_size", "Bins that exist", "1000000"), "target_size"),
          {count_flag("atomic_num_updates", "Additions in an iteration", "10000000", 1, unbounded),
           "num_updates", "updates", "num_updates"},
          plain(count_flag("atomic_contention_range", "Bins that they fall on", "1024"),
                "contention_range"),
          inner_loop("inner_loop_atomic", "50")}};
}

Benchmark sparse() {
  return {.selector = switch_flag("sparse_mm", "Run sparse matrix products"),
          .workload = "spmm",
          .name = "Sparse MM",
          .running_name = "Sparse MM",
          .short_name = "Sparse MM",
          .verbose_name = "sparse_mm",
          .metric = "gflops",
          .unit = "GFLOP/s",
          .shape = "{}x{}x{} @ density {}",
          .precision = precision("precision_sparse", false),
          .length_flag = "inner_loop_sparse",
          .parameters = {
              plain(count_flag("sparse_m", "Rows of the sparse matrix", "8192"), "m"),
              plain(count_flag("sparse_n", "Columns of the dense matrix", "8192"), "n"),
              plain(count_flag("sparse_k", "Columns of the sparse matrix", "8192"), "k"),
              plain(real_flag("sparse_density", "Share that is not zero", "0.1", 0, 1), "density"),
              inner_loop("inner_loop_sparse", "50")}};
}

}  // namespace

std::vector<Option> Benchmark::flags() const {
  std::vector<Option> options{precision};
  for (const Parameter& parameter : parameters) options.push_back(parameter.flag);
  return options;
}

std::span<const Benchmark> benchmarks() {
  static const std::vector<Benchmark> table{melt(),   gemm(), convolution(), fft(),    einsum(),
                                            memory(), heat(), schrodinger(), atomic(), sparse()};
  return table;
}

std::string Task::shape() const {
  fmt::dynamic_format_arg_store<fmt::format_context> values;
  for (const Parameter& parameter : benchmark->parameters)
    values.push_back(settings.values.text_or_empty(parameter.flag.name));
  return fmt::vformat(benchmark->shape, values);
}

}  // namespace hotsoak::compat::hammer
