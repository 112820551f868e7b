#include <fmt/format.h>

#include "workloads/models/architectures.hpp"
#include "workloads/models/training_job.hpp"
#include "workloads/models/training_workload.hpp"

namespace hotsoak {
namespace {

constexpr std::string_view gpt_learning_rate = "1e-4";

GptShape shape_of(const Fields& params) {
  return {.vocabulary = params.count("vocabulary"),
          .length = params.count("seq_len"),
          .width = params.count("model_width"),
          .heads = params.count("heads"),
          .layers = params.count("layers")};
}

Network gpt_network(const Fields& params) { return mini_gpt(shape_of(params)); }

void validate_train_gpt(const Fields& params) {
  if (params.count("model_width") % params.count("heads") != 0)
    throw InputError("model_width must be a multiple of heads");
}

std::string train_gpt_label(const Fields& params) {
  return fmt::format("{}, {} layers", shape_label(params, {"batch", "seq_len", "model_width"}),
                     params.count("layers"));
}

std::unique_ptr<Job> make_train_gpt_job(const JobContext& context) {
  const GptShape shape = shape_of(context.params);
  return std::make_unique<TrainingJob>(
      context, mini_gpt(shape),
      TrainingTask{.loss = Training::Loss::cross_entropy,
                   .optimizer = Training::Optimizer::adamw,
                   .usual_learning_rate = parse_real(gpt_learning_rate),
                   .examples = std::bind_front(learnable_sequences, shape.vocabulary, shape.length,
                                               derive_seed(context.seed, 3)),
                   .gradient_limit_factor = 0.2});
}

}  // namespace

Workload train_gpt_workload() {
  return as_training<gpt_network>(
      {.name = "train-gpt",
       .group = {},
       .summary = "Trains a small GPT by AdamW on generated sequences that can be learnt",
       .counts = {},
       .check = {},
       .options = training_options(
           {"1", "2", "2", "32"}, gpt_learning_rate,
           {{.name = "seq_len", .help = "Tokens in a sequence", .defaults = {"256"}, .most = 1e6},
            {.name = "model_width",
             .help = "Width of a token",
             .defaults = {"512"},
             .least = 4,
             .most = 1e5},
            {.name = "heads", .help = "Heads of attention", .defaults = {"8"}},
            {.name = "layers", .help = "Transformer blocks", .defaults = {"6"}, .most = 1000},
            {.name = "vocabulary",
             .help = "Size of the vocabulary",
             .defaults = {"32000"},
             .least = 2,
             .most = 1e7}}),
       .validate = validate_train_gpt,
       .label = train_gpt_label,
       .make_job = make_train_gpt_job});
}

}  // namespace hotsoak
