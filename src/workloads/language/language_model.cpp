#include "workloads/language/language_model.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <ranges>

#include "base/errors.hpp"
#include "workloads/models/counting.hpp"
#include "workloads/models/model_job.hpp"
#include "workloads/models/precision.hpp"

namespace hotsoak::language {
namespace {

LlamaShape whole_shape_of(const Fields& params) {
  if (params.has("weights")) return read_llama_config(params.text("weights"));
  return std::ranges::find(llama_presets(), params.text("model"), &LlamaPreset::name)->shape;
}

std::string size_name(const LlamaShape& shape) {
  const auto count =
      static_cast<double>(parameters_of(llama(shape, 1, NetworkBuilder::Use::inference)));
  return count < 999.5e6 ? fmt::format("{:.3g}m", count / 1e6)
                         : fmt::format("{:.3g}b", count / 1e9);
}

}  // namespace

std::vector<Option> model_options(std::vector<std::string_view> models,
                                  std::initializer_list<Option> more) {
  Option model{.name = "model",
               .kind = OptionKind::choice,
               .help = "The size of a Llama-style model with seeded weights",
               .defaults = std::move(models)};
  for (const LlamaPreset& preset : llama_presets()) model.choices.push_back(preset.name);
  Option type = dtype_option();
  type.help = "Precision (default: bf16 on a GPU that has it, else fp16; fp32 on a CPU)";
  type.defaults.clear();
  std::vector<Option> options{
      model,
      text_flag("weights", "DIR",
                "A Hugging Face checkpoint instead of --model: config.json and safetensors files"),
      {.name = "layers",
       .help = "Run only this many of the model's layers (default: as many as fit)",
       .most = 1000},
      type};
  options.insert(options.end(), more);
  return options;
}

LlamaShape shape_of(const Fields& params) {
  LlamaShape shape = whole_shape_of(params);
  shape.layers = params.count("layers");
  return shape;
}

Bytes memory_budget_of(const DeviceInfo& device, std::size_t sharers) {
  // A GPU's free memory is read before LibTorch's context and libraries are on it.
  const double free = device.free_memory.real() / static_cast<double>(sharers);
  return Bytes::from(device.is_gpu() ? (0.92 * free) - std::min(gibibytes(2).real(), free / 4)
                                     : 0.8 * free);
}

void settle_model(Fields& params, const DeviceInfo& device,
                  const std::function<bool(const Fields&)>& fits) {
  settle_usual_type(params, device);
  if (params.has("weights")) params.erase("model");
  const auto all = static_cast<std::int64_t>(whole_shape_of(params).layers);
  if (params.has("layers")) {
    if (std::cmp_greater(params.count("layers"), all))
      throw InputError(fmt::format("--layers is over the model's {}", all));
    return;
  }
  const auto counts = std::views::iota(std::int64_t{2}, all + 1);
  const auto too_many = std::ranges::partition_point(counts, [&](std::int64_t layers) {
    params.set("layers", layers);
    return device.fault || fits(params);
  });
  params.set("layers", too_many == counts.end() ? all : *too_many - 1);
}

std::string model_obstacle(const Fields& params, const DeviceInfo& device, bool fits) {
  if (std::string obstacle = torch_obstacle(device); !obstacle.empty()) return obstacle;
  if (!fits && params.count("layers") == 1)
    return "too little memory is free for even one layer; choose a smaller --model or --batch";
  return precision_obstacle(params, device);
}

void validate_model(const Fields& params, std::size_t length) {
  const LlamaShape shape = shape_of(params);
  if (length > shape.longest_sequence)
    throw InputError(fmt::format("the model's sliding window takes at most {} tokens, not {}",
                                 shape.longest_sequence, length));
  if (!params.has("weights")) return;
  const Safetensors files(params.text("weights"));
  for (const Weight& weight : llama(shape, 1, NetworkBuilder::Use::inference).weights)
    files.require(weight);
}

std::string model_label(const Fields& params) {
  const LlamaShape whole = whole_shape_of(params);
  std::string name =
      params.has("weights") ? size_name(whole) + " checkpoint" : params.text("model");
  if (params.count("layers") == whole.layers) return name;
  return fmt::format("{} ({} of {} layers)", name, params.count("layers"), whole.layers);
}

Fields model_details(const Fields& params) {
  const std::size_t all = whole_shape_of(params).layers;
  return {{"model_layers", static_cast<std::int64_t>(all)},
          {"is_cut_short", params.count("layers") < all}};
}

Limit compute_limit(const Fields& params, double operations) {
  // The table's fp64 peaks are the vector units', which matrix units far exceed.
  if (params.dtype() == DType::fp64) return {};
  return {.name = matrix_limit(params).name, .per_rate = operations / gigaflops.scale};
}

}  // namespace hotsoak::language
