#include <fmt/format.h>

#include <algorithm>

#include "workloads/language/serving_job.hpp"
#include "workloads/models/counting.hpp"

namespace hotsoak {
namespace language {
namespace {

/// A prefill needs the logits of only the last token.
double prefill_operations(const Serving& sizes) {
  const double of_output_layer =
      2 * static_cast<double>(sizes.shape.width * sizes.shape.vocabulary);
  return forward_operations(sizes.network(sizes.prompt)) -
         (static_cast<double>(sizes.prompt - 1) * of_output_layer);
}

Bytes serve_footprint(const Fields& params) {
  const Serving sizes(params);
  const LlamaShape& shape = sizes.shape;
  const auto real = [](std::size_t count) { return static_cast<double>(count); };
  // On a CPU, the largest weight is held twice: as it is, and packed.
  const double weights =
      real(sizes.network(1).weight_elements()) + real(shape.vocabulary * shape.width);
  const double cache = real(sizes.length()) * real(shape.layers * sizes.entry());
  const double logits = real(sizes.steps + 2) * real(shape.vocabulary);
  // Of a token in the prefill. The allocator's gaps and a graph's own pool can double it.
  const double values = 2 * real((3 * shape.hidden_width) + (6 * shape.width));
  const double in_pass = real(prompts_at_once(sizes.batch, sizes.prompt) * sizes.prompt);
  return bytes_of(params, weights + (real(sizes.batch) * (cache + logits)) + (in_pass * values));
}

bool serving_fits(const DeviceInfo& device, const Fields& params) {
  return serve_footprint(params) <= memory_budget_of(device);
}

std::vector<Fields> resolve_serve(Fields params, const DeviceInfo& device) {
  // With `new_tokens` still there, so that both phases get the same number of layers.
  settle_model(params, device, std::bind_front(serving_fits, device));
  if (params.text("phase") == "prefill") params.erase("new_tokens");
  return {std::move(params)};
}

Limit serve_limit(const Fields& params) {
  const Serving sizes(params);
  if (sizes.steps == 0)
    return compute_limit(params, prefill_operations(sizes) / params.real("context"));
  return {.name = "memory",
          .per_rate =
              sizes.read_in_step(params.dtype()).real() / params.real("batch") / gigabytes.scale};
}

std::vector<Work> serve_work(const Fields& params) {
  const Serving sizes(params);
  const double batch = params.real("batch");
  if (sizes.steps == 0)
    return {{.metric = "rate", .unit = tokens_per_second, .count = batch * params.real("context")},
            {.metric = "time_to_first_token", .unit = milliseconds, .count = 1},
            {.metric = "flops", .unit = gigaflops, .count = batch * prefill_operations(sizes)}};
  const double steps = params.real("new_tokens");
  return {{.metric = "rate", .unit = tokens_per_second, .count = batch * steps},
          {.metric = "time_between_tokens", .unit = milliseconds, .count = steps},
          {.metric = "bandwidth",
           .unit = gigabytes,
           .count = steps * sizes.read_in_step(params.dtype()).real()}};
}

}  // namespace
}  // namespace language

Workload serve_workload() {
  using namespace language;
  return as_model(
      {.name = "serve",
       .group = {},
       .summary = "Serves a Llama-style language model with a key-value cache: prefill and decode",
       .counts =
           "prefill: batch * context tokens, and flops is two for each multiply-add; decode: "
           "batch * new_tokens tokens, and bandwidth counts the weights and the cache once in "
           "each step",
       .check =
           "the logits of each new token, and the cache at positions throughout the prompt, by "
           "relative L2 error, against LibTorch in fp64 on the CPU",
       .options = model_options(
           {"tiny", "135m", "135m", "1b", "8b"},
           {{.name = "batch",
             .help = "Sequences served together, on each device",
             .defaults = {"2", "1,8", "1,8", "1,16", "1,32"},
             .most = 65536},
            {.name = "context",
             .help = "Tokens in each prompt",
             .defaults = {"16", "128", "64,256", "256,1024", "512,2048"},
             .most = 1048576},
            {.name = "phase",
             .kind = OptionKind::choice,
             .help = "prefill reads the prompts and gives the first token; decode gives the others",
             .defaults = {"prefill,decode"},
             .choices = {"prefill", "decode"}},
            {.name = "new_tokens",
             .help = "Tokens that decode adds to each sequence",
             .defaults = {"4", "16", "16", "32"},
             .most = 4096},
            text_flag("save_outputs", "DIR",
                      "Write the first two sequences' tokens and logits there, as safetensors")}),
       .fills_memory_by = "batch",
       .resolve = resolve_serve,
       .obstacle =
           [](const Fields& params, const DeviceInfo& device) {
             return model_obstacle(params, device, serving_fits(device, params));
           },
       .limit = serve_limit,
       .validate = [](const Fields& params) { validate_model(params, Serving(params).length()); },
       .label =
           [](const Fields& params) {
             return fmt::format("{} {} {}", model_label(params), params.text("phase"),
                                shape_label(params, {"batch", "context"}));
           },
       .footprint = serve_footprint,
       .work = serve_work,
       .make_job = make_job<ServingJob>});
}

}  // namespace hotsoak
