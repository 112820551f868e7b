#include <fmt/format.h>

#include <algorithm>

#include "base/errors.hpp"
#include "base/text.hpp"
#include "platform/launcher.hpp"
#include "platform/limits.hpp"
#include "workloads/language/language_model.hpp"
#include "workloads/links/ends.hpp"
#include "workloads/links/obstacles.hpp"
#include "workloads/models/training_workload.hpp"
#include "workloads/network/collectives.hpp"

namespace hotsoak {
namespace language {
namespace {

/// Low enough that the loss falls from the first steps, with no warm-up, at every width.
constexpr std::string_view llm_learning_rate = "3e-5";

Network trained_network(const Fields& params, std::size_t length) {
  return llama(shape_of(params), length, NetworkBuilder::Use::training);
}

Network llm_network(const Fields& params) {
  return trained_network(params, params.count("seq_len"));
}

double operations_per_token(const Fields& params) {
  return training_operations(llm_network(params)) / params.real("seq_len");
}

/// The length of the two sequences that are checked in fp64, which should take the CPU only
/// seconds.
std::size_t checked_length(const Fields& params) {
  constexpr double most_operations = 2e11;
  const auto affordable =
      static_cast<std::size_t>(most_operations / 2 / operations_per_token(params));
  return std::min(std::max<std::size_t>(affordable, 32), params.count("seq_len"));
}

Bytes llm_footprint(const Fields& params) {
  const Network network = llm_network(params);
  // The sum of the gradients, and autocast's copy of the weights.
  const double more = ((params.count("members") > 1 ? 4 : 0) + (is_half(params.dtype()) ? 2 : 0)) *
                      static_cast<double>(network.weight_elements());
  return Bytes::from(training_footprint(network, params.real("batch"), params.dtype()).real() +
                     more);
}

bool training_fits(const DeviceInfo& device, const Fields& params) {
  // The check holds the weights and the gradient in both fp32 and fp64, and the output layer's
  // gradient once more.
  const double on_host = 32 * static_cast<double>(llm_network(params).weight_elements());
  const Launch launch = find_launch();
  const bool is_over_ranks = network::is_over_ranks(params);
  const Bytes on_device = llm_footprint(params);
  if (!device.is_gpu() || device.identity.flag("shares_host_memory"))
    return on_device.real() + on_host <=
           memory_budget_of(device, is_over_ranks ? launch.local_ranks : 1).real();
  // Of all its memory, so that like nodes get the same number of layers.
  const std::optional<MemoryBudget> host = memory_budget(SystemFiles());
  const std::size_t of_each_rank = params.count("members") / (is_over_ranks ? launch.ranks : 1);
  // MIG instances train alone, but at the same time.
  const auto gpus =
      static_cast<double>(std::max(of_each_rank * launch.local_ranks, 1 + device.peers.size()));
  return on_device <= memory_budget_of(device) &&
         (!host || gpus * on_host <= 0.6 * host->total.real());
}

std::vector<Fields> resolve_train_llm(Fields params, const DeviceInfo& device) {
  const bool spans_ranks = network::settle_over(params) && find_launch().ranks > 1;
  // NCCL does not run on MIG instances, so each trains alone.
  const bool is_alone = device.facts().mig || (!device.is_gpu() && !spans_ranks);
  network::settle_members(params, is_alone ? 1 : network::count_members(params, device));
  settle_model(params, device, std::bind_front(training_fits, device));
  if (is_alone) return {std::move(params)};
  return links::on_one_device(std::move(params), device);
}

std::string train_llm_obstacle(const Fields& params, const DeviceInfo& device) {
  std::string obstacle = model_obstacle(params, device, training_fits(device, params));
  if (!obstacle.empty() || params.count("members") == 1) return obstacle;
  if (params.dtype() == DType::fp64) return "several ranks sum in fp32, so choose another --dtype";
  return device.is_gpu() ? "" : links::plugin_obstacle("mpi", "MPI");
}

void arrange_train_llm(const DeviceInfo& device, Case& planned) {
  const std::size_t members = planned.params.count("members");
  const bool strikes_one = members > 1 && (planned.inject == "wrong" || planned.inject == "slow");
  if (planned.params.has("faulty_rank") && !strikes_one)
    throw InputError("--faulty-rank needs several ranks or GPUs, and --inject wrong or slow");
  if (strikes_one && !planned.params.has("faulty_rank"))
    planned.params.set("faulty_rank", static_cast<std::int64_t>(members - 1));
  if (members == 1) return;
  DataPath& data_path = planned.data_path.emplace();
  if (network::is_over_ranks(planned.params) && find_launch().ranks > 1) {
    data_path.spans_ranks = network::joins_ranks(device);
    if (data_path.spans_ranks && device.is_gpu()) data_path.grouping = {.runs_once = true};
    return;
  }
  for (const Peer& peer : device.peers) data_path.partners.push_back(peer.name);
}

void validate_train_llm(const Fields& params) {
  validate_model(params, params.count("seq_len"));
  if (params.has("faulty_rank") && params.count("faulty_rank") >= params.count("members"))
    throw InputError(fmt::format("--faulty-rank counts from 0, and there is a total of {}",
                                 counted(params.count("members"), "rank")));
}

std::string train_llm_label(const Fields& params) {
  const std::size_t members = params.count("members");
  return fmt::format("{} {}{}", model_label(params), shape_label(params, {"batch", "seq_len"}),
                     members > 1 ? " on " + counted(members, "rank") : "");
}

std::vector<Work> train_llm_work(const Fields& params) {
  const double tokens = params.real("members") * params.real("batch") * params.real("seq_len");
  return {{.metric = "rate", .unit = tokens_per_second, .count = tokens},
          {.metric = "step_time", .unit = milliseconds, .count = 1},
          {.metric = "flops", .unit = gigaflops, .count = tokens * operations_per_token(params)}};
}

class LlmTrainingJob : public TrainingJob {
 public:
  explicit LlmTrainingJob(const JobContext& context)
      : TrainingJob(context, llm_network(context.params), task_of(context)) {
    for (const auto& [key, value] : model_details(params())) note(key, value);
    note("positions_checked", static_cast<std::int64_t>(checked_length(params())));
  }

