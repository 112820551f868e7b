#include <fmt/format.h>
#include <fmt/ranges.h>

#include <algorithm>
#include <cmath>
#include <numbers>

#include "base/text.hpp"
#include "workloads/models/architectures.hpp"
#include "workloads/models/precision.hpp"
#include "workloads/models/training_job.hpp"
#include "workloads/models/training_workload.hpp"

namespace hotsoak {
namespace {

constexpr std::string_view mlp_learning_rate = "0.01";

Network mlp_network(const Fields& params) {
  return perceptron(params.count("input_size"), params.count("hidden_size"),
                    params.count("output_size"));
}

/// With a deviation of 1.
std::vector<float> noise(std::uint64_t seed, std::size_t count) {
  const Pattern pattern = Pattern::uniform(DType::fp32, seed);
  std::vector<float> values(count);
  for (std::size_t i = 0; i < count; ++i)
    values[i] = std::numbers::sqrt3_v<float> *
                pattern_value<Shape::uniform, float>(pattern, position_of(i));
  return values;
}

TrainingTask mlp_course(const JobContext& context) {
  const auto examples = [params = context.params, seed = context.seed](std::size_t /*first*/,
                                                                       std::size_t count) {
    return Examples{.inputs = noise(derive_seed(seed, 3), count * params.count("input_size")),
                    .targets = noise(derive_seed(seed, 4), count * params.count("output_size"))};
  };
  return {.loss = Training::Loss::squared_error,
          .optimizer = Training::Optimizer::sgd,
          .usual_learning_rate = parse_real(mlp_learning_rate),
          .examples = examples,
          .has_one_batch = true,
          .gradient_limit_factor =
              std::min(0.3 + (4 / std::sqrt(context.params.real("hidden_size"))), 1.0)};
}

class MlpJob : public TrainingJob {
 public:
  explicit MlpJob(const JobContext& context)
      : TrainingJob(context, mlp_network(context.params), mlp_course(context)) {
    const std::size_t gpus = 1 + partners().size();
    std::vector<std::size_t> shares(gpus, batch() / gpus);
    for (std::size_t i = 0; i < batch() % gpus; ++i) ++shares[i];
    note("gpus", static_cast<std::int64_t>(gpus));
    note("batch_per_gpu", fmt::format("{}", fmt::join(shares, ",")));
  }
};

/// A batch that is split across GPUs is one case, which the first GPU runs.
std::vector<Fields> resolve_train_mlp(Fields params, const DeviceInfo& device) {
  if (params.text_or_empty("gpus") == "all")
    params.set("gpus", static_cast<std::int64_t>(1 + device.peers.size()));
  const auto comes_before = [&](const Peer& peer) {
    return std::pair(peer.name.size(), peer.name) < std::pair(device.name.size(), device.name);
  };
  if (params.count("gpus") > 1 && std::ranges::any_of(device.peers, comes_before)) return {};
  return {std::move(params)};
}

std::string train_mlp_obstacle(const Fields& params, const DeviceInfo& device) {
  if (params.count("gpus") <= 1 + device.peers.size()) return precision_obstacle(params, device);
  return fmt::format("it needs {} GPUs and this run has {}", params.count("gpus"),
                     device.is_gpu() ? 1 + device.peers.size() : 0);
}

void arrange_train_mlp(const DeviceInfo& device, Case& planned) {
  const std::size_t others = planned.params.count("gpus") - 1;
  if (others == 0 || others > device.peers.size()) return;
  DataPath& data_path = planned.data_path.emplace();
  for (const Peer& peer : std::span(device.peers).first(others))
    data_path.partners.push_back(peer.name);
}

void validate_train_mlp(const Fields& params) {
  if (params.count("batch") < params.count("gpus"))
    throw InputError("the batch is smaller than the number of GPUs that share it");
}

std::string train_mlp_label(const Fields& params) {
  return shape_label(params, {"batch", "input_size", "hidden_size", "output_size"}) +
         (params.count("gpus") > 1 ? " on " + counted(params.count("gpus"), "GPU") : "");
}

Option width(std::string_view name, std::string_view help, std::string_view value) {
  return {.name = name, .help = help, .defaults = {value}, .most = 1e7};
}

}  // namespace

Workload train_mlp_workload() {
  return as_training<mlp_network>(
      {.name = "train-mlp",
       .group = {},
       .summary = "Trains two linear layers by SGD on one batch, which several GPUs can share",
       .counts = {},
       .check = {},
       .options = training_options({"16", "64", "256", "2048"}, mlp_learning_rate,
                                   {width("input_size", "Inputs", "4096"),
                                    width("hidden_size", "Width of the hidden layer", "4096"),
                                    width("output_size", "Outputs", "2000"),
                                    {.name = "gpus",
                                     .help = "Split the batch over this many of the run's GPUs",
                                     .defaults = {"1"},
                                     .choices = {"all"}}}),
       .drives_partners = true,
       .resolve = resolve_train_mlp,
       .obstacle = train_mlp_obstacle,
       .arrange = arrange_train_mlp,
       .validate = validate_train_mlp,
       .label = train_mlp_label,
       .make_job = make_job<MlpJob>});
}

}  // namespace hotsoak