 private:
  static TrainingTask task_of(const JobContext& context) {
    const Fields& params = context.params;
    return {.loss = Training::Loss::cross_entropy,
            .optimizer = Training::Optimizer::adamw,
            .usual_learning_rate = parse_real(llm_learning_rate),
            .examples = std::bind_front(learnable_sequences, shape_of(params).vocabulary,
                                        params.count("seq_len"), derive_seed(context.seed, 3)),
            .gradient_limit_factor = 0.3,
            .checked_network = trained_network(params, checked_length(params))};
  }
};

}  // namespace
}  // namespace language

Workload train_llm_workload() {
  using namespace language;
  return as_model(
      {.name = "train-llm",
       .group = {},
       .summary =
           "Trains a Llama-style language model by AdamW, data-parallel over all GPUs of all "
           "ranks, and names a rank that is slow or wrong",
       .counts =
           "members * batch * seq_len tokens in a step; flops is two for each multiply-add of "
           "the linear layers and causal attention, forward and backward, on all members",
       .check = "on every rank, the logits and the whole gradient of two sequences, by relative L2 "
                "error, against LibTorch in fp64 on the CPU; the all-reduce, by checksums in fp64; "
                "every step is run again from a checkpoint, and each rank's gradient before the "
                "all-reduce must give the same bits; all replicas hold the same weights; over 20 "
                "steps or more the loss falls",
       .options = model_options(
           {"tiny", "22m", "22m", "135m", "1b"},
           {{.name = "batch",
             .help = "Sequences in a step, on each rank",
             .defaults = {"2", "2", "2", "4", "2"},
             .most = 65536},
            {.name = "seq_len",
             .help = "Tokens in a sequence",
             .defaults = {"16", "256", "256", "512", "2048"},
             .most = 1048576},
            learning_rate_option(llm_learning_rate),
            network::over_option(
                "This node's GPUs, or all GPUs of all ranks (default: ranks if there are several)"),
            network::members_option(),
            {.name = "faulty_rank",
             .help = "The rank that --inject wrong or slow affects (default: the last)",
             .least = 0}}),
       .fills_memory_by = "batch",
       .resolve = resolve_train_llm,
       .obstacle = train_llm_obstacle,
       .arrange = arrange_train_llm,
       .limit =
           [](const Fields& params) {
             return compute_limit(params, operations_per_token(params) / params.real("members"));
           },
       .validate = validate_train_llm,
       .label = train_llm_label,
       .footprint = llm_footprint,
       .work = train_llm_work,
       .make_job = make_job<LlmTrainingJob>});
}

}  // namespace hotsoak
